package controller

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// isValidThroughout reports whether an object is valid, and whether all that is made of it is.
func isValidThroughout(t *testing.T, doc object.Document) (own, children bool) {
	ref := object.RefOf(doc)
	strategy := apiserver.BuiltIn(ref.APIVersion, ref.Kind)
	if strategy == nil {
		return false, false
	}
	outcome, err := strategy.Create(doc)
	if err != nil || !outcome.IsFaultless() {
		return false, false
	}
	stored, err := strategy.Encode(outcome.Object(), ref.APIVersion, doc, apiserver.Release)
	if err != nil {
		t.Fatal(err)
	}
	for _, child := range Children(stored, apiserver.Release) {
		if own, children := isValidThroughout(t, child.Doc); !own || !children {
			return true, false
		}
	}
	return true, true
}

func TestChildrenOfAPlainWorkloadAreValid(t *testing.T) {
	var files []string
	for _, glob := range []string{"accuracy/*.yaml", "accuracy/*/*.yaml", "bench/objects.yaml"} {
		found, _ := filepath.Glob(filepath.Join("..", "..", "..", "testdata", glob))
		files = append(files, found...)
	}
	plain := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, obj := range manifest.Parse(file, text, nil) {
			if !Makes(obj.Ref.GroupKind()) || !IsPlain(obj.Content) {
				continue
			}
			if own, children := isValidThroughout(t, obj.Content); own && !children {
				t.Errorf("%s: %s is taken for plain, but what is made of it is invalid", file, obj.Ref)
			} else if own {
				plain++
			}
		}
	}
	if plain < 5 {
		t.Errorf("only %d workloads are plain", plain)
	}
}
