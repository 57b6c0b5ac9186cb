package manifest

import "github.com/fleetvet/fleetvet/validator/object"

// Reread returns a function that gives an object of a file again. It keeps the text, which takes far less room.
func Reread(obj *object.Object) func() *object.Object {
	source, isText := obj.Source.(*textSource)
	if !isText || len(source.prefix) > 0 { // each item would decode its whole List
		return func() *object.Object { return obj }
	}
	doc := source.doc.document
	return func() (again *object.Object) {
		NewReader(nil, func(obj *object.Object) { again = obj }).read(doc)
		return again
	}
}
