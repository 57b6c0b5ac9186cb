package webhook

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// requiredBy returns the dependencies of a template, and why any will not follow it.
func requiredBy(plane *fleet.ControlPlane, parent fleet.ResourceTemplate) (karmada.Requirements, []remark) {
	if !plane.MayHaveDependencies(parent.Ref()) {
		return karmada.Requirements{}, nil
	}
	required, report := plane.Dependencies(parent)
	return required, remarksOf(report, parent.Ref())
}

// addReleased warns of the dependencies that members lose with the affected templates, or with the change's Followers.
func (r *review) addReleased(ctx context.Context, change *fleet.PolicyChange, affected []*fleet.PackedTemplate) {
	all, _ := change.Follow(ctx, slices.Clone(affected)) // addDependencies tells of a kind that matters and is unknown
	for _, packed := range all {
		if find(affected, packed.Ref) != nil {
			continue
		}
		if _, after, err := change.Place(packed); err == nil {
			for _, item := range remarksOf(change.After.Deletions(after), packed.Ref) {
				item.quotes = []object.Ref{packed.Ref}
				r.add(item)
			}
		}
	}
}

// addDependencies adds what the members that do not have a dependency yet would make of it, if an override
// may run on it.
func (r *review) addDependencies(ctx context.Context, plane *fleet.ControlPlane, lister fleet.TemplateLister,
	required karmada.Requirements,
) error {
	for _, like := range required.Sought() {
		missingOn := func(ref object.Ref, outline object.Document) karmada.MemberSet {
			if !plane.MayOverride(ref) {
				return karmada.NoMembers
			}
			return required.On(ref, outline).Minus(plane.Bound(lister.Binding(ref)))
		}
		if like.Name != "" && missingOn(like, nil) == karmada.NoMembers || !plane.MayOverride(like) || ctx.Err() != nil {
			continue
		}
		stored, err := lister.Templates(ctx, like)
		if err != nil {
			r.add(remark{unchecked: fmt.Sprintf("the %s objects that propagateDeps takes along, since %v", like.Kind, err)})
		}
		for _, packed := range stored {
			ref, members := packed.Ref, missingOn(packed.Ref, packed.Outline)
			if members == karmada.NoMembers {
				continue
			}
			t, err := packed.Unpack()
			if err != nil {
				return err
			}
			t.Binding, t.RequiredOn = object.Document{}, members
			report, _ := plane.CheckTemplate(ctx, t, nil)
			for _, item := range remarksOf(report, ref) {
				item.quotes = append(policiesBehind(ctx, plane, item, t, nil), ref)
				r.add(item)
			}
		}
	}
	return ctx.Err()
}
