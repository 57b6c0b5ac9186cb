package validator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// templatesAtOnce is how many templates are checked before a review looks whether it has seen enough.
const templatesAtOnce = 64

// A policyReview tries one version of a policy in place of another.
type policyReview struct {
	*Review
	stock         Stock
	before, after *Plane
	// was is nil for a new policy.
	was, now *karmada.Policy
	tally    Tally

	// selected holds, in order, the templates that either version bears on.
	selected []*Packed
	// unknown holds the kinds whose templates are not known, and tried those on which the policy has run.
	unknown, tried map[groupKind]bool
	// required holds what a propagation policy takes along with its templates.
	required requirements
}

// ReviewPolicy says what a policy does to the stored templates in place of old, which is nil if there is none.
// Of what is amiss with or without the change, it tells only what this policy is to blame for.
func (p *Plane) ReviewPolicy(ctx context.Context, policy, old *object.Object, stock Stock) (*Review, error) {
	r := &policyReview{
		Review: p.newReview(), stock: stock, after: p.With(policy),
		unknown: map[groupKind]bool{}, tried: map[groupKind]bool{}, required: requirements{},
	}
	if r.now = r.after.whole.Policy(policy); r.now == nil || r.now.Object != policy {
		return nil, errors.New("the policy has a field of the wrong type")
	}
	// The plane may be a moment behind, and so hold another version than old.
	if r.before = p.Without(policy); old != nil {
		r.before = p.With(old)
		r.was = r.before.whole.Policy(old)
	}
	r.findTemplates(ctx)
	for done := 0; done < len(r.selected); done += templatesAtOnce {
		if r.Stopped = r.Blocks(); r.Stopped {
			break
		}
		if err := r.tryAll(ctx, r.selected[done:min(done+templatesAtOnce, len(r.selected))]); err != nil {
			return nil, err
		}
	}
	if !r.Stopped {
		r.conclude(ctx)
	}
	r.findAlone()
	if err := r.listQuotes(); err != nil {
		return nil, err
	}
	return r.Review, r.after.reviewDependencies(ctx, r.Review, r.required, stock)
}

func (r *policyReview) findTemplates(ctx context.Context) {
	for _, policy := range []*karmada.Policy{r.now, r.was} {
		if policy == nil {
			continue
		}
		relabelled := r.after.whole.Relabels(policy)
		for _, like := range r.soughtBy(policy) {
			templates, err := r.stock.Templates(ctx, like)
			if err != nil && policy == r.now {
				r.unknown[groupKind{like.APIVersion, like.Kind}] = true
				r.add(Remark{Unchecked: fmt.Sprintf("the stored %s objects, since %v%s", like.Kind, err, r.instead())})
			}
			for _, template := range templates {
				if relabelled || policy.Select(template.outline) {
					r.selected = append(r.selected, template)
				}
			}
		}
	}
	slices.SortFunc(r.selected, func(a, b *Packed) int { return a.Ref.Compare(b.Ref) })
	r.selected = slices.CompactFunc(r.selected, func(a, b *Packed) bool { return a.Ref == b.Ref })
}

func (r *policyReview) isOverride() bool { return karmada.IsOverridePolicy(r.now.Object.Ref) }

func (r *policyReview) instead() string {
	if r.isOverride() && len(r.now.Selectors) > 0 {
		return "; the policy is checked against the schema alone"
	}
	return ""
}

// soughtBy returns what to ask the stock for. An override with no selectors runs on all that is propagated.
func (r *policyReview) soughtBy(policy *karmada.Policy) (sought []object.Ref) {
	for _, selector := range policy.Selectors {
		if policy.Reaches(selector) {
			sought = append(sought, selector.Wanted())
		}
	}
	if len(policy.Selectors) == 0 && r.isOverride() {
		namespace := policy.Namespace()
		sought = append(r.stock.Bound(), r.after.selected(func(other *karmada.Policy) bool {
			return !karmada.IsOverridePolicy(other.Object.Ref) && (namespace == "" || cmp.Or(other.Namespace(), namespace) == namespace)
		})...)
		if namespace == "" {
			sought = append(sought, object.Ref{APIVersion: "v1", Kind: "Namespace"})
		}
		for i := range sought {
			sought[i].Namespace = namespace
		}
	}
	slices.SortFunc(sought, object.Ref.Compare)
	return slices.Compact(sought)
}

// A trial is what the change does to one template.
type trial struct {
	remarks []Remark
	// ran says that the policy had its turn on some delivery.
	ran      bool
	required requirements
}

