package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

// TestRecordedKarmadaReleases holds --karmada-version and the interpreters to what real releases did with one input.
func TestRecordedKarmadaReleases(t *testing.T) {
	folder := filepath.Join(repository, "testdata", "karmada")
	recordings, err := filepath.Glob(filepath.Join(folder, "releases", "*.txt"))
	if err != nil || len(recordings) == 0 {
		t.Fatalf("no recordings in %s: %v", folder, err)
	}
	for _, recording := range recordings {
		release := strings.TrimSuffix(filepath.Base(recording), ".txt")
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			run := func(into any, args ...string) {
				args = append(args, "--karmada-version", release, "--control-plane-version", "1.34", "-o", "json",
					filepath.Join(folder, "fleet.yaml"), filepath.Join(folder, "releases", "input.yaml"))
				if output, err := exec.Command(binary, args...).Output(); json.Unmarshal(output, into) != nil {
					t.Fatalf("fleetvet %s: %v\n%s", args, err, output)
				}
			}
			var report struct {
				Findings []struct {
					Severity string
					Object   object.Ref
				}
			}
			run(&report, "check")
			var got []string
			for _, found := range report.Findings {
				if found.Severity == "error" && strings.HasSuffix(found.Object.Group(), ".karmada.io") {
					got = append(got, "refused "+found.Object.String())
				}
			}
			for _, member := range []string{"old", "mid", "new", "edge"} {
				var list struct{ Items []object.Document }
				run(&list, "render", "--member", member)
				for _, item := range list.Items {
					if object.RefOf(item).Namespace != "" {
						got = append(got, member+" "+withCounts(item))
					}
				}
			}
			slices.Sort(got)
			want, err := os.ReadFile(recording)
			must(t, err)
			if text := strings.Join(slices.Compact(got), "\n") + "\n"; text != string(want) {
				t.Errorf("predicted:\n%s\nrecorded:\n%s", text, want)
			}
		})
	}
}

func withCounts(item object.Document) string {
	line := object.RefOf(item).String()
	for _, key := range []string{"replicas", "size", "parallelism", "completions"} {
		if count := object.Field[any](item, "spec", key); count != nil {
			line += fmt.Sprintf(" %s=%v", key, count)
		}
	}
	return line
}
