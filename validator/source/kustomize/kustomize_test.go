package kustomize_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func expectWhatKustomizePrints(t *testing.T) {
	t.Helper()
	renderer := kustomize.New(t.Context(), tree.Disk{}, fetch.New(fetch.Options{}), nil)
	renderer.Claims("kustomization.yaml")
	units, _ := renderer.Units(func(string) bool { return false })
	got := renderer.Render(t.Context(), units[0], render.Target{})
	want := sourcetest.Must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "."))(t)
	if got.Err != nil || want.Size() != len(got.Objects) {
		t.Fatalf("%d objects, want %d: %v", len(got.Objects), want.Size(), got.Err)
	}
	for i, resource := range want.Resources() {
		if printed := sourcetest.Must(json.Marshal(resource))(t); !reflect.DeepEqual(printed, got.Objects[i].JSON) {
			t.Errorf("got  %s\nwant %s", got.Objects[i].JSON, printed)
		}
	}
}

func readAll(t *testing.T) ([]*object.Object, finding.Result) {
	t.Helper()
	return sourcetest.Gather(t, sourcetest.All(sourcetest.Must(source.Open([]string{"."}, source.Options{}))(t).Each))
}

// Patches and replacements leave nodes whose tag and style disagree, and Kustomize's output goes by how those print.
func TestPatchedScalars(t *testing.T) {
	const widget = "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: %s}\nspec:\n  value: %s\n"
	values := []string{"1", `"1"`, "1.5", "true", "'true'", "yes", "text", "0x1F",
		"010", "2020-01-02", "~", `""`, "!!str 1", "|\n    1", "{a: }", "[1, '2']"}
	var objects, patches strings.Builder
	for i, before := range values {
		fmt.Fprintf(&objects, widget, fmt.Sprint("plain-", i), before)
		for k, after := range values {
			if name := fmt.Sprintf("patched-%d-%d", i, k); i < 8 && k < 14 {
				fmt.Fprintf(&objects, widget, name, before)
				fmt.Fprintf(&patches, widget, name, after)
			}
		}
	}
	t.Chdir(t.TempDir())
	sourcetest.Write(t, "kustomization.yaml", "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\n")
	sourcetest.Write(t, "objects.yaml", objects.String())
	sourcetest.Write(t, "patches.yaml", patches.String())
	expectWhatKustomizePrints(t)
}

func TestDeprecatedFieldsKeepTheirMeaning(t *testing.T) {
	sourcetest.Unpack(t, "testdata/deprecated.txtar")
	expectWhatKustomizePrints(t)
}

func TestFailures(t *testing.T) {
	sourcetest.Unpack(t, "testdata/failures.txtar")
	sourcetest.Expect(t, sourcetest.Outcome(readAll(t)),
		"json/kustomization.yaml:4:3 build-failed: Kustomize cannot build this: operation does not apply",
		"merge/kustomization.yaml:3:3 build-failed: Kustomize cannot build this: no matches for Id ConfigMap.v1",
		"incomplete json: ", "incomplete merge: ", "incomplete remote: remote/kustomization.yaml lists the remote")
}

// Overlays are built side by side, though Kustomize has one schema for the whole process.
func TestAnOverlaysOwnSchemaIsNoOthers(t *testing.T) {
	sourcetest.Unpack(t, "testdata/schemas.txtar")
	objects, result := readAll(t)
	if len(objects) != 9 || len(result.Incomplete) > 0 {
		t.Fatalf("%d objects, want 9: %v", len(objects), result.Incomplete)
	}
	for _, obj := range objects {
		if parts := object.Field[[]any](obj.Content, "parts"); (len(parts) == 2) != strings.HasSuffix(obj.Unit, "merges") {
			t.Errorf("%s builds %v", obj.Unit, parts)
		}
	}
}
