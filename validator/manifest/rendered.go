package manifest

import (
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// ParseRendered returns, in order, the objects in a part of a template's output, all of which is meant for a cluster.
// Locations count from start. Findings go to the collector, which may be nil.
func ParseRendered(start object.Location, text string, to *finding.Collector) (objects []*object.Object) {
	r, f := NewReader(to, func(obj *object.Object) { objects = append(objects, obj) }), textFile(start.File, []byte(text))
	f.markForKubectl()
	base := document{at: start}
	read := func(r *Reader) error {
		return f.split(func(doc document) {
			doc.at = base.place(doc.at.Line, doc.at.Column)
			r.read(doc)
		})
	}
	if r.failed(f, read(r)); f.hasNonObjects.Load() {
		_ = read(r.forNonObjects()) // as the first reading has said
	}
	return objects
}
