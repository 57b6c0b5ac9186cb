package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A scenario is one file of testdata/karmada, whose README tells its format.
type scenario struct {
	name, file string
	rules      []string
	objects    []object.Ref
	recorded   []recording
}

type recording struct {
	RefusedPolicy, Object, Outcome string
	Members                        []string
	Manifest                       object.Document
}

// TestRecordedKarmada holds check and render to what a real Karmada did. As there, all scenarios run together.
func TestRecordedKarmada(t *testing.T) {
	folder, inputs := filepath.Join(repository, "testdata", "karmada"), t.TempDir()
	scenarios := readScenarios(t, folder, inputs)
	run := func(into any, args ...string) {
		args = append(args, "--control-plane-version", "1.34", "-o", "json", filepath.Join(folder, "fleet.yaml"), inputs)
		output, err := exec.Command(binary, args...).Output()
		if json.Unmarshal(output, into) != nil {
			t.Fatalf("fleetvet %s: %v\n%s", args, err, output)
		}
	}
	var report jsonReport
	if run(&report, "check"); len(report.Incomplete) > 0 {
		t.Errorf("incomplete: %v", report.Incomplete)
	}
	rendered := map[string][]object.Document{}
	for _, member := range []string{"old", "mid", "new", "edge"} {
		var list struct{ Items []object.Document }
		run(&list, "render", "--show-secrets", "--member", member)
		rendered[member] = list.Items
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			s.compareFindings(t, report)
			for member, items := range rendered {
				s.compareDeliveries(t, member, items)
			}
		})
	}
}

func readScenarios(t *testing.T, folder, inputs string) (scenarios []scenario) {
	names, err := filepath.Glob(filepath.Join(folder, "*.txtar"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no scenarios in %s: %v", folder, err)
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(t, err)
		s := scenario{name: strings.TrimSuffix(filepath.Base(name), ".txtar")}
		s.file = filepath.Join(inputs, s.name+".yaml")
		must(t, os.WriteFile(s.file, archive.Files[0].Data, 0o600))
		_, rules, _ := strings.Cut(string(archive.Comment), "\nrules: ")
		s.rules = strings.Fields(strings.TrimPrefix(rules, "none"))
		for _, obj := range manifest.Parse(s.file, archive.Files[0].Data, nil) {
			s.objects = append(s.objects, obj.Ref)
		}
		for line := range bytes.Lines(archive.Files[1].Data) {
			var row recording
			must(t, json.Unmarshal(line, &row))
			s.recorded = append(s.recorded, row)
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

func (s scenario) compareFindings(t *testing.T, report jsonReport) {
	rules, named, failing := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, found := range report.Findings {
		if filepath.Base(found.Location.File) != filepath.Base(s.file) || found.Severity == "info" {
			continue
		}
		t.Logf("line %d: %s: %s", found.Location.Line, found.Rule, found.Message)
		rules[found.Rule] = true
		for _, target := range found.Targets {
			if found.Severity == "error" {
				named[target.Cluster] = true
			}
		}
	}
	if got := slices.Sorted(maps.Keys(rules)); !slices.Equal(got, slices.Sorted(slices.Values(s.rules))) {
		t.Errorf("rules %v, want %v", got, s.rules)
	}
	for _, row := range s.recorded {
		if row.RefusedPolicy != "" {
			failing[""] = true // the control plane
		}
		for _, member := range row.Members {
			if row.Outcome != "applied" {
				failing[member] = true
			}
		}
	}
	// Where nothing failed, an error is one that Karmada hides, and the rules have said whether it is wanted.
	if len(failing) > 0 && !maps.Equal(named, failing) && !slices.Contains(s.rules, finding.UnknownField.ID) ||
		!isSubset(failing, named) {
		t.Errorf("errors name %v, but Karmada failed on %v", named, failing)
	}
}

func isSubset(part, whole map[string]bool) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(part)), func(key string) bool { return !whole[key] })
}

func (s scenario) compareDeliveries(t *testing.T, member string, items []object.Document) {
	got, want := map[string]any{}, map[string]any{}
	for _, item := range items {
		if ref := object.RefOf(item); slices.Contains(s.objects, ref) {
			got[ref.Kind+"/"+ref.Name] = normalized(item, nil)
		}
	}
	for _, row := range s.recorded {
		if row.Manifest != nil && slices.Contains(row.Members, member) {
			want[row.Object] = normalized(row.Manifest, got[row.Object])
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\nrendered %v\nrecorded %v", member, got, want)
	}
}

// normalized drops the nulls and empty maps on which servers differ, and
// what the control plane picked and rendered therefore lacks.
func normalized(value, rendered any) any {
	switch node := value.(type) {
	case object.Document:
		kept := object.Document{}
		for key, child := range node {
			counterpart := object.Field[any](rendered, key)
			isPicked := key == "nodePort" || key == "ipFamilies" || strings.HasSuffix(key, "controller-uid")
			if child = normalized(child, counterpart); child != nil && (!isPicked || rendered == nil || counterpart != nil) {
				kept[key] = child
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		kept := make([]any, len(node))
		for i, item := range node {
			counterpart, _ := object.Path{}.Item(i).Get(rendered)
			kept[i] = normalized(item, counterpart)
		}
		return kept
	}
	return value
}
