package schemas

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"sigs.k8s.io/yaml"
)

// The file was written by the first release, and every later one must open it.
const firstFormat = "testdata/snapshot-v1.json"

func TestSnapshotOutlastsAFormatter(t *testing.T) {
	saved, err := (&Snapshot{CRDs: []map[string]any{{"rule": "self < 3"}}}).encode()
	must(t, err)
	if !bytes.Contains(saved, []byte(`\u003c`)) {
		t.Fatalf("nothing is escaped in %s", saved)
	}
	_, err = DecodeSnapshot(bytes.ReplaceAll(saved, []byte(`\u003c`), []byte("<")))
	must(t, err)
}

func TestSnapshotOfFormatOneOpens(t *testing.T) {
	text, err := os.ReadFile(firstFormat)
	must(t, err)
	var reformatted bytes.Buffer
	must(t, json.Indent(&reformatted, text, "", "  "))
	for _, text := range [][]byte{text, bytes.ReplaceAll(reformatted.Bytes(), []byte("\n"), []byte("\r\n"))} {
		snapshot, err := DecodeSnapshot(text)
		must(t, err)
		set := snapshot.LiveSet()
		if set.Release != 37 {
			t.Errorf("release %s, want 1.37", set.Release)
		}
		for _, api := range []API{{APIVersion: "v1", Kind: "ConfigMap"}, {APIVersion: "example.com/v1", Kind: "Thing"}} {
			kind, _ := set.Lookup(api.APIVersion, api.Kind)
			if kind == nil {
				t.Fatalf("%s is missing", api)
			}
			violations, err := kind.Check(map[string]any{"metadata": map[string]any{"name": "a"}, "nonsense": true})
			if err != nil || len(violations) != 1 || violations[0].Problem != UnknownKey {
				t.Errorf("%s: %v, %v; want one unknown key", api, violations, err)
			}
		}
	}
}

func TestDamagedSnapshotIsRefused(t *testing.T) {
	text, err := os.ReadFile(firstFormat)
	must(t, err)
	for name, damaged := range map[string][]byte{
		"cut off":      text[:len(text)/2],
		"changed":      bytes.Replace(text, []byte("immutable"), []byte("immutably"), 1),
		"later format": bytes.Replace(text, []byte(`"version":1`), []byte(`"version":3`), 1),
	} {
		if _, err := DecodeSnapshot(damaged); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// FuzzLocation holds that no file can crash the readers of snapshots, OpenAPI documents and CRDs, or what they return.
func FuzzLocation(f *testing.F) {
	text, err := os.ReadFile(firstFormat)
	if err != nil {
		f.Fatal(err)
	}
	var file snapshotFile
	if err := json.Unmarshal(text, &file); err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(file.Schemas))
	f.Fuzz(func(_ *testing.T, text []byte) {
		// With a right checksum, so that the fuzzer gets past it.
		var compact bytes.Buffer
		_ = json.Compact(&compact, text)
		wrapped, _ := json.Marshal(snapshotFile{snapshotFormat, versionOfSchemas, digest(compact.Bytes()), compact.Bytes()})
		for _, text := range [][]byte{text, wrapped} {
			location := SchemaLocation{kinds: kindMap{}, parse: func(text []byte) ([]map[string]any, error) {
				var doc map[string]any
				err := yaml.Unmarshal(text, &doc)
				return []map[string]any{doc}, err
			}}
			if location.openFile(text) != nil {
				continue
			}
			for kind := range location.kinds.Kinds() {
				doc := map[string]any{"spec": map[string]any{"spec": []any{"a", nil}}, "metadata": int64(1)}
				_, _ = kind.Check(doc)
				_, _ = kind.CheckConstraints(doc)
			}
		}
	})
}
