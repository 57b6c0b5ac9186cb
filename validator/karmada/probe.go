package karmada

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Probe is what a step asks of any object that it is given, and so can be held against a schema.
type Probe struct {
	// Patch has the path that must be possible, and the value that must fit there if it is not nil.
	Patch
	Step *OverrideStep
	// PathAt is where the policy gives the path.
	PathAt object.Path
	// Members are those on which no later step of the policy may undo this one.
	Members MemberSet
}

// Probe returns what the step asks of an object. It reports false for a step that has no path.
func (s *OverrideStep) Probe() (Probe, bool) {
	switch o := s.overrider.(type) {
	case plaintextOverrider:
		if o.Operator == Remove {
			o.Value = nil
		}
		return Probe{Patch: o.Patch, Step: s, PathAt: s.At.Child("path")}, true
	case fieldOverrider:
		return Probe{Patch: Patch{Operator: Replace, Path: o.FieldPath}, Step: s, PathAt: s.At.Child("fieldPath")}, true
	case imageOverrider:
		if o.Predicate != nil {
			return Probe{Patch: Patch{Operator: Replace, Path: o.Predicate.Path}, Step: s,
				PathAt: s.At.Child("predicate", "path")}, true
		}
	}
	return Probe{}, false
}

// Probes returns what can be checked of the policy when its templates are not at hand.
func (p *Policy) Probes() (probes []Probe) {
	for i, r := range p.rules {
		for j, step := range r.steps {
			probe, hasPath := step.Probe()
			if !hasPath {
				continue
			}
			if slices.ContainsFunc(r.steps[j+1:], probe.mayBeUndoneBy) {
				continue
			}
			probe.Members = r.target.members
			for _, later := range p.rules[i+1:] {
				if slices.ContainsFunc(later.steps, probe.mayBeUndoneBy) {
					probe.Members = probe.Members.Minus(later.target.members)
				}
			}
			if probe.Members != NoMembers {
				probes = append(probes, probe)
			}
		}
	}
	return probes
}

func (p Probe) mayBeUndoneBy(later *OverrideStep) bool {
	if later.Patch == nil || p.Value == nil {
		return false
	}
	own, other := p.Path+"/", later.Patch.Path+"/"
	appends := later.Patch.Operator == Add && strings.HasSuffix(other, "/-/")
	return strings.HasPrefix(own, other) && !appends ||
		len(other) > len(own) && strings.HasPrefix(other, own) && later.Patch.Operator != Add
}
