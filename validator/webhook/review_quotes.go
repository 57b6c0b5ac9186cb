package webhook

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// policiesBehind returns the stored policies, but own, that a remark about a template may tell of: the one
// to blame, and the others that run on the template, unless the remark is the same without them.
func policiesBehind(ctx context.Context, plane *fleet.ControlPlane, item remark, t fleet.ResourceTemplate,
	own *karmada.Policy,
) (quoted []object.Ref) {
	var others []object.Ref
	deliveries, _ := plane.Deliver(t.Template, karmada.Options{})
	for _, policy := range policiesRun(deliveries) {
		switch {
		case policy == own:
		case fleet.Blames(item.Finding, policy):
			quoted = append(quoted, policy.Object.Ref)
		default:
			others = append(others, policy.Object.Ref)
			plane, t = plane.Without(policy.Object), t.NeverOverriddenBy(policy.Object)
		}
	}
	if len(others) == 0 {
		return quoted
	}
	var tally fleet.Tally
	report, _ := plane.CheckTemplate(ctx, t, &tally)
	if own != nil {
		for _, note := range tally.Notes(own) {
			report.Findings = append(report.Findings, note.Finding)
		}
	}
	if slices.ContainsFunc(report.Findings, func(found finding.Finding) bool {
		return item.repeats(remark{Finding: found})
	}) {
		return quoted
	}
	return append(quoted, others...)
}

// policiesRun returns the policies that change any of the deliveries, or fail on one.
func policiesRun(deliveries []karmada.Delivery) (policies []*karmada.Policy) {
	add := func(step *karmada.OverrideStep) {
		if step != nil && !slices.Contains(policies, step.Policy) {
			policies = append(policies, step.Policy)
		}
	}
	for _, delivery := range deliveries {
		for revision := delivery.Last; revision != nil; revision = revision.Previous {
			add(revision.Step)
		}
		for _, note := range delivery.Notes {
			add(note.Step)
		}
		if delivery.Failure != nil {
			add(delivery.Failure.Step)
		}
	}
	return policies
}

// catalogValidator has seen nothing of the control plane.
var catalogValidator validator.Validator

// findAlone gives each remark the finding that says as much from the policy and the catalog alone, if there is one.
func (r *review) findAlone(ctx context.Context, policy *object.Object) {
	if len(r.remarks) == 0 {
		return
	}
	catalog := []scope.Target{{Schemas: schemas.Catalog(schemas.Newest)}}
	bare := fleet.New(&catalogValidator, karmada.New(karmada.Newest, []*object.Object{policy}, nil), catalog[0],
		func(*karmada.Member) []scope.Target { return catalog })
	alone := finding.Merge(bare.CheckPolicy(ctx, bare.Policy(policy), &fleet.Tally{}).Findings)
	for i, item := range r.remarks {
		if at := slices.IndexFunc(alone, item.isForeseenBy); at >= 0 {
			found := alone[at]
			found.Object, found.Targets = object.Ref{}, nil
			r.remarks[i].alone = &found
		}
	}
}

// isForeseenBy goes by the step, since a path that cannot exist fails in another way on a real template.
func (r remark) isForeseenBy(found finding.Finding) bool {
	if r.Override == nil || found.Override == nil {
		return r.IsLike(found) && slices.Equal(r.Path, found.Path)
	}
	return r.Severity == found.Severity && r.Object.Kind == found.Object.Kind &&
		r.Override.Policy() == found.Override.Policy() && slices.Equal(r.Override.Path, found.Override.Path) &&
		(r.Rule != found.Rule || r.Path.Pattern() == found.Path.Pattern())
}
