package karmada

import (
	_ "embed"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	//go:embed testdata/retain.yaml
	retentions string
	//go:embed testdata/pruned.yaml
	prunedTemplates string
)

func TestRetain(t *testing.T) {
	fixture := parse(t, retentions)
	var customizations []*object.Object
	for _, each := range items(fixture, "customizations") {
		customizations = append(customizations, object.New(fields(each)))
	}
	f := New(Newest, customizations, nil)
	for name, test := range fields(fixture, "cases") {
		got, note := f.Retain(fields(test, "desired"), fields(test, "observed"))
		if !reflect.DeepEqual(got, fields(test, "want")) {
			t.Errorf("%s: got %v", name, got)
		}
		want := text(test, "note")
		if (note == nil) != (want == "") || note != nil && !strings.HasSuffix(note.Message, want) {
			t.Errorf("%s: the note is %+v", name, note)
		}
	}
	if !reflect.DeepEqual(fixture, parse(t, retentions)) {
		t.Error("a document was modified")
	}
}

func TestPruningLeavesTheTemplate(t *testing.T) {
	for _, written := range items(parse(t, prunedTemplates), "templates") {
		template := runtime.DeepCopyJSON(fields(written))
		if sent, err := finished(template); err != nil || reflect.DeepEqual(sent, template) ||
			!reflect.DeepEqual(template, written) {
			t.Errorf("%s: sent %v, %v of %v", text(written, "kind"), sent, err, template)
		}
	}
}
