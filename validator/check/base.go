package check

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// A base is what the input replaces, as far as the two differ. It is safe for concurrent use.
type base struct {
	*source.Input
	// changed holds the objects whose text is not in the input.
	changed map[object.Key][]*baseObject
}

type baseObject struct {
	*object.Object
	group *source.Group
	// isKept is set once the input is known to have an object in its place.
	isKept atomic.Bool
}

func readBase(ctx context.Context, input *source.Input, keyOf func(*source.Group, *object.Object) object.Key) (
	*base, error,
) {
	b := &base{input, map[object.Key][]*baseObject{}}
	var mu sync.Mutex
	err := input.EachChanged(ctx, nil, func(obj *object.Object) {
		if object.Field[string](obj.Content, "metadata", "name") == "" {
			return // each generateName makes a new object
		}
		for _, group := range input.GroupsOf(obj) {
			key := keyOf(group, obj)
			mu.Lock()
			b.changed[key] = append(b.changed[key], &baseObject{Object: obj, group: group})
			mu.Unlock()
		}
	})
	for _, objects := range b.changed {
		slices.SortFunc(objects, func(a, b *baseObject) int { return b.Position().Compare(a.Position()) }) // the last wins
	}
	return b, err
}

// keyOf returns what an object is known by on its cluster, however it is written.
func (r *run) keyOf(group *source.Group, obj *object.Object) object.Key {
	in, key := cmp.Or(r.byName[group.Name], r.fallback), obj.Ref.Key()
	key.Namespace = cmp.Or(key.Namespace, in.DefaultNamespace, metav1.NamespaceDefault)
	set := in.Targets[0].Schemas
	kind, _ := set.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	if kind == nil || key.Group == "extensions" {
		if kind = upgrade.Successor(set, obj.Ref.APIVersion, obj.Ref.Kind); kind != nil {
			key.Group = kind.Group()
		}
	}
	if kind != nil && kind.Resource != "" && !kind.Namespaced {
		key.Namespace = ""
	}
	return key
}

// inBase returns what the base has in place of an object, or nil. The error says that the base cannot tell.
func (r *run) inBase(ctx context.Context, in *groupScope, obj *object.Object, isUnchanged bool) (
	*object.Object, error,
) {
	var candidates []*baseObject
	if len(r.base.changed) > 0 {
		candidates = r.base.changed[r.keyOf(in.group, obj)]
	}
	own := slices.DeleteFunc(slices.Clone(candidates), func(old *baseObject) bool { return old.group.Name != in.Name })
	if len(own) == 0 && !isUnchanged {
		own = r.movedHere(ctx, in, obj, candidates)
	}
	for _, old := range own {
		old.isKept.Store(true)
	}
	// A chart may have another form for each target.
	release := source.ScopeFor(obj, &in.Scope).Targets[0].Schemas.Release
	own = slices.DeleteFunc(own, func(old *baseObject) bool { return !source.GoesTo(old.Object, old.group.Name, release) })
	switch {
	case isUnchanged:
		return obj, nil
	case len(own) > 0:
		return in.Namespaced(own[0].Object), nil
	}
	return nil, r.base.MayHide(in.group, obj, r.input)
}

// movedHere picks, among the same object in other groups of the base, the one that has left its group for this one.
// Where several have left, only the same content tells which.
func (r *run) movedHere(ctx context.Context, in *groupScope, obj *object.Object, others []*baseObject) []*baseObject {
	gone := slices.DeleteFunc(slices.Clone(others), func(old *baseObject) bool {
		from := r.byName[old.group.Name]
		areTwoClusters := old.group.IsCluster && in.group.IsCluster ||
			old.group.IsNamed() && in.group.IsNamed() && from != nil
		if areTwoClusters || from == nil {
			return areTwoClusters
		}
		stays, err := from.Desired.Get(ctx, old.Ref)
		return stays != nil || err != nil || r.input.MayHide(from.group, old.Object, r.Base) != nil
	})
	if len(gone) > 1 {
		gone = slices.DeleteFunc(gone, func(old *baseObject) bool { return !object.Equal(old.Content, obj.Content) })
	}
	return gone
}

// oldOf returns the object that another is applied over, or nil, and why that is not known if it is not.
func (r *run) oldOf(ctx context.Context, in *groupScope, obj *object.Object, isUnchanged bool) (
	*object.Object, finding.Gaps,
) {
	old, gaps := r.namesakeOf(ctx, in, obj, isUnchanged)
	switch isRandom := source.HasRandomName(obj); {
	case (isRandom || source.IsReplaced(obj)) && !r.Diff:
		return nil, gaps
	case isRandom && in.Current != nil, old != nil && source.IsNeverUpdated(obj):
		return obj, gaps
	case old != nil && old.Source == nil:
		return source.WithSameDraw(old, obj), gaps
	}
	return old, gaps
}

func (r *run) namesakeOf(ctx context.Context, in *groupScope, obj *object.Object, isUnchanged bool) (
	old *object.Object, gaps finding.Gaps,
) {
	var err error
	if r.base != nil {
		if old, err = r.inBase(ctx, in, obj, isUnchanged); err != nil && in.Current == nil {
			reason := "what its objects replace is not known, since the base cannot be read: " + err.Error()
			gaps.Incomplete = []finding.Gap{{Source: in.Name, Reason: reason}}
		}
	}
	if in.Current == nil || r.Render != nil || object.Field[string](obj.Content, "metadata", "name") == "" {
		return old, gaps
	}
	old, err = in.Current.Get(ctx, obj.Ref)
	source := in.Name + ": " + obj.Ref.APIVersion + " " + obj.Ref.Kind
	if errors.Is(err, scope.ErrForbidden) {
		gaps.Skipped = []finding.Gap{{Source: source, Reason: "what it replaces: the live object may not be read"}}
	} else if err != nil {
		gaps.Incomplete = []finding.Gap{{Source: source, Reason: "what it replaces is not known: " + err.Error()}}
	}
	return old, gaps
}

// removed yields the objects of the base that the input has nothing in place of. Call it once all have been checked.
// A group that could not be read whole may still have them.
func (r *run) removed() iter.Seq[*baseObject] {
	return func(yield func(*baseObject) bool) {
		for _, objects := range r.base.changed {
			for _, old := range objects {
				in := r.byName[old.group.Name]
				stays := old.isKept.Load() || source.IsNeverDeleted(old.Object)
				if !stays && (in == nil || r.input.MayHide(in.group, old.Object, r.Base) == nil) && !yield(old) {
					return
				}
			}
		}
	}
}

// DropKnown takes out of a run's findings and gaps those that its base has too.
func DropKnown(ctx context.Context, v *validator.Validator, o Options, to *finding.Collector) error {
	if found := to.Result(); len(found.Findings)+len(found.Skipped)+len(found.Incomplete) == 0 {
		return nil
	}
	base, inBase := o.Base, &finding.Collector{Ignore: to.Ignore, Accept: to.Accept}
	o.Base = nil
	// The base's CRDs stand at the same positions as the input's.
	v = &validator.Validator{IgnoreMissingSchemas: v.IgnoreMissingSchemas, CRDCatalog: v.CRDCatalog, Ignores: v.Ignores}
	err := Run(ctx, v, base, o, inBase)
	to.DropKnown(inBase.Result())
	return err
}
