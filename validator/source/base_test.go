package source

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

// enterChange leaves the test in the folder "new", whose branch main holds the folder "old".
func enterChange(t *testing.T) {
	t.Helper()
	sourcetest.Unpack(t, "testdata/base.txtar")
	t.Chdir("old")
	sourcetest.Commit(t)
	if err := os.Rename(".git", "../new/.git"); err != nil {
		t.Fatal(err)
	}
	t.Chdir("../new")
}

func mustOpenBase(t *testing.T, path string, input *Input) *Input {
	t.Helper()
	base := sourcetest.Must(OpenBase(t.Context(), path, input))(t)
	t.Cleanup(func() { _ = base.Close() })
	return base
}

// changed lists the base's changed objects, each with its group and its data.
func changed(t *testing.T, base *Input) (lines []string) {
	t.Helper()
	objects, _ := sourcetest.Gather(t, base.EachChanged)
	for _, obj := range objects {
		lines = append(lines, fmt.Sprint(base.GroupsOf(obj)[0].Name, " ", obj.Ref.Name, " ", obj.Content["data"]))
	}
	return lines
}

func TestChanges(t *testing.T) {
	enterChange(t)
	for _, from := range []string{"main", "../old"} {
		input := mustOpen(t, Options{}, "plain", "mended", "added", "overlays")
		base := mustOpenBase(t, from, input)
		sourcetest.Expect(t, changed(t, base), "plain edited map[a:old]", "plain gone", "overlays/prod one map[a:old]")

		objects, _ := sourcetest.Gather(t, sourcetest.All(input.Each))
		objects = slices.DeleteFunc(objects, func(obj *object.Object) bool { return !input.IsUnchanged(obj) })
		sourcetest.Expect(t, sourcetest.Outcome(objects, finding.Result{}), "overlays/steady/a.yaml:1:1",
			"plain/a.yaml:8:1 ConfigMap same", "shared/kustomization.yaml:1:52 ConfigMap two")
		if steady := base.byUnit["overlays/steady"]; &steady.output().Objects[0] != &steady.twin.output().Objects[0] {
			t.Error("an overlay with the same files was built twice")
		}

		var failures []string
		for _, group := range input.Groups() {
			if err := base.Failed(group); err != nil {
				failures = append(failures, err.Error())
			}
		}
		sourcetest.Expect(t, failures, "some of mended/a.yaml cannot be", "overlays/mended does not build")
	}
}

func TestTheBaseGoesByTheInputsNames(t *testing.T) {
	enterChange(t)
	for _, test := range []struct{ paths, base, only, want string }{
		{"overlays/prod", "../old/overlays/prod", "", "overlays/prod one map[a:old]"},
		{"plain/a.yaml", "../old/plain/gone.yaml", "", "plain/a.yaml gone"},
		{"-", "../old/plain/gone.yaml", "", "<stdin> gone"},
		{"added/a.yaml plain/a.yaml", "main", "", "added/a.yaml edited"},
		{".", "main", "overlays/prod", "overlays/prod one"},
		{".", "main", "added", ""},
	} {
		input := mustOpen(t, Options{Only: test.only, Stdin: strings.NewReader(header)}, strings.Fields(test.paths)...)
		want := slices.DeleteFunc([]string{test.want}, func(line string) bool { return line == "" })
		sourcetest.Expect(t, changed(t, mustOpenBase(t, test.base, input)), want...)
	}
}

func TestBasesThatFitNoInput(t *testing.T) {
	enterChange(t)
	for _, test := range []struct{ paths, base, want string }{
		{".", "../old/plain/a.yaml", "../old/plain/a.yaml could be the base of added or of mended"},
		{"plain ../old/plain", "main", "../old/plain is outside the git checkout"},
		{"-", "main", "main is no file or folder, and a git revision holds nothing of piped input"},
	} {
		_, err := OpenBase(t.Context(), test.base, mustOpen(t, Options{}, strings.Fields(test.paths)...))
		sourcetest.Expect(t, []string{fmt.Sprint(err)}, test.want)
	}
}
