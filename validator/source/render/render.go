// Package render is what a tool such as Kustomize must offer for its output to be read as input.
package render

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Renderer serves one input. It is offered each file, then asked for its units, then about the files that are left.
type Renderer interface {
	// Claims reports whether a file declares units, as a kustomization does, and so is no manifest.
	Claims(path string) bool
	// Units returns those that are applied. isNamed says whether the user has asked for that very file or folder.
	Units(isNamed func(path string) bool) (units []Unit, skipped []finding.Gap)
	// Takes reports whether a file is the tool's, and not to be applied as it is. A reason lists it as skipped.
	Takes(path, realPath string, isNamed bool) (isTaken bool, reason string)
	// Render is safe for concurrent use.
	Render(Unit) Output
}

// A Unit is rendered and applied as a whole.
type Unit struct {
	// Name is its folder, and File what declares it.
	Name, File string
}

// An Output is what became of a unit.
type Output struct {
	Objects []Object
	// Files are the paths of all that was read to render it.
	Files []string
	// Prunes says that the unit's tool deletes an object once the unit no longer has it.
	Prunes bool
	// CreatedNamespaces are those that the unit's tool creates, though no object stands for them.
	CreatedNamespaces []string
	// Err says why objects are missing, if any are.
	Err error
	// Report adds the unit's findings and gaps. input lists the objects of a kind in the whole input.
	Report func(to *finding.Collector, input func(schema.GroupKind) []*object.Object)
}

// An Object is kept as JSON, which takes far less room than decoded values do.
type Object struct {
	JSON []byte
	// Source tells where the values of the decoded object were written.
	Source func(*object.Object) object.Source
}

// Decode returns the object with its Source.
func (o Object) Decode() *object.Object {
	var doc object.Document
	_ = json.Unmarshal(o.JSON, &doc) // a renderer has encoded it
	obj := object.New(doc)
	obj.Source = o.Source(obj)
	return obj
}
