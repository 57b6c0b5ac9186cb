package object

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
)

func parse(t *testing.T, text string) (doc Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestPathText(t *testing.T) {
	for _, test := range []struct {
		path       Path
		text, name string
	}{
		{nil, "", "the object"},
		{NewPath("spec", "env").Item(0), "spec.env[0]", "env[0]"},
		{NewPath("labels", "example.com/tier"), `labels["example.com/tier"]`, "example.com/tier"},
		{NewPath("", "a b", "c"), `[""]["a b"].c`, "c"},
		{NewPath(PointerKeys("/a~1b/~0")...), "a/b.~", "~"},
	} {
		if test.path.String() != test.text || test.path.Name() != test.name {
			t.Errorf("got %s and %s, want %s and %s", test.path, test.path.Name(), test.text, test.name)
		}
	}
}

func TestPathsShareNoSteps(t *testing.T) {
	path := NewPath("a", "b")
	_, _, _ = append(path.Parent(), PathStep{Key: "c"}), path.Parent().Child("d"), path.Parent().Item(0)
	if path.String() != "a.b" || !path.Within(path.Parent()) || path.Parent().Within(path) {
		t.Errorf("the path is now %s", path)
	}
}

func TestAKeyIsAnIndexOnlyInAList(t *testing.T) {
	doc := parse(t, `{"0": [{"1": null}]}`)
	path := PathIn(doc, []string{"0", "0", "1"})
	if _, found := path.Get(doc); !found || path.String() != "0[0].1" {
		t.Errorf("the path is %s, and found is %v", path, found)
	}
	for _, absent := range []Path{NewPath("0", "0"), NewPath("0").Item(1), NewPath("0").Item(-1), Path{}.Item(0)} {
		if _, found := absent.Get(doc); found {
			t.Errorf("%s is found", absent)
		}
	}
}

func TestEditsCopy(t *testing.T) {
	const text = `{"a": [{"b": "c"}, "d"]}`
	doc, list := parse(t, text), NewPath("a")
	for want, got := range map[string]Document{
		`{"a": [{"b": "x"}, "d"]}`:                  list.Item(0).Child("b").Set(doc, "x"),
		`{"a": [{"b": "c"}, "d"], "e": {"f": "x"}}`: NewPath("e", "f").Set(doc, "x"),
		`{"a": [{}, "d"]}`:                          list.Item(0).Child("b").Delete(doc),
		`{"a": ["d"]}`:                              list.Item(0).Delete(doc),
		text:                                        list.Item(2).Set(NewPath("e").Delete(doc), "x"),
	} {
		if !reflect.DeepEqual(got, parse(t, want)) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if !reflect.DeepEqual(doc, parse(t, text)) {
		t.Errorf("the document is now %v", doc)
	}
}

func TestWalkGoesInOrder(t *testing.T) {
	var paths []string
	Walk(parse(t, `{"b": [1], "a": {"c": 2}}`), func(path Path, _ any) { paths = append(paths, path.String()) })
	if want := []string{"", "a", "a.c", "b", "b[0]"}; !slices.Equal(paths, want) {
		t.Errorf("got %q, want %q", paths, want)
	}
}

func TestKeysIgnoreOnlyTheVersion(t *testing.T) {
	ref := RefOf(parse(t, `{"apiVersion": "apps/v1", "kind": "Job", "metadata": {"generateName": "a-"}}`))
	older, core := ref, ref
	older.APIVersion, core.APIVersion = "apps/v1beta1", "v1"
	if ref.String() != "Job a-" || ref.Key() != older.Key() || ref.Key() == core.Key() || core.Group() != "" {
		t.Errorf("%s has the key %v, beside %v and %v", ref, ref.Key(), older.Key(), core.Key())
	}
}

func TestDigestTellsValuesApart(t *testing.T) {
	var digest func(PathStep, any) uint64
	digest = func(_ PathStep, value any) uint64 { return Digest(value, digest) }
	seen := map[uint64]string{}
	for _, value := range []string{
		`null`, `0`, `"0"`, `false`, `""`, `[]`, `{}`, `[1,2]`, `[2,1]`, `{"a":1,"b":2}`, `{"a":2,"b":1}`,
	} {
		text := `{"value":` + value + `}`
		got := Digest(parse(t, text), digest)
		if seen[got] != "" || got != Digest(parse(t, text), digest) {
			t.Errorf("%s has no digest of its own (%s)", value, seen[got])
		}
		seen[got] = value
	}
}
