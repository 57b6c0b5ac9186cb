package validator

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// requirements holds, for each object that follows some templates by propagateDeps, the members that it follows them to.
type requirements map[object.Ref]karmada.MemberSet

func (r requirements) add(others requirements) {
	for ref, members := range others {
		r[ref] = r[ref].Or(members)
	}
}

// requiredBy returns those dependencies of a template on which an override may run.
func (p *Plane) requiredBy(parent Template) requirements {
	if !p.whole.MayHaveDependencies(parent.Ref()) {
		return nil
	}
	parent.Lacking = p.fleetFor(parent.Ref()).supportOf(parent.Ref()).lacking
	dependencies, members := p.whole.Dependencies(parent.Template)
	required := requirements{}
	for _, ref := range dependencies {
		if p.whole.MayOverride(ref) {
			required[ref] = members
		}
	}
	return required
}

// reviewDependencies adds what the members that do not have a dependency yet would make of it.
func (p *Plane) reviewDependencies(ctx context.Context, review *Review, required requirements, stock Stock) error {
	for _, ref := range slices.SortedFunc(maps.Keys(required), object.Ref.Compare) {
		if err := ctx.Err(); err != nil {
			return err
		}
		members := required[ref].Minus(p.whole.Bound(stock.Binding(ref)))
		if members == karmada.NoMembers {
			continue
		}
		stored, err := stock.Templates(ctx, ref)
		if err != nil {
			review.add(Remark{Unchecked: fmt.Sprintf("the %s objects that propagateDeps takes along, since %v", ref.Kind, err)})
		}
		for _, packed := range stored {
			t, err := packed.unpack()
			if err != nil {
				return err
			}
			t.Binding, t.RequiredOn = object.Document{}, members
			result, _ := p.check(t, nil)
			remarks := gapsOf(result, ref)
			for _, found := range result.Findings {
				remarks = append(remarks, Remark{Finding: found})
			}
			for _, remark := range remarks {
				remark.Quotes = append(p.policiesBehind(remark, t, nil), ref)
				review.add(remark)
			}
		}
	}
	return nil
}
