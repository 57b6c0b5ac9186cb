// Package object holds a Kubernetes object as decoded data, its name, the paths to its fields, and their lines.
package object

import (
	"cmp"
	"fmt"
)

// An Object is one Kubernetes object, from a file or from a cluster.
type Object struct {
	Ref     Ref
	Content Document
	// Unit is the folder of the Kustomize overlay that produced the object; empty for a plain file.
	Unit string
	// Source is the text that the object was read from. It is nil for a live object.
	Source Source
}

// A Source knows how an object was written. It is safe for concurrent use, and
// parses for positions only when Locate, Trace, Literal or Ignores needs them.
type Source interface {
	// Start returns where the object begins, without parsing it again.
	Start() Location
	// Locate returns the position of the key or list item at path, or of its nearest parent that exists.
	Locate(path Path) Location
	// Trace is Locate, with the path to that entry from the root of the document in which it is written.
	Trace(path Path) (Location, Path)
	// Literal returns the text of the scalar at path, if it was written without quotes.
	Literal(path Path) (text string, unquoted bool)
	// Ignores reports whether a `# fleetvet:ignore` comment covers the rule at path.
	Ignores(ruleID string, path Path) bool
}

// New wraps content that has no source text.
func New(content Document) *Object {
	return &Object{Ref: RefOf(content), Content: content}
}

// File returns the file in which the object begins, or "" for a live one.
func (o *Object) File() string {
	if o.Source == nil {
		return ""
	}
	return o.Source.Start().File
}

// A Location is a place in a file. Line and Column start at 1.
type Location struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String gives "file:line:column".
func (l Location) String() string { return fmt.Sprintf("%s:%d:%d", l.File, l.Line, l.Column) }

// Compare orders locations as a reader meets them.
func (l Location) Compare(other Location) int {
	return cmp.Or(cmp.Compare(l.File, other.File), cmp.Compare(l.Line, other.Line), cmp.Compare(l.Column, other.Column))
}

// An InputPosition tells an object from all others of the input, and puts it in order, after those of a cluster.
type InputPosition struct {
	unit  string
	start Location
	ref   Ref
}

// Position returns the object's.
func (o *Object) Position() InputPosition {
	position := InputPosition{unit: o.Unit, ref: o.Ref}
	if o.Source != nil {
		position.start = o.Source.Start()
	}
	return position
}

// Compare orders positions as a reader meets them.
func (p InputPosition) Compare(other InputPosition) int {
	return cmp.Or(cmp.Compare(p.unit, other.unit), p.start.Compare(other.start), p.ref.Compare(other.ref))
}
