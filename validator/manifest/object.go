// Package manifest reads files into objects as kubectl would, and finds the line of a field.
package manifest

import (
	"sync/atomic"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// An Object is one Kubernetes object, from a file or from a cluster.
type Object struct {
	Ref     finding.Object
	Content finding.Document
	// Overlay is the Kustomize overlay that produced the object; empty for a plain file.
	Overlay string
	// Source is the text that the object was read from. It is nil for a live object.
	Source Source

	redactor atomic.Pointer[finding.Redactor]
}

// A Source knows how an object was written. It is safe for concurrent use, and
// parses for positions only when Locate, Trace, Literal or Ignores needs them.
type Source interface {
	// Start returns where the object begins, without parsing it again.
	Start() finding.Location
	// Locate returns the position of the key or list item at path, or of its nearest parent that exists.
	Locate(path finding.Path) finding.Location
	// Trace is Locate, with the path to that entry from the root of the document in which it is written.
	Trace(path finding.Path) (finding.Location, finding.Path)
	// Literal returns the text of the scalar at path, if it was written without quotes.
	Literal(path finding.Path) (text string, unquoted bool)
	// Ignores reports whether a `# fleetvet:ignore` comment covers the rule at path.
	Ignores(rule *finding.Rule, path finding.Path) bool
}

// NewObject wraps content that has no source text.
func NewObject(content finding.Document) *Object {
	return &Object{Ref: finding.ObjectOf(content), Content: content}
}

// Report adds a finding whose line to edit is this object's field at path.
// The finding is about this object too, unless it already names another.
func (o *Object) Report(to *finding.Collector, path finding.Path, found finding.Finding) {
	if found, hasComment := o.locate(path, found); hasComment {
		to.AddIgnored(found)
	} else {
		to.Add(found)
	}
}

// IsIgnored reports whether Report would only count a finding about this object's own field.
func (o *Object) IsIgnored(by *finding.Collector, found finding.Finding) bool {
	found, hasComment := o.locate(found.Path, found)
	return hasComment || by.Ignore != nil && by.Ignore(found)
}

func (o *Object) locate(path finding.Path, found finding.Finding) (_ finding.Finding, hasIgnoreComment bool) {
	if found.Object == (finding.Object{}) {
		found.Object = o.Ref
	}
	if o.Source != nil {
		location, sourcePath := o.Source.Trace(path)
		found.Location, found.SourcePath, found.Overlay = &location, sourcePath, o.Overlay
		hasIgnoreComment = o.Source.Ignores(found.Rule, path)
	}
	if found.Object == o.Ref {
		found = o.Redact(found)
	}
	return found, hasIgnoreComment
}

// Redact returns a finding without this object's secrets.
func (o *Object) Redact(found finding.Finding) finding.Finding {
	if o.redactor.Load() == nil {
		o.redactor.Store(new(finding.NewRedactor(o.Content)))
	}
	return o.redactor.Load().Redact(found)
}

// File returns the file in which the object begins, or "" for a live one.
func (o *Object) File() string {
	if o.Source == nil {
		return ""
	}
	return o.Source.Start().File
}
