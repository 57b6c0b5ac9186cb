package validator

import (
	"hash/maphash"
	"slices"
	"sync"
	"unique"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// duplicates finds objects that are in the input more than once. Its zero value is ready.
type duplicates struct {
	mu sync.Mutex
	// first is keyed by two hashes of an identity. The collector would go over the names themselves again and again.
	first map[[2]uint64]occurrence
	// repeated holds every copy of the objects that have more than one.
	repeated map[identity][]occurrence
}

var identitySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// An identity is the same for every version of one object.
type identity struct{ overlay, group, kind, namespace, name string }

type occurrence struct {
	apiVersion unique.Handle[string]
	location   object.Location
	ignored    bool
}

func (d *duplicates) add(obj *object.Object) {
	name := object.Field[string](obj.Content, "metadata", "name")
	if name == "" {
		return // each generateName makes a new object
	}
	id := identity{obj.Unit, obj.Ref.Group(), obj.Ref.Kind, obj.Ref.Namespace, name}
	this := occurrence{unique.Make(obj.Ref.APIVersion), obj.Source.Start(), obj.Source.Ignores(finding.DuplicateObject.ID, nil)}
	key := [2]uint64{maphash.Comparable(identitySeeds[0], id), maphash.Comparable(identitySeeds[1], id)}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.first == nil {
		d.first, d.repeated = map[[2]uint64]occurrence{}, map[identity][]occurrence{}
	}
	switch first, isRepeat := d.first[key]; {
	case !isRepeat:
		d.first[key] = this
	case d.repeated[id] == nil:
		d.repeated[id] = []occurrence{first, this}
	default:
		d.repeated[id] = append(d.repeated[id], this)
	}
}

func (d *duplicates) report(to *finding.Collector) {
	for id, copies := range d.repeated {
		slices.SortFunc(copies, func(a, b occurrence) int { return a.location.Compare(b.location) })
		for _, later := range copies[1:] {
			found := finding.DuplicateObject.At(nil, "the same object is also at %s", copies[0].location).
				WithHint("rename or remove one: whichever is applied last replaces the other")
			found.Object = object.Ref{APIVersion: later.apiVersion.Value(), Kind: id.kind, Namespace: id.namespace, Name: id.name}
			found.Location = &later.location
			if later.ignored {
				to.AddIgnored(found)
			} else {
				to.Add(found)
			}
		}
	}
}
