package webhook

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// requirements holds, for each object that follows some templates by propagateDeps, the members that it
// follows them to.
type requirements map[object.Ref]karmada.MemberSet

// requiredBy returns those dependencies of a template on which an override may run.
func requiredBy(plane *fleet.ControlPlane, parent fleet.ResourceTemplate) requirements {
	if !plane.MayHaveDependencies(parent.Ref()) {
		return nil
	}
	dependencies, members := plane.Dependencies(parent)
	required := requirements{}
	for _, ref := range dependencies {
		if plane.MayOverride(ref) {
			required[ref] = members
		}
	}
	return required
}

// addDependencies adds what the members that do not have a dependency yet would make of it.
func (r *review) addDependencies(ctx context.Context, plane *fleet.ControlPlane, lister fleet.TemplateLister,
	required requirements,
) error {
	for _, ref := range slices.SortedFunc(maps.Keys(required), object.Ref.Compare) {
		members := required[ref].Minus(plane.Bound(lister.Binding(ref)))
		if members == karmada.NoMembers || ctx.Err() != nil {
			continue
		}
		stored, err := lister.Templates(ctx, ref)
		if err != nil {
			r.add(remark{unchecked: fmt.Sprintf("the %s objects that propagateDeps takes along, since %v", ref.Kind, err)})
		}
		for _, packed := range stored {
			t, err := packed.Unpack()
			if err != nil {
				return err
			}
			t.Binding, t.RequiredOn = object.Document{}, members
			report, _ := plane.CheckTemplate(ctx, t, nil)
			for _, said := range remarksOf(report, ref) {
				said.quotes = append(policiesBehind(ctx, plane, said, t, nil), ref)
				r.add(said)
			}
		}
	}
	return ctx.Err()
}
