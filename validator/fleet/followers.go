package fleet

import (
	"context"
	"slices"
	"sync"

	"github.com/karmada-io/karmada/pkg/util/names"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Followers hold where a change has objects follow others by propagateDeps. The zero value is ready.
// Add is safe for concurrent use; ask once all parents have been added.
type Followers struct {
	// Required is after the change. Released is before it, and only for the parents that it places anew.
	Required, Released karmada.Requirements

	mu sync.Mutex
	// moved holds those parents, by the namespaces and names of their bindings.
	moved map[[2]string]bool
}

// Add notes a parent as it is to be. It returns why anything does not follow it.
func (f *Followers) Add(plane *ControlPlane, parent ResourceTemplate) Report {
	required, report := plane.Dependencies(parent)
	var released karmada.Requirements
	if was := parent.Was; was != nil {
		released, _ = was.Plane.Dependencies(was.ResourceTemplate)
		if was.Binding != nil && plane.LeavesAlone(parent.Template) {
			return report // its binding stays, and those of its dependencies
		}
		if was.Plane.Preserves(was.Template) || plane.LeavesAlone(parent.withLacking(plane)) {
			required.Add(released.In(plane.Fleet, was.Plane.Fleet))
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Required.Add(required)
	f.Released.Add(released)
	if f.moved == nil {
		f.moved = map[[2]string]bool{}
	}
	f.moved[bindingKey(parent.Ref())] = true
	return report
}

func bindingKey(ref object.Ref) [2]string {
	return [2]string{ref.Namespace, names.GenerateBindingName(ref.Kind, ref.Name)}
}

// On returns the members that an object is to follow others to. Its binding may be nil, and f too.
func (f *Followers) On(plane *ControlPlane, ref object.Ref, doc, binding object.Document) karmada.MemberSet {
	parents := object.Field[[]any](binding, requiredByPath.Keys()...)
	var required karmada.MemberSet
	if f != nil {
		required = f.Required.On(ref, doc)
		parents = slices.DeleteFunc(slices.Clone(parents), func(parent any) bool {
			return f.moved[[2]string{object.Field[string](parent, "namespace"), object.Field[string](parent, "name")}]
		})
	}
	if len(parents) == 0 {
		return required
	}
	return required.Or(plane.Bound(requiredByPath.Set(nil, parents)))
}

// Follow notes the affected templates that the change moves, and returns them with all that gains or loses a parent.
// The Followers must hold the parents that replace stored ones already.
func (c *PolicyChange) Follow(
	ctx context.Context, affected []*PackedTemplate,
) ([]*PackedTemplate, map[object.Ref]error) {
	for _, packed := range affected {
		if c.mayMove(packed) && !c.Followers.moved[bindingKey(packed.Ref)] &&
			(c.Before.MayHaveDependencies(packed.Ref) || c.After.MayHaveDependencies(packed.Ref)) {
			if _, after, err := c.Place(packed); err == nil { // Try tells of the error
				c.Followers.Add(c.After, after)
			}
		}
	}
	unknown := map[object.Ref]error{}
	c.following = map[object.Ref]bool{}
	for _, like := range slices.Concat(c.Followers.Required.Sought(), c.Followers.Released.Sought()) {
		if c.avoids(like) {
			continue
		}
		templates, err := c.Lister.Templates(ctx, like)
		if err != nil {
			unknown[like] = err
		}
		for _, packed := range templates {
			binding := c.Lister.Binding(packed.Ref)
			today := new(Followers).On(c.After, packed.Ref, nil, binding)
			if c.Followers.On(c.After, packed.Ref, packed.Outline, binding) != today {
				affected, c.following[packed.Ref] = append(affected, packed), true
			}
		}
	}
	return inOrder(affected), unknown
}

func inOrder(templates []*PackedTemplate) []*PackedTemplate {
	slices.SortFunc(templates, func(a, b *PackedTemplate) int { return a.Ref.Compare(b.Ref) })
	return slices.CompactFunc(templates, func(a, b *PackedTemplate) bool { return a.Ref == b.Ref })
}

// Locate is for [Holdings]: it finds a stored template, and places it as it is after the change.
func (c *PolicyChange) Locate(ctx context.Context, ref object.Ref) (karmada.MemberSet, bool) {
	return c.locate(ctx, ref, func(_, after ResourceTemplate) karmada.MemberSet { return c.After.Destinations(after) })
}

func (c *PolicyChange) holdingsBefore() *Holdings {
	return &Holdings{Deadline: c.Holdings.Deadline, sameMembers: c.Holdings,
		Locate: func(ctx context.Context, ref object.Ref) (karmada.MemberSet, bool) {
			return c.locate(ctx, ref, func(t, _ ResourceTemplate) karmada.MemberSet { return c.Before.Destinations(t) })
		}}
}

func (c *PolicyChange) locate(ctx context.Context, ref object.Ref,
	place func(before, after ResourceTemplate) karmada.MemberSet,
) (karmada.MemberSet, bool) {
	anywhere := c.After.Where(func(*karmada.Member) bool { return true })
	if c.avoids(ref) {
		return anywhere, false
	}
	templates, err := c.Lister.Templates(ctx, ref)
	if err != nil {
		return anywhere, false
	}
	if len(templates) == 0 {
		return karmada.NoMembers, false
	}
	before, after, err := c.Place(templates[0])
	return place(before, after), err == nil
}

// avoids holds for Secrets in a review: the webhook is not meant to watch them.
func (c *PolicyChange) avoids(ref object.Ref) bool {
	return c.After.IsBeingApplied && ref.Kind == "Secret"
}

// Destinations returns the members that have a template once it is applied.
func (p *ControlPlane) Destinations(t ResourceTemplate) karmada.MemberSet {
	template := t.withLacking(p)
	members := p.Placed(template)
	if t.Was != nil {
		old := t.Was.withLacking(t.Was.Plane)
		lost, _ := p.Deletion(template, t.Was.Plane.Fleet, old)
		members = members.Or(p.Counterparts(t.Was.Plane.Fleet, t.Was.Plane.Placed(old)).Minus(lost))
	}
	return members
}
