package source

import (
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Reread returns a function that decodes an object of an input again, so that the object need not be kept.
func Reread(obj *object.Object) func() *object.Object {
	source, isRendered := obj.Source.(*renderedSource)
	if !isRendered {
		return manifest.Reread(obj)
	}
	unit, from, index := obj.Unit, source.from, source.index
	return func() (again *object.Object) {
		manifest.NewReader(nil, func(obj *object.Object) { again = obj }).
			ReadRendered(unit, from.JSON, func(obj *object.Object) object.Source {
				return &renderedSource{from.Source(obj), from, index}
			})
		return again
	}
}

// IsFromPartialUnit reports whether an object comes from a unit that was rendered only in part.
func (in *Input) IsFromPartialUnit(obj *object.Object) bool {
	u := in.byUnit[obj.Unit]
	return u != nil && u.output().Err != nil
}
