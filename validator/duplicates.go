package validator

import (
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

// duplicates finds objects that are in the input more than once. Its zero value is ready.
type duplicates struct {
	mu     sync.Mutex
	copies map[identity][]occurrence
}

// An identity is the same for every version of one object.
type identity struct{ overlay, group, kind, namespace, name string }

type occurrence struct {
	apiVersion string
	location   finding.Location
	ignored    bool
}

func (d *duplicates) add(object *manifest.Object) {
	name := finding.Field[string](object.Content, "metadata", "name")
	if name == "" {
		return // each generateName makes a new object
	}
	id := identity{object.Overlay, object.Ref.Group(), object.Ref.Kind, object.Ref.Namespace, name}
	this := occurrence{object.Ref.APIVersion, object.Source.Start(), object.Source.Ignores(finding.DuplicateObject, nil)}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.copies == nil {
		d.copies = map[identity][]occurrence{}
	}
	d.copies[id] = append(d.copies[id], this)
}

func (d *duplicates) report(to *finding.Collector) {
	for id, copies := range d.copies {
		slices.SortFunc(copies, func(a, b occurrence) int { return a.location.Compare(b.location) })
		for _, later := range copies[1:] {
			found := finding.DuplicateObject.At(nil, "the same object is also at %s", copies[0].location).
				WithHint("rename or remove one: whichever is applied last replaces the other")
			found.Object = finding.Object{APIVersion: later.apiVersion, Kind: id.kind, Namespace: id.namespace, Name: id.name}
			found.Location = &later.location
			if later.ignored {
				to.AddIgnored(found)
			} else {
				to.Add(found)
			}
		}
	}
}
