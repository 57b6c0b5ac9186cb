// Package render is what a tool such as Kustomize must offer for its output to be read as input.
package render

import (
	"context"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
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
	Render(context.Context, Unit, Target) Output
}

// A Unit is rendered and applied as a whole.
type Unit struct {
	// Name is its folder, and File what declares it.
	Name, File string
	// VariantOf is set for another form of the unit in that folder, such as a chart with the values of a test.
	// A variant is named by its file, and shares a cluster with nothing else.
	VariantOf string
}

// A Target is the cluster that a unit is rendered for, on one release.
type Target struct {
	scope.Target
	// Namespace and Way are the scope's, and may be empty.
	Namespace string
	Way       scope.Way
	// Live is nil without a live cluster.
	Live scope.Lister
	// IsUpgrade says that the base has the unit too.
	IsUpgrade bool
	// UsedAPIs are custom APIs that the cluster must serve, whoever installs them, since it is given objects of them.
	UsedAPIs []string
}

// An Output is what became of a unit.
type Output struct {
	Objects []Object
	// Files are the paths of all that was read to render it.
	Files []string
	// Folders are those in which a file more or less is a change too.
	Folders []string
	// Suits reports whether another target would get the same. It is nil if any would.
	Suits func(Target) bool
	// Prunes says that the unit's tool deletes an object once the unit no longer has it.
	Prunes bool
	// CreatedNamespaces are those that the unit's tool creates, though no object stands for them.
	CreatedNamespaces []string
	// Err says why objects are missing, if any are.
	Err error
	// Report adds the unit's findings and gaps.
	Report func(to *finding.Collector)
}

// Reporting returns the output with more to report.
func (o Output) Reporting(more ...func(*finding.Collector)) Output {
	report := o.Report
	o.Report = func(to *finding.Collector) {
		report(to)
		for _, each := range more {
			each(to)
		}
	}
	return o
}

// An Object is kept as JSON, which takes far less room than decoded values do.
type Object struct {
	JSON []byte
	// Source tells where the values of the decoded object were written.
	Source func(*object.Object) object.Source
	// Way is how its tool applies it. Empty stands for the scope's.
	Way scope.Way
	// IsNeverUpdated says that its tool creates it if it is missing, and does not change it.
	IsNeverUpdated bool
	// IsNeverDeleted says that its tool does not own it, as with what a chart has in crds/.
	IsNeverDeleted bool
	// IsLeftAlone says that its tool is told not to apply it.
	IsLeftAlone bool
	// IsReplaced says that its tool deletes and creates it where an update is refused.
	IsReplaced bool
	// IsUnvalidated says that its tool has the server drop the fields that it does not know.
	IsUnvalidated bool
	// HasNoPlaceholders says that nothing more is filled in: a "${" in it is text.
	HasNoPlaceholders bool
	// Revealed is JSON with the values of Secrets in place of its placeholders, if it has such. It is never shown.
	Revealed []byte
	// Redrawn is JSON with other stand-ins for its random values, if it has any and there is an old object.
	Redrawn []byte
	// Secrets may be nil.
	Secrets Hider
	// Only is not a renderer's to set. It lists the targets that get the object, unless all of its unit's do.
	Only []Destination
}

// A Hider takes out of an object what it has from a Secret.
type Hider interface {
	HideIn(object.Document) object.Document
	HideRef(object.Ref) object.Ref
}

// A Destination is a target of a group.
type Destination struct {
	Group   string
	Release schemas.Release
}

// Decode returns the object with its Source.
func (o Object) Decode() *object.Object {
	var doc object.Document
	_ = json.Unmarshal(o.JSON, &doc) // a renderer has encoded it
	obj := object.New(doc)
	obj.Source = o.Source(obj)
	return obj
}
