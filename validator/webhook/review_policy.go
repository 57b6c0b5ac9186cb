package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// templatesAtOnce is how many templates are checked before a review looks whether it has seen enough.
const templatesAtOnce = 64

// A policyReview tries one version of a policy in place of another.
type policyReview struct {
	*review
	fleet.PolicyChange
	fleet.Replacement
	isOverride bool
	// unknown holds the kinds whose templates are not known, and tried those on which the policy has run.
	unknown, tried map[schema.GroupVersionKind]bool
	// required holds what a propagation policy takes along with its templates.
	required karmada.Requirements
}

// reviewPolicy says what a policy does to the stored templates in place of old, which is nil if there is none.
// Of what is wrong with or without the change, it tells only what this policy is to blame for.
func reviewPolicy(
	ctx context.Context, plane *fleet.ControlPlane, lister fleet.TemplateLister, policy, old *object.Object,
) (*review, error) {
	r := &policyReview{
		review: newReview(plane), isOverride: karmada.IsOverridePolicy(policy.Ref),
		PolicyChange: fleet.PolicyChange{Before: plane.Without(policy), After: plane.With(policy), Lister: lister,
			Tally: &fleet.Tally{}},
		unknown: map[schema.GroupVersionKind]bool{}, tried: map[schema.GroupVersionKind]bool{},
	}
	if r.Now = r.After.Policy(policy); r.Now == nil || r.Now.Object != policy {
		return nil, errors.New("the policy has a field of the wrong type")
	}
	if old != nil {
		r.Before = plane.With(old) // the plane may be a moment behind, and so hold another version
		r.Was = r.Before.Policy(old)
	}
	r.Policies, r.Holdings = []fleet.Replacement{r.Replacement}, holdingsFor(ctx, &r.PolicyChange)

	affected, unknown := r.Affected(ctx)
	for _, like := range slices.SortedFunc(maps.Keys(unknown), object.Ref.Compare) {
		text := fmt.Sprintf("the stored %s objects, since %v", like.Kind, unknown[like])
		if r.unknown[like.GroupVersionKind()] = true; r.isOverride && len(r.Now.Selectors) > 0 {
			text += "; the policy is checked against the schema alone"
		}
		r.add(remark{unchecked: text})
	}
	for some := range slices.Chunk(affected, templatesAtOnce) {
		if r.stopped = r.blocks(); r.stopped {
			break
		}
		if err := r.tryAll(ctx, some); err != nil {
			return nil, err
		}
	}
	for _, item := range remarksOf(r.Tally.Conclude(ctx), object.Ref{}) {
		item.quotes = []object.Ref{item.Object}
		r.add(item)
	}
	if !r.stopped {
		r.conclude(ctx, affected)
	}
	r.findAlone(ctx, policy)
	if err := r.listQuotes(ctx, affected); err != nil {
		return nil, err
	}
	if !r.isOverride {
		r.Followers = &fleet.Followers{}
		r.addReleased(ctx, &r.PolicyChange, affected)
	}
	return r.review, r.addDependencies(ctx, r.After, lister, r.required)
}

// tryAll adds the remarks in the order of the templates, so that a dry run gets the same answer.
func (r *policyReview) tryAll(ctx context.Context, templates []*fleet.PackedTemplate) error {
	effects, errs := make([]fleet.Effect, len(templates)), make([]error, len(templates))
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(templates), func(i int) {
		defer recoverAsError(&errs[i])
		effects[i], errs[i] = r.Try(ctx, templates[i])
	})
	if err := cmp.Or(append(errs, ctx.Err())...); err != nil {
		return err
	}
	for i, effect := range effects {
		r.addEffect(templates[i], effect)
	}
	return nil
}