// tryAll adds the remarks in the order of the templates, so that a dry run gets the same answer.
func (r *policyReview) tryAll(ctx context.Context, templates []*Packed) error {
	trials := make([]trial, len(templates))
	var next atomic.Int64
	var workers errgroup.Group
	for range min(runtime.GOMAXPROCS(0), len(templates)) {
		workers.Go(func() (err error) {
			defer Recover(&err)
			for i := next.Add(1) - 1; int(i) < len(templates) && err == nil; i = next.Add(1) - 1 {
				if err = ctx.Err(); err == nil {
					trials[i], err = r.try(templates[i])
				}
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	for i, each := range trials {
		r.required.add(each.required)
		if r.add(each.remarks...); each.ran {
			r.tried[groupKind{templates[i].Ref.APIVersion, templates[i].Ref.Kind}] = true
		}
	}
	return nil
}

// Recover turns a panic into an error that tells where it was, but none of its values. Defer it.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a panic of type %T\n%s", cause, debug.Stack())
	}
}

// versions returns a template as it is placed before and after the change.
func (r *policyReview) versions(packed *Packed) (before, after Template, err error) {
	t, err := packed.unpack()
	binding := r.stock.Binding(packed.Ref)
	if before = r.before.placed(t, binding); r.isOverride() {
		return before, before, err
	}
	return before, r.after.predicted(t, binding), err
}

func (r *policyReview) try(packed *Packed) (result trial, err error) {
	before, after, err := r.versions(packed)
	if err != nil {
		return result, err
	}
	found, deliveries := r.after.check(after, &r.tally)
	isSelected, isHidden := r.now.Select(packed.outline), false
	for _, delivery := range deliveries {
		failure := delivery.Failure
		if failure == nil || failure.Policy == r.now.Object {
			result.ran = isSelected
		} else {
			isHidden = isSelected && r.isOverride()
		}
	}
	if !r.isOverride() {
		result.required = r.after.requiredBy(after)
	}
	result.remarks = gapsOf(found, packed.Ref)
	// Only a change that leaves something to say needs the template checked without it.
	if slices.ContainsFunc(found.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error || f.Severity == finding.Warning && !blames(f, r.now)
	}) {
		known, _ := r.before.check(before, nil)
		for _, remark := range r.news(found.Findings, known.Findings, r.was != nil && r.was.Select(packed.outline)) {
			if remark.Rule != finding.NotPlaced || isSelected {
				result.remarks = append(result.remarks, remark)
			}
		}
	} else {
		result.remarks = append(result.remarks, r.news(found.Findings, nil, false)...)
	}
	if isHidden && !slices.ContainsFunc(result.remarks, Remark.Blocks) {
		result.remarks = append(result.remarks, Remark{Finding: finding.Finding{Object: packed.Ref}, Unchecked: hiddenByFailure})
	}
	for i := range result.remarks {
		result.remarks[i].Quotes = []object.Ref{packed.Ref}
	}
	return result, nil
}

const hiddenByFailure = "another policy fails on it, which hides what this one does"

// conclude adds what is amiss with the policy itself. Where it ran on no template of a kind, the schema is its judge.
func (r *policyReview) conclude(ctx context.Context) {
	var untried []object.Ref
	for _, selector := range r.now.Selectors {
		like := selector.Wanted()
		if r.tally.survey.Matched(selector) {
			if !r.tried[groupKind{like.APIVersion, like.Kind}] {
				untried = append(untried, like)
			}
			continue
		}
		if like.Name = ""; !r.now.Reaches(selector) {
			continue
		}
		others, _ := r.stock.Templates(ctx, like) // findTemplates has told of an error
		for _, other := range others {
			r.tally.survey.Mention(other.Ref)
		}
	}
	if r.isOverride() && len(r.now.Selectors) == 0 && len(r.tried) == 0 && len(r.now.Probes()) > 0 {
		r.add(Remark{Unchecked: "its paths: it selects every kind, and no template is propagated to try them on"})
	}
	var known []finding.Finding
	if r.was != nil {
		known = r.before.probe(r.was, r.soughtBy(r.was)).Findings
	}
	own := r.after.gather(func(v *Validator) { v.CheckPolicy(r.after.whole, r.now, &r.tally) })
	for _, remark := range ownNews(own.Findings, known) {
		if _, isTemplate := r.find(remark.Object); isTemplate {
			remark.Quotes = []object.Ref{remark.Object}
		}
		remark.HintNamesMembers = remark.Rule == finding.UnmatchedMember
		if selector := r.selectorOf(remark.Finding); selector != nil {
			if r.unknown[groupKind{selector.APIVersion, selector.Kind}] {
				continue
			}
			remark.Quotes = []object.Ref{{APIVersion: selector.APIVersion, Kind: selector.Kind, Namespace: r.now.Namespace()}}
		}
		r.add(remark)
	}
	probed := r.after.probe(r.now, untried)
	r.add(ownNews(probed.Findings, known)...)
	r.add(slices.Concat(gapsOf(own, object.Ref{}), gapsOf(probed, object.Ref{}))...)
}

// probe holds a policy against the members' schemas for some kinds.
func (p *Plane) probe(policy *karmada.Policy, kinds []object.Ref) finding.Result {
	return p.gather(func(v *Validator) {
		for _, like := range slices.CompactFunc(kinds, func(a, b object.Ref) bool { return a.APIVersion == b.APIVersion && a.Kind == b.Kind }) {
			f := p.fleetFor(like)
			for _, note := range v.checkProbes(f, policy, like) {
				v.reportNote(f, nil, note)
			}
		}
	})
}

// selectorOf returns the selector that a finding says matches no stored template, or nil.
func (r *policyReview) selectorOf(found finding.Finding) *karmada.Selector {
	for _, selector := range r.now.Selectors {
		if found.Rule == finding.UnmatchedSelector && found.Path.Within(selector.At) && found.Message == "the selector matches no "+selector.Kind {
			return selector
		}
	}
	return nil
}

func (r *policyReview) find(ref object.Ref) (int, bool) {
	return slices.BinarySearchFunc(r.selected, ref, func(p *Packed, ref object.Ref) int { return p.Ref.Compare(ref) })
}

// listQuotes completes the quotes of each remark that is about a stored template.
func (r *policyReview) listQuotes() error {
	for i := range r.Remarks {
		remark := &r.Remarks[i]
		at, isTemplate := r.find(remark.Object)
		if !isTemplate || remark.Quotes == nil || remark.Unchecked == hiddenByFailure {
			continue
		}
		_, t, err := r.versions(r.selected[at])
		if err != nil {
			return err
		}
		if remark.Quotes = append(remark.Quotes, r.after.policiesBehind(*remark, t, r.now)...); remark.Rule == finding.NotPlaced {
			remark.Quotes = append(remark.Quotes, Clusters)
		}
	}
	return nil
}
