package tree

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestUpAndBelow(t *testing.T) {
	path := filepath.Join("a", "b")
	if got := slices.Collect(Up(path)); !slices.Equal(got, []string{path, "a", "."}) {
		t.Errorf("Up gives %q", got)
	}
	for folder, want := range map[string]bool{"a": true, path: true, "ab": false, filepath.Join(path, "c"): false} {
		if _, got := Below(folder, path); got != want {
			t.Errorf("below %s: %t", folder, got)
		}
	}
}

func TestEditedTextReplacesTheFile(t *testing.T) {
	text, err := Disk{Edited: map[string][]byte{"tree.go": []byte("edited")}}.ReadFile("tree.go", 1<<20)
	if string(text) != "edited" || err != nil {
		t.Errorf("read %q, %v", text, err)
	}
}
