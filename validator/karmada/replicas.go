package karmada

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
	"github.com/fleetvet/fleetvet/validator/object"
)

var schedulingPath = placementPath.Child("replicaScheduling")

// A share is the part of a workload that each of some members gets.
type share struct {
	members MemberSet
	counts
}

// counts, when revised, replace the template's own.
type counts struct {
	revised               bool
	replicas, completions int64
}

// revise returns the template with a share's counts, or false if Karmada fails to make that.
func (f *Fleet) revise(placed *placement, c counts) (object.Document, bool) {
	if !c.revised {
		return placed.doc, true
	}
	doc, failure := f.interpreters.WithReplicas(placed.doc, c.replicas)
	if written, isSet := fields(doc, "spec")["completions"].(int64); isSet && text(doc, "kind") == "Job" &&
		written != c.completions {
		doc = specPath.Child("completions").Set(doc, c.completions)
	}
	return doc, placed.interpretedBy(failure, interpreter.ReviseReplica)
}

// measure finds the number of replicas that Karmada schedules, and whether it schedules any by number.
// It reports false if Karmada fails to.
func (f *Fleet) measure(placed *placement) bool {
	total, makesDemands, failure := f.interpreters.Replicas(placed.doc)
	placed.total, placed.isMeasured = total, failure == nil
	placed.isWorkload = total > 0 || makesDemands && f.release.has(withholdsEmptyWorkloads)
	return placed.interpretedBy(failure, interpreter.GetReplicas)
}

// warnIfUndivided is for a template whose replicas are to be divided, though no interpreter can read or set them.
func (f *Fleet) warnIfUndivided(placed *placement) {
	ref, members := object.RefOf(placed.doc), placed.members()
	total, what := placed.total, "set"
	switch {
	case !placed.isMeasured, members == NoMembers, members.Len() == 1 && members.And(f.standIns) == NoMembers:
		return
	case !f.interpreters.Answers(ref, interpreter.GetReplicas):
		total, what = object.Field[int64](placed.doc, "spec", "replicas"), "read"
	case f.interpreters.Answers(ref, interpreter.ReviseReplica), total == 1: // such as a Pod, which goes to one member
		return
	}
	if total <= 0 {
		return
	}
	found := finding.UndividedReplicas.At(nil,
		"the replicas are not divided: Karmada has no interpreter to %s those of a %s, so each member gets all %d",
		what, ref.Kind, total).
		WithHint("add a ResourceInterpreterCustomization for %s %s, with replicaResource and replicaRevision",
			ref.APIVersion, ref.Kind)
	note := Note{Finding: found, Members: slices.Collect(f.In(members))}
	if placed.policy != nil {
		note.Policy, note.At = placed.policy.Object, schedulingPath
	}
	placed.notes = append(placed.notes, note)
}

// divide shares the template's replicas among the chosen members.
func (f *Fleet) divide(placed *placement, chosen MemberSet) []share {
	p, doc, total := placed.policy.propagation, placed.doc, placed.total
	switch {
	case !placed.isWorkload:
		return []share{{members: chosen}}
	case total <= 0:
		placed.refuse(placementPath, "Karmada sends a workload only where it has replicas, and it has none")
		return nil
	case !p.divides():
		completions := object.Field[int64](doc, "spec", "completions")
		return []share{{chosen, counts{f.release.has(revisesDuplicated), total, completions}}}
	case p.byCapacity():
		placed.doubt(schedulingPath, "the replicas are divided by the members' free capacity")
		return []share{{members: chosen}}
	case f.inferred && !p.namesEveryMember(chosen):
		placed.doubt(schedulingPath, "how the replicas are divided depends on the Clusters, which are not in the input")
		return []share{{members: chosen}}
	case len(placed.doubts) > 0:
		return []share{{members: chosen}}
	}

	weights, known := make([]int64, len(f.members)), chosen.Minus(f.standIns)
	for i, entry := range p.weights {
		for member := range f.In(entry.members.And(known)) {
			weights[member.Index] = max(weights[member.Index], p.weightPreference().StaticWeightList[i].Weight)
		}
	}
	if slices.Max(weights) == 0 {
		for member := range f.In(known) {
			weights[member.Index] = 1
		}
	}
	replicas, tied := f.apportion(total, weights)
	if tied != NoMembers {
		how := ", by the template's UID"
		if !f.release.has(dividesByWebster) {
			how = ", at random"
		}
		placed.doubt(schedulingPath, "the last replicas go to one or another of "+listed(f.names(tied))+how)
		placed.doubts[len(placed.doubts)-1].Members = slices.Collect(f.In(tied))
	}
	certain := f.Where(func(m *Member) bool { return replicas[m.Index] > 0 }).Minus(tied)
	return append(f.sharesOf(certain, replicas, true, doc), share{members: tied.Or(chosen.And(f.standIns))})
}

// namesEveryMember reports whether the policy picks and weighs members by name alone.
// A list of weights names them as well as an affinity does, since a member with no weight gets nothing.
func (p *propagation) namesEveryMember(chosen MemberSet) bool {
	only := p.terms[0][0]
	isOpen := func(a *boundAffinity) bool { return len(a.ClusterNames) == 0 }
	weighsAny := slices.ContainsFunc(p.weights, func(a *boundAffinity) bool { return a.members.And(chosen) != NoMembers })
	return len(p.terms) == 1 && (!isOpen(only) || weighsAny && !slices.ContainsFunc(p.weights, isOpen)) &&
		!only.selectsByProperty() && !slices.ContainsFunc(p.weights, (*boundAffinity).selectsByProperty)
}

// sharesOf groups the members that get the same counts. A divided Job's completions follow its replicas.
func (f *Fleet) sharesOf(members MemberSet, replicas []int64, divided bool, doc object.Document) (shares []share) {
	total := object.Field[int64](doc, "spec", "completions")
	completions := slices.Repeat([]int64{total}, len(replicas))
	if divided && total > 0 {
		completions, _ = f.apportion(total, replicas)
	}
	for member := range f.In(members) {
		own := counts{divided || f.release.has(revisesDuplicated), replicas[member.Index], completions[member.Index]}
		if !slices.ContainsFunc(shares, func(s share) bool { return s.counts == own }) {
			shares = append(shares, share{counts: own, members: members.And(f.Where(func(m *Member) bool {
				return replicas[m.Index] == own.replicas && completions[m.Index] == own.completions
			}))})
		}
	}
	return shares
}
