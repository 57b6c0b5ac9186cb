package karmada

import (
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
	patch := Patch{Operator: Replace, Path: s.pointer}
	if s.Patch != nil {
		patch = *s.Patch
	}
	if patch.Operator == Remove {
		patch.Value = nil
	}
	return Probe{Patch: patch, Step: s, PathAt: s.pathAt, Members: s.target.members}, s.pathAt != nil
}

// Probes returns what can be checked of the policy when its templates are not at hand.
func (p *Policy) Probes() (probes []Probe) {
	for i, step := range p.steps {
		probe, hasPath := step.Probe()
		if !hasPath {
			continue
		}
		for _, later := range p.steps[i+1:] {
			if probe.mayBeUndoneBy(later) {
				probe.Members = probe.Members.Minus(later.target.members)
			}
		}
		if probe.Members != NoMembers {
			probes = append(probes, probe)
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
