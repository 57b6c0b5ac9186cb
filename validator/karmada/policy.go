package karmada

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	specPath      = object.NewPath("spec")
	placementPath = specPath.Child("placement")
)

// A Policy is a propagation or override policy, ready to run.
type Policy struct {
	Object *object.Object
	// Selectors is empty for an override policy that applies to every kind.
	Selectors []*Selector

	// ref has the namespace that the policy ends up in, which is empty for a cluster-wide one.
	ref  object.Ref
	spec policySpec
	// affinities are all that the policy holds, wherever they are.
	affinities []*boundAffinity
	rules      []*rule
	// steps are those of all rules, in order.
	steps       []*OverrideStep
	propagation *propagation
	parts       int
}

// A part names a selector, rule or step, the same in every fleet that is built from its policy.
type part struct {
	policy *object.Object
	number int
}

type rule struct {
	part
	at     object.Path
	target *boundAffinity
	steps  []*OverrideStep
}

// policyRef names the policy as the control plane will. With no namespace of its own, a policy
// is taken to be applied to the one that its selectors name, since Karmada admits it to no other.
func policyRef(obj *object.Object) object.Ref {
	ref := obj.Ref
	if strings.HasPrefix(ref.Kind, "Cluster") {
		ref.Namespace = ""
		return ref
	}
	for _, selector := range items(obj.Content, "spec", "resourceSelectors") {
		ref.Namespace = cmp.Or(ref.Namespace, text(selector, "namespace"))
	}
	ref.Namespace = cmp.Or(ref.Namespace, defaultNamespace)
	return ref
}

// parsePolicy fails on a field of the wrong type, which the policy's schema reports better.
func parsePolicy(obj *object.Object) (*Policy, error) {
	p := &Policy{Object: obj, ref: policyRef(obj)}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields(obj.Content, "spec"), &p.spec); err != nil {
		return nil, err
	}
	for i, written := range p.spec.ResourceSelectors {
		p.Selectors = append(p.Selectors, p.newSelector(written, specPath.Child("resourceSelectors").Item(i)))
	}
	if isPropagationPolicy(obj.Ref) {
		p.propagation = p.newPropagation()
		return p, nil
	}
	for i, written := range p.spec.OverrideRules {
		p.addRule(written, specPath.Child("overrideRules").Item(i))
	}
	if len(p.rules) == 0 {
		p.addRule(ruleSpec{p.spec.TargetCluster, p.spec.Overriders}, specPath)
	}
	return p, nil
}

func (p *Policy) newPart() part {
	p.parts++
	return part{p.Object, p.parts}
}

func (p *Policy) addRule(written ruleSpec, at object.Path) {
	r := &rule{part: p.newPart(), at: at, target: p.addAffinity(written.TargetCluster, at.Child("targetCluster"))}
	r.steps = p.newSteps(written.Overriders, at.Child("overriders"), r.target)
	p.rules, p.steps = append(p.rules, r), append(p.steps, r.steps...)
}

// bind works out, once, which members each part of the policy is about.
func (p *Policy) bind(f *Fleet) {
	for _, a := range p.affinities {
		a.needsEveryZone = !f.release.has(matchesAnyZone)
		a.members = f.Where(a.matches)
	}
	if p.propagation != nil {
		p.propagation.bind(f)
	}
}

// Select reports whether the policy selects the stored template.
func (p *Policy) Select(stored object.Document) bool {
	ref := object.RefOf(stored)
	if p.ref.Namespace != "" && p.ref.Namespace != ref.Namespace {
		return false
	}
	return len(p.Selectors) == 0 ||
		slices.ContainsFunc(p.Selectors, func(s *Selector) bool { return s.matches(ref, stored) })
}

// Reaches reports whether one of the policy's selectors keeps to where the policy acts. Karmada refuses one that does
// not.
func (p *Policy) Reaches(s *Selector) bool {
	return p.ref.Namespace == "" || s.Namespace == p.ref.Namespace
}

// Namespace returns the namespace that the policy acts in; empty for a cluster-wide one.
func (p *Policy) Namespace() string { return p.ref.Namespace }

func (p *Policy) note(found finding.Finding) Note {
	found.Object = p.Object.Ref
	return Note{Finding: found, Policy: p.Object, At: found.Path}
}

// PolicyNotes returns what is wrong with a policy of the fleet, whatever the templates are.
func (f *Fleet) PolicyNotes(p *Policy) (notes []Note) {
	var found []finding.Finding
	for _, a := range p.affinities {
		found = append(found, f.affinityNotes(a)...)
	}
	for _, s := range p.Selectors {
		if s.Name != "" && s.LabelSelector != nil {
			found = append(found,
				finding.UnmatchedSelector.At(s.At.Child("labelSelector"), "Karmada ignores a labelSelector beside a name").
					WithHint("keep one of the two"))
		}
		if !p.Reaches(s) && !f.release.has(checksSelectorNamespace) {
			found = append(found, finding.UnmatchedSelector.At(s.At.Child("namespace"),
				"the selector can match nothing: a policy in %s acts only there", finding.Quote(p.ref.Namespace)).
				WithHint("move the policy to %s, or make it a Cluster%s", finding.Quote(s.Namespace), p.ref.Kind))
		}
	}
	if len(p.spec.Placement.SpreadConstraints) > 0 && p.spec.byStaticWeight() {
		found = append(found, finding.IgnoredSpread.At(placementPath.Child("spreadConstraints"),
			"Karmada ignores minGroups and maxGroups where it divides replicas by static or equal weights").
			WithHint("pick the members with clusterAffinity and remove spreadConstraints, or divide by dynamicWeight"))
	}
	topLevel := specPath.Child("overriders")
	switch {
	case len(p.spec.OverrideRules) > 0 && len(p.spec.Overriders.Field) > 0:
		found = append(found, finding.IdleOverride.At(topLevel, "Karmada ignores spec.overriders beside overrideRules").
			WithHint("move the fieldOverrider into a rule"))
	case len(p.spec.OverrideRules) == 0 && len(p.steps) > 0:
		found = append(found, finding.TopLevelOverriders.At(topLevel,
			"spec.overriders and spec.targetCluster are deprecated, and escape some of Karmada's checks").
			WithHint("move them into an item of spec.overrideRules"))
	}
	for _, each := range found {
		notes = append(notes, p.note(each))
	}
	return notes
}
