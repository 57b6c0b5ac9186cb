package validator

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// mostRemarks bounds a review's remarks of each severity. No reply has room for more.
const mostRemarks = 30

// Clusters stands, among the objects that a remark quotes, for the list of members.
var Clusters = object.Ref{APIVersion: clusterGroup + "/v1alpha1", Kind: "Cluster"}

// BindingsOf stands for the bindings among which that of a template is.
func BindingsOf(template object.Ref) object.Ref {
	bindings := object.Ref{APIVersion: "work.karmada.io/v1alpha2", Kind: "ResourceBinding", Namespace: template.Namespace}
	if template.Namespace == "" {
		bindings.Kind = "ClusterResourceBinding"
	}
	return bindings
}

// A Review is what there is to say about one change to a control plane.
type Review struct {
	Remarks []Remark
	// Omitted counts the findings that there was no room for.
	Omitted int
	// Stopped says that some templates were not looked at, since others had shown errors.
	Stopped bool
}

// A Remark is an error, a warning, or something that was not checked.
type Remark struct {
	// Finding has only an Object, if any, where Unchecked is set.
	finding.Finding
	Unchecked string
	// Others counts the further templates of which just the same holds.
	Others int
	// Old marks an error that the change does not bring.
	Old bool
	// Quotes holds the stored objects that the remark may tell of. One with no name stands for all of its
	// kind in its namespace. Members are named by Targets, and by the hint if HintNamesMembers is set.
	Quotes           []object.Ref
	HintNamesMembers bool
	// Alone, if set, says as much from nothing but the policy under review and the catalog.
	Alone *finding.Finding
}

// Blocks reports whether the remark is an error that the change brings.
func (r Remark) Blocks() bool { return r.Severity == finding.Error && !r.Old }

// Blocks reports whether the change brings an error.
func (r *Review) Blocks() bool { return slices.ContainsFunc(r.Remarks, Remark.Blocks) }

// add folds remarks that differ only in their objects and members into the first.
func (r *Review) add(remarks ...Remark) {
	for _, remark := range remarks {
		if remark.Severity == finding.Info {
			continue
		}
		peers, same := 0, -1
		for i, other := range r.Remarks {
			if other.Blocks() == remark.Blocks() && other.Severity == remark.Severity {
				if peers++; other.repeats(remark) {
					same = i
				}
			}
		}
		switch {
		case same >= 0 && r.Remarks[same].Object != remark.Object:
			r.Remarks[same].Others++
		case same >= 0:
		case peers < mostRemarks:
			r.Remarks = append(r.Remarks, remark)
		default:
			r.Omitted++
		}
	}
}

func (r Remark) repeats(other Remark) bool {
	if r.Rule == nil || other.Rule == nil {
		return r.Unchecked == other.Unchecked
	}
	r.Object = other.Object
	return r.Message == other.Message && finding.Compare(r.Finding, other.Finding) == 0
}

// gapsOf returns what a result could not check, as remarks about an object.
func gapsOf(result finding.Result, about object.Ref) (remarks []Remark) {
	for _, gap := range slices.Concat(result.Incomplete, result.Skipped) {
		text := strings.TrimPrefix(gap.Source+": "+gap.Reason, about.String()+": ")
		remarks = append(remarks, Remark{Finding: finding.Finding{Object: about}, Unchecked: text})
	}
	return remarks
}

func (p *Plane) newReview() *Review {
	review := &Review{}
	if p.Unjudged > 0 {
		review.add(Remark{Unchecked: "the deliveries to the members for whose release there are no schemas"})
	}
	return review
}

// ReviewTemplate says what members would make of a template that is about to be stored, and of what it takes along.
func (p *Plane) ReviewTemplate(ctx context.Context, obj *object.Object, stock Stock) (*Review, error) {
	t := storedTemplate(obj)
	set := p.whole.ControlPlane.Schemas
	if preferred := set.Preferred(obj.Ref.Group(), obj.Ref.Kind); preferred != nil && preferred.APIVersion != obj.Ref.APIVersion {
		var isStored bool
		p.gather(func(v *Validator) {
			c := &fleetCheck{Validator: v, controlPlane: p.whole.ControlPlane}
			t, isStored = c.store(obj, v.judge.Verdicts(obj.Content, Written, set)[0])
		})
		if !isStored {
			return &Review{Remarks: []Remark{{Unchecked: "its deliveries, since Karmada sends it as " + preferred.APIVersion}}}, nil
		}
	}
	// The change may be to the very labels that got it its binding.
	if binding := stock.Binding(obj.Ref); p.whole.Claims(t.Template) {
		t = p.placed(t, binding)
	} else {
		t = p.predicted(t, binding)
	}
	result, deliveries := p.check(t, nil)
	if len(deliveries) == 0 && len(result.Findings) == 0 {
		return &Review{}, nil
	}
	review := p.newReview()
	review.add(gapsOf(result, obj.Ref)...)
	for _, found := range result.Findings {
		if found.Rule != finding.NotPlaced { // what it waits for may be next in its folder
			review.add(Remark{Finding: found})
		}
	}
	for i := range review.Remarks {
		review.Remarks[i].Quotes = p.policiesBehind(review.Remarks[i], t, nil)
	}
	return review, p.reviewDependencies(ctx, review, p.requiredBy(t), stock)
}

// policiesBehind returns the stored policies, but own, that a remark about a template may tell of: the one
// to blame, and the others that run on the template, unless the remark is the same without them.
func (p *Plane) policiesBehind(remark Remark, t Template, own *karmada.Policy) (quoted []object.Ref) {
	var others []*object.Object
	alone := p
	deliveries, _ := p.whole.Deliver(t.Template, karmada.Options{})
	for _, policy := range policiesRun(deliveries) {
		switch {
		case policy == own:
		case blames(remark.Finding, policy):
			quoted = append(quoted, policy.Object.Ref)
		default:
			others, alone = append(others, policy.Object), alone.Without(policy.Object)
		}
	}
	if len(others) == 0 {
		return quoted
	}
	var tally Tally
	result, _ := alone.check(t, &tally)
	if own != nil {
		for _, note := range tally.survey.Notes(own) {
			result.Findings = append(result.Findings, note.Finding)
		}
	}
	if !slices.ContainsFunc(result.Findings, func(found finding.Finding) bool { return remark.repeats(Remark{Finding: found}) }) {
		for _, other := range others {
			quoted = append(quoted, other.Ref)
		}
	}
	return quoted
}

// policiesRun returns the policies that change any of the deliveries, or fail on one.
func policiesRun(deliveries []karmada.Delivery) (policies []*karmada.Policy) {
	add := func(step *karmada.Step) {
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

func blames(found finding.Finding, policy *karmada.Policy) bool {
	ref, step := policy.Object.Ref, found.Override
	return step != nil && step.Kind == ref.Kind && step.Namespace == ref.Namespace && step.Name == ref.Name
}
