package check

import (
	"hash/maphash"
	"slices"
	"sync"
	"unique"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// duplicates finds the objects that a group has more than once. Its zero value is ready.
type duplicates struct {
	mu sync.Mutex
	// first is keyed by two hashes of an identity. The collector would go over the names themselves again and again.
	first map[[2]uint64]occurrence
	// repeated holds every copy of the objects that have more than one.
	repeated map[identity][]occurrence
}

var identitySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

type identity struct {
	group *source.Group
	object.Key
}

type occurrence struct {
	apiVersion       unique.Handle[string]
	location         object.Location
	hasIgnoreComment bool
}

func (d *duplicates) add(group *source.Group, obj *object.Object) {
	if object.Field[string](obj.Content, "metadata", "name") == "" || source.HasRandomName(obj) ||
		obj.Unit != "" && object.IsHook(obj.Content) {
		return // each is a new object
	}
	id := identity{group, obj.Ref.Key()}
	key := [2]uint64{maphash.Comparable(identitySeeds[0], id), maphash.Comparable(identitySeeds[1], id)}
	this := occurrence{
		unique.Make(obj.Ref.APIVersion), obj.Source.Start(), obj.Source.Ignores(finding.DuplicateObject.ID, nil),
	}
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
			found.Object = object.Ref{APIVersion: later.apiVersion.Value(), Kind: id.Kind, Namespace: id.Namespace,
				Name: id.Name}
			if found.Location, found.HasIgnoreComment = &later.location, later.hasIgnoreComment; id.group.IsCluster {
				found.Targets = []finding.TargetRef{{Cluster: id.group.Name}}
			}
			to.Add(found)
		}
	}
}
