package gitops_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

// fileController applies spec.file to the cluster spec.to, once the ConfigMap spec.needs is there.
type fileController struct{}

func (fileController) Follows(ref object.Ref) bool              { return ref.Kind == "Application" }
func (fileController) Paths(*object.Object) []string            { return nil }
func (fileController) Review(*gitops.Inventory, []*gitops.Step) {}

func (fileController) Apply(s *gitops.Step) {
	spec := func(key string) string { return object.Field[string](s.Object.Content, "spec", key) }
	needed := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: spec("needs")}
	if needed.Name != "" && s.Find(needed.Key()) == nil {
		if !s.Wait() {
			s.Incomplete("it needs " + needed.String())
		}
		return
	}
	output := render.Output{Files: []string{spec("file")}}
	for _, obj := range objectsIn(spec("file")) {
		text, _ := json.Marshal(obj.Content)
		source := func(*object.Object) object.Source { return obj.Source }
		output.Objects = append(output.Objects, render.Object{JSON: text, Source: source})
	}
	s.Destination = spec("to")
	s.Add("", func(context.Context, render.Target) render.Output { return output })
}

func objectsIn(file string) []*object.Object {
	text, _ := os.ReadFile(file)
	return manifest.Parse(file, text, nil)
}

func TestAppliersAreFollowedInAnyOrder(t *testing.T) {
	sourcetest.Unpack(t, "testdata/walk.txtar")
	var disk tree.Disk
	home := []*gitops.Cluster{{Name: "home"}}
	var items []*gitops.Item
	for _, file := range []string{"first.yaml", "root.yaml"} {
		objects := func() []*object.Object { return objectsIn(file) }
		items = append(items, &gitops.Item{File: disk.RealPath(file), Given: ".", Homes: home, Objects: objects})
	}
	tools := &gitops.Tools{Controllers: []gitops.Controller{fileController{}}, Files: disk}
	result := gitops.Follow(t.Context(), tools, items)

	var units []string
	for _, unit := range result.Units {
		output := unit.Render(t.Context(), render.Target{})
		units = append(units, fmt.Sprintf("%s to %s: %v %v", unit.Applier.Name, unit.Cluster.Name, output.Files, output.Err))
	}
	slices.Sort(units)
	sourcetest.Expect(t, units,
		"loop to edge: [remote.yaml] <nil>",
		"root to home: [first.yaml] <nil>",
		"second to edge: [remote.yaml] <nil>",
		"stuck to home: [] it needs ConfigMap absent",
		"waiting to home: [web.yaml] <nil>")
	taken := map[string]bool{"first.yaml": true, "web.yaml": true, "root.yaml": false, "other.yaml": false}
	for file, want := range taken {
		if got := result.Takes(disk.RealPath(file)); got != want {
			t.Errorf("Takes(%s) = %t, want %t", file, got, want)
		}
	}
}
