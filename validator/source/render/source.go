package render

import (
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Within returns the Source of what is written at path.
func Within(source object.Source, path object.Path) object.Source { return within{source, path} }

type within struct {
	source object.Source
	at     object.Path
}

func (w within) Start() object.Location                  { return w.source.Locate(w.at) }
func (w within) Locate(path object.Path) object.Location { return w.source.Locate(w.at.Join(path)) }
func (w within) Literal(path object.Path) (string, bool) { return w.source.Literal(w.at.Join(path)) }

func (w within) Trace(path object.Path) (object.Location, object.Path) {
	return w.source.Trace(w.at.Join(path))
}

func (w within) Ignores(rule string, path object.Path) bool {
	return w.source.Ignores(rule, w.at.Join(path))
}

// Pinned returns a Source that has every value at one entry, which brings them without holding them.
// It leads to no entry that could be edited in their place.
func Pinned(source object.Source, path object.Path) object.Source { return pinned{source, path} }

type pinned within

func (p pinned) Start() object.Location                           { return p.source.Locate(p.at) }
func (p pinned) Locate(object.Path) object.Location               { return p.Start() }
func (p pinned) Trace(object.Path) (object.Location, object.Path) { return p.Start(), nil }
func (p pinned) Literal(object.Path) (string, bool)               { return "", false }
func (p pinned) Ignores(rule string, _ object.Path) bool          { return p.source.Ignores(rule, p.at) }

// Routed returns a Source that asks route where each value is written: in which Source, and at which path there.
func Routed(route func(object.Path) (object.Source, object.Path)) object.Source { return routed(route) }

type routed func(object.Path) (object.Source, object.Path)

func (r routed) Start() object.Location {
	source, path := r(nil)
	if len(path) == 0 {
		return source.Start()
	}
	return source.Locate(path)
}

func (r routed) Locate(path object.Path) object.Location {
	source, path := r(path)
	return source.Locate(path)
}

func (r routed) Trace(path object.Path) (object.Location, object.Path) {
	source, path := r(path)
	return source.Trace(path)
}

func (r routed) Literal(path object.Path) (string, bool) {
	source, path := r(path)
	return source.Literal(path)
}

func (r routed) Ignores(rule string, path object.Path) bool {
	source, path := r(path)
	return source.Ignores(rule, path)
}

// Redirected returns a Source with the values of some files, such as downloaded ones, in another place.
// instead returns nil for a file that stands for itself.
func Redirected(source object.Source, instead func(file string) object.Source) object.Source {
	return Routed(func(path object.Path) (object.Source, object.Path) {
		at := source.Start()
		if len(path) > 0 {
			at = source.Locate(path)
		}
		if other := instead(at.File); other != nil {
			return other, path
		}
		return source, path
	})
}

// Amend passes on what the Source of a value has to add.
func (r routed) Amend(found finding.Finding, path object.Path) finding.Finding {
	source, path := r(path)
	if amender, is := source.(finding.Amender); is {
		return amender.Amend(found, path)
	}
	return found
}
