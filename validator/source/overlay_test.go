package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func writeTree(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Patches and replacements leave nodes whose tag and style disagree, and Kustomize's output goes by how those print.
func TestOverlaysGiveWhatKustomizePrints(t *testing.T) {
	const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: %s}\nspec:\n  value: %s\n"
	values := []string{"1", `"1"`, "1.5", "true", "'true'", "yes", "text", "0x1F", "010", "2020-01-02", "~", `""`, "!!str 1", "|\n    1", "{a: }", "[1, '2']"}
	var objects, patches []string
	for i, before := range values {
		objects = append(objects, fmt.Sprintf(widget, fmt.Sprint("plain-", i), before))
		for k, after := range values {
			if name := fmt.Sprintf("patched-%d-%d", i, k); i < 8 && k < 14 {
				objects, patches = append(objects, fmt.Sprintf(widget, name, before)), append(patches, fmt.Sprintf(widget, name, after))
			}
		}
	}
	writeTree(t, map[string]string{
		"kustomization.yaml": "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\n",
		"objects.yaml":       strings.Join(objects, "---\n"), "patches.yaml": strings.Join(patches, "---\n"),
	})
	output := mustOpen(t, Options{}, ".").units[0].output()
	built, faults := output.Objects, output.Err
	if faults != nil {
		t.Fatal(faults)
	}
	want, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), ".")
	if err != nil || want.Size() != len(built) {
		t.Fatalf("Kustomize builds other objects: %v", err)
	}
	for i, resource := range want.Resources() {
		if printed, err := json.Marshal(resource); err != nil || string(printed) != string(built[i].JSON) {
			t.Errorf("got  %s\nwant %s (%v)", built[i].JSON, printed, err)
		}
	}
}

// Overlays are built side by side, though Kustomize has one schema for the whole process.
func TestAnOverlaysOwnSchemaIsNoOthers(t *testing.T) {
	const schema = `{"definitions": {"Widget": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
 "properties": {"parts": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}`
	const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nparts: [{name: %s}]\n"
	files := map[string]string{"schema.json": schema, "widget.yaml": fmt.Sprintf(widget, "a"), "patch.yaml": fmt.Sprintf(widget, "b")}
	for i := range 4 {
		const patched = "resources: [../widget.yaml]\npatches: [{path: ../patch.yaml}]\n"
		files[fmt.Sprintf("%d-merges/kustomization.yaml", i)] = patched + "openapi: {path: ../schema.json}\n"
		files[fmt.Sprintf("%d-replaces/kustomization.yaml", i)] = patched
		files[fmt.Sprintf("%d-replaces-too/kustomization.yaml", i)] = patched
	}
	writeTree(t, files)
	objects, result := gather(t, mustOpen(t, Options{}, "."))
	if expectLines(t, outcome(nil, finding.Result{Incomplete: result.Incomplete})); len(objects) != 12 {
		t.Fatalf("%d objects, want 12", len(objects))
	}
	for _, obj := range objects {
		if parts := object.Field[[]any](obj.Content, "parts"); (len(parts) == 2) != strings.HasSuffix(obj.Unit, "merges") {
			t.Errorf("%s builds %v", obj.Unit, parts)
		}
	}
}

func TestKeptObjectsAreNotDecodedAgain(t *testing.T) {
	writeTree(t, map[string]string{"plain.yaml": header, "overlay/kustomization.yaml": "resources: [a.yaml]\n", "overlay/a.yaml": header})
	const rendered = "---\n# Source: chart/templates/all.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
	input := mustOpen(t, Options{Stdin: strings.NewReader(fmt.Sprintf(rendered+rendered, "one", "two"))}, ".", "-")
	first, _ := gather(t, input)
	input.Keep(first...)
	second, _ := gather(t, input)
	if len(first) != 4 || !reflect.DeepEqual(outcome(first, finding.Result{}), outcome(second, finding.Result{})) {
		t.Fatalf("read %v, and then %v", outcome(first, finding.Result{}), outcome(second, finding.Result{}))
	}
	for i := 2; i < 4; i++ { // the two files
		if reflect.ValueOf(first[i].Content).Pointer() != reflect.ValueOf(second[i].Content).Pointer() {
			t.Errorf("%s was decoded again", first[i].Source.Start())
		}
	}
}
