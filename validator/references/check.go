package references

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// Options say what else is known of a scope, and where findings go.
type Options struct {
	// Live is the cluster as it is now, or nil.
	Live scope.Lister
	// IsControlPlane says that pods run elsewhere, so that Live tells only which ports and addresses are taken.
	IsControlPlane bool
	// IsPartial reports whether some objects of a namespace, or for "" of any, could not be read, so that none is
	// known to be missing. It may be nil.
	IsPartial func(namespace string) bool
	// Report gets the findings about an object, which have no location yet.
	Report func(*object.Object, ...finding.Finding)
	// Unread gets each error of Live, with the kind that was asked for.
	Unread func(kind string, err error)
}

// A checker goes through an index once.
type checker struct {
	Options
	*Index
	ctx context.Context
	// objects holds every copy of each object of the input, gone those that the change removes, and before those that
	// it edits.
	objects, gone, before map[address][]*entry
	used, made            map[address]bool
	// loose holds the names, with no namespace, that something may bear in a namespace where we do not see it.
	loose map[address]looseness
	// unnamed holds the kinds of which some object has a placeholder in its name.
	unnamed  map[string]bool
	mentions func() mentions
	// unused holds, by kind and namespace, the objects that nothing refers to.
	unused func() map[address]func() nearNames
	live   map[address]liveEntry
}

type looseness int

const (
	// elsewhere is for a name in another namespace, and anywhere for one whose namespace is left open.
	elsewhere looseness = 1 << iota
	anywhere
)

// Check reports the clashes and the broken references. Call it once, after all objects have been added.
func (x *Index) Check(ctx context.Context, o Options) {
	c := &checker{
		Options: o, Index: x, ctx: ctx, objects: byAddress(x.entries), gone: byAddress(x.removed),
		before: byAddress(x.replaced),
		used:   map[address]bool{}, made: map[address]bool{}, loose: map[address]looseness{}, unnamed: map[string]bool{},
	}
	for _, e := range x.removed {
		if e.stem() != e.name { // without its generator, a reference is left with the name as it is written
			c.gone[address{e.kind, e.namespace, e.stem()}] = []*entry{e}
		}
	}
	// One that has moved to another scope may well be there still.
	x.replaced = slices.DeleteFunc(x.replaced, func(e *entry) bool { return c.objects[e.address] == nil })
	c.mentions = sync.OnceValue(func() mentions { return readMentions(x.entries) })
	c.unused = sync.OnceValue(c.findUnused)
	for _, e := range x.entries {
		c.note(e)
	}
	if c.checkClashes(); o.IsControlPlane {
		c.Live = nil
	}
	c.readLive()
	c.checkSelectors()
	for _, e := range x.entries {
		c.checkReferences(e)
	}
}

func byAddress(entries []*entry) map[address][]*entry {
	found := make(map[address][]*entry, len(entries))
	for _, e := range entries {
		found[e.address] = append(found[e.address], e)
	}
	return found
}

func (c *checker) note(e *entry) {
	for _, r := range e.references {
		c.used[r.address] = true
	}
	bears := func(at address) {
		where := elsewhere
		if !e.namesNamespace || !isName(e.namespace) {
			where = anywhere
		}
		if c.loose[address{kind: at.kind, name: at.name}] |= where; !isName(at.name) {
			c.unnamed[at.kind] = true
		}
	}
	bears(e.address)
	for _, at := range e.makes {
		c.made[at] = true
		bears(at)
	}
	if e.stem() != e.name { // a reference that has missed it is Kustomize's to report
		c.loose[address{kind: e.kind, name: e.stem()}] |= anywhere
	}
}

// isProvided reports whether an object is made, or added to, by something else than its manifest.
func (c *checker) isProvided(at address) bool {
	set := strings.TrimSuffix(strings.TrimRight(at.name, "0123456789"), "-")
	return alwaysThere(at) || c.made[at] || at.kind == claim && c.made[address{claimsOfSet, at.namespace, set}]
}

// mayBeInInput reports whether an object that the input seems to lack may be in it all the same.
func (c *checker) mayBeInInput(at address, from *entry) bool {
	where := c.loose[address{kind: at.kind, name: at.name}]
	isPlaced := from.namesNamespace && isName(at.namespace)
	if c.Live != nil && isName(at.namespace) && c.objects[address{at.kind, "default", at.name}] != nil {
		return c.isPartial(at.namespace) // the context says where objects go
	}
	return c.isPartial(at.namespace) || c.unnamed[at.kind] || where&anywhere != 0 ||
		where != 0 && !isPlaced && c.Live == nil
}

func (c *checker) isPartial(namespace string) bool {
	if !isName(namespace) {
		namespace = ""
	}
	return c.IsPartial != nil && c.IsPartial(namespace)
}
