package diff

import (
	"path"
	"reflect"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

// The files of each case are NAME/before, NAME/after and NAME/diff. One that is missing is nil or empty.
func TestBetween(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, names := map[string][]byte{}, map[string]bool{}
	for _, file := range archive.Files {
		files[file.Name], names[path.Dir(file.Name)] = file.Data, true
	}
	read := func(name string) (doc object.Document) {
		if files[name] != nil {
			if err := yaml.Unmarshal(files[name], &doc); err != nil {
				t.Fatal(name, err)
			}
		}
		return doc
	}
	for name := range names {
		before, after, want := read(name+"/before"), read(name+"/after"), string(files[name+"/diff"])
		if got, differs := Between(before, after); got != want || differs != (want != "") {
			t.Errorf("%s: differs is %v, with\n%s\nwant\n%s", name, differs, got, want)
		}
		if !reflect.DeepEqual(before, read(name+"/before")) || !reflect.DeepEqual(after, read(name+"/after")) {
			t.Errorf("%s: a document was modified", name)
		}
	}
}