func (r *policyReview) addEffect(template *fleet.PackedTemplate, effect fleet.Effect) {
	isSelected := r.Now.Select(template.Outline)
	if isSelected && slices.ContainsFunc(effect.Deliveries, func(delivery karmada.Delivery) bool {
		return delivery.Failure == nil || delivery.Failure.Policy == r.Now.Object
	}) {
		r.tried[template.Ref.GroupVersionKind()] = true
	}
	remarks := remarksOf(fleet.Report{Findings: r.Tally.Fold(effect.New), Gaps: effect.Gaps}, template.Ref)
	if !r.isOverride {
		required, lost := requiredBy(r.After, effect.Template)
		r.required.Add(required)
		remarks = append(remarks, lost...)
	}
	for _, found := range effect.Old {
		remarks = append(remarks, remark{Finding: found, isOld: true})
	}
	if effect.HiddenBy != nil && isSelected && r.isOverride {
		remarks = append(remarks, remark{Finding: finding.Finding{Object: template.Ref}, isBehindFailure: true,
			unchecked: "another policy fails on it, which hides what this one does"})
	}
	for _, item := range remarks {
		if item.quotes = []object.Ref{template.Ref}; item.Rule != finding.NotPlaced || isSelected {
			r.add(item)
		}
	}
}

// conclude adds what is wrong with the policy itself. Where it ran on no template of a kind, the schema is all
// there is.
func (r *policyReview) conclude(ctx context.Context, affected []*fleet.PackedTemplate) {
	r.MentionNearMisses(ctx)
	var before fleet.Report
	if r.Was != nil {
		for _, like := range slices.CompactFunc(r.Sought(r.Was), isSameAPI) {
			before.Add(r.Before.Probe(ctx, r.Was, like))
		}
	}
	own := r.After.CheckPolicy(ctx, r.Now, r.Tally)
	for _, selector := range r.Now.Selectors {
		if api := selector.Wanted().GroupVersionKind(); r.Tally.Matched(selector) && !r.tried[api] {
			r.tried[api] = true
			own.Add(r.After.Probe(ctx, r.Now, selector.Wanted()))
		}
	}
	after := finding.Merge(own.Findings)
	for i, newOn := range finding.Since(finding.Merge(before.Findings), after).NewOn {
		item := remark{Finding: after[i], isOld: after[i].IsError() && len(newOn) == 0}
		if item.blocks() {
			item.Finding = item.On(newOn)
		}
		if find(affected, item.Object) != nil {
			item.quotes = []object.Ref{item.Object}
		}
		if selector := r.unmatchedIn(item.Finding); selector != nil {
			if r.unknown[selector.Wanted().GroupVersionKind()] {
				continue
			}
			item.quotes = []object.Ref{{APIVersion: selector.APIVersion, Kind: selector.Kind, Namespace: r.Now.Namespace()}}
		}
		r.add(item)
	}
	r.add(remarksOf(fleet.Report{Gaps: own.Gaps}, object.Ref{})...)
}

func isSameAPI(a, b object.Ref) bool { return a.GroupVersionKind() == b.GroupVersionKind() }

// unmatchedIn returns the selector that a finding says matches no stored template, or nil.
// One that could never match is said so of a target, or of its labelSelector.
func (r *policyReview) unmatchedIn(found finding.Finding) *karmada.Selector {
	for _, selector := range r.Now.Selectors {
		if found.Rule == finding.UnmatchedSelector && found.Targets == nil &&
			found.Path.Within(selector.At) && !found.Path.Within(selector.At.Child("labelSelector")) {
			return selector
		}
	}
	return nil
}

func find(templates []*fleet.PackedTemplate, ref object.Ref) *fleet.PackedTemplate {
	compare := func(template *fleet.PackedTemplate, ref object.Ref) int { return template.Ref.Compare(ref) }
	if i, isFound := slices.BinarySearchFunc(templates, ref, compare); isFound {
		return templates[i]
	}
	return nil
}

// listQuotes completes the quotes of each remark that is about a stored template.
func (r *policyReview) listQuotes(ctx context.Context, affected []*fleet.PackedTemplate) error {
	for i := range r.remarks {
		item := &r.remarks[i]
		template := find(affected, item.Object)
		if template == nil || item.quotes == nil || item.isBehindFailure {
			continue
		}
		_, t, err := r.Place(template)
		if err != nil {
			return err
		}
		item.quotes = append(item.quotes, policiesBehind(ctx, r.After, *item, t, r.Now)...)
		if item.Rule == finding.NotPlaced {
			item.quotes = append(item.quotes, fleet.Clusters)
		}
	}
	return nil
}
