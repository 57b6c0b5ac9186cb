// Package sourcetest helps the tests of the packages that read input.
package sourcetest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Unpack makes the files of a txtar archive the test's working folder, and returns the archive's comment.
func Unpack(t *testing.T, path string) string {
	t.Helper()
	archive := Must(txtar.ParseFile(path))(t)
	t.Chdir(t.TempDir())
	if err := txtar.Write(archive, "."); err != nil {
		t.Fatal(err)
	}
	return string(archive.Comment)
}

// Write adds a file, and the folders on its way.
func Write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Must ends the test on an error.
func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// A Reading visits objects, as Input.EachChanged does.
type Reading func(context.Context, *finding.Collector, func(*object.Object)) error

// All makes a Reading of Input.Each.
func All[Done any](each func(context.Context, *finding.Collector, func(*object.Object), Done) error) Reading {
	return func(ctx context.Context, to *finding.Collector, visit func(*object.Object)) error {
		var none Done
		return each(ctx, to, visit, none)
	}
}

// Gather returns the objects of a reading in the order of their locations, and what it reported.
func Gather(t *testing.T, read Reading) (objects []*object.Object, _ finding.Result) {
	t.Helper()
	var mu sync.Mutex
	var collector finding.Collector
	if err := read(t.Context(), &collector, func(obj *object.Object) {
		mu.Lock()
		defer mu.Unlock()
		objects = append(objects, obj)
	}); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(objects, func(a, b *object.Object) int {
		return cmp.Or(a.Source.Start().Compare(b.Source.Start()), cmp.Compare(a.Unit, b.Unit), a.Ref.Compare(b.Ref))
	})
	return objects, collector.Result()
}

// Outcome lists what was read and reported, one short line for each.
func Outcome(objects []*object.Object, result finding.Result) (lines []string) {
	for _, obj := range objects {
		lines = append(lines, fmt.Sprintf("%s %s", obj.Source.Start(), obj.Ref))
	}
	for _, found := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", found.Location, found.Rule.ID, found.Message))
	}
	for _, gap := range result.Skipped {
		lines = append(lines, "skipped "+gap.Source+": "+gap.Reason)
	}
	for _, gap := range result.Incomplete {
		lines = append(lines, "incomplete "+gap.Source+": "+gap.Reason)
	}
	return lines
}

// Expect wants one line for each prefix, in order.
func Expect(t *testing.T, got []string, prefixes ...string) {
	t.Helper()
	if !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant lines that start with:\n%s", strings.Join(got, "\n"), strings.Join(prefixes, "\n"))
	}
}

// Git runs git in the working folder, with no settings of the user's.
func Git(t *testing.T, args ...string) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	output, err := exec.CommandContext(t.Context(), "git", append(identity, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit commits the whole working folder, to a new repository's main if it is not in one of its own.
func Commit(t *testing.T) {
	t.Helper()
	Git(t, "init", "--initial-branch=main")
	Git(t, "add", "--all")
	Git(t, "commit", "--allow-empty", "--message=change")
}
