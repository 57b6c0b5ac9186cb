package karmada

import (
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// NewPair builds a fleet before and after a change. Where neither has Clusters, both get the members that either names.
func NewPair(release Release, was, now, refused []*object.Object) (before, after *Fleet) {
	before, after = New(release, was, nil), New(release, now, refused)
	if before.inferred && after.inferred {
		members := inferMembers(slices.Concat(after.Policies(), before.Policies()))
		before.setMembers(members)
		after.setMembers(members)
	}
	return before, after
}

// Counterparts returns the members that have the names of some of another fleet's.
func (f *Fleet) Counterparts(other *Fleet, members MemberSet) MemberSet {
	if slices.EqualFunc(f.members, other.members, func(a, b *Member) bool { return a.Name == b.Name }) {
		return members
	}
	same, _ := f.listedIn(other.asClusters(members))
	return same
}

// Succeeding returns a template with what Karmada remembers of its older self, which this fleet has placed:
// the policy that claims it, and the members that have it.
func (f *Fleet) Succeeding(old, t Template) Template {
	placed := f.place(old, old.content(), nil)
	if placed.policy == nil {
		return t
	}
	t.Outdated = specPath.Child("clusters").Set(nil, f.asClusters(placed.members().Minus(old.RequiredOn)))
	t.Stored = claimed(t.Stored, placed.policy.ref)
	return t
}

// LeavesAlone reports whether a template's binding stays as it is: no policy claims it, or its scheduling is held up.
func (f *Fleet) LeavesAlone(t Template) bool { return f.place(t, t.content(), nil).isLeftAlone() }

func (p *placement) isLeftAlone() bool { return p.policy == nil || p.isHeldUp }

// Preserves reports whether members keep the template, and what follows it, when Karmada withdraws it.
func (f *Fleet) Preserves(t Template) bool {
	policy := f.claimant(t.Ref(), t.content(), nil)
	return policy != nil && policy.spec.PreserveResourcesOnDeletion
}

// Deletion returns the members that t is deleted from as it replaces old, which before has placed, and the warning.
func (f *Fleet) Deletion(t Template, before *Fleet, old Template) (MemberSet, []Note) {
	was, now := before.place(old, old.content(), nil), f.place(t, t.content(), nil)
	lost := f.Counterparts(before, was.members()).Minus(now.members())
	wasScheduled := was.policy != nil || len(items(old.Binding, "spec", "clusters")) > 0
	if lost == NoMembers || !before.placed && old.Binding == nil || wasScheduled && now.isLeftAlone() ||
		isNamespace(t.Ref()) && was.policy == nil || before.Preserves(old) {
		return NoMembers, nil
	}
	note := Note{Members: slices.Collect(f.In(lost))}
	message, hint := "the change deletes it from the members that it is no longer placed on",
		"keep them in the placement or, to leave it running there, first set preserveResourcesOnDeletion: true"
	switch {
	case now.policy == nil:
		message, hint = "the change deletes it from the members on which nothing needs it any more",
			"give it a propagation policy of its own, if they are to keep it"
	case now.isWorkload && now.total <= 0:
		message, hint = "the change deletes it from its members: Karmada sends a workload only where it has replicas",
			"keep a replica, or set replicas to 0 with an override"
	case now.members() == NoMembers:
		message = "the change deletes it from every member, since it leaves none to place it on"
	}
	isPolicyChanged := now.policy != nil && (was.policy == nil || !reflect.DeepEqual(was.policy.spec, now.policy.spec))
	if isPolicyChanged {
		if note.Policy, note.At = now.policy.Object, placementPath; now.policy.spec.ActivationPreference == "Lazy" {
			message += ", once the template next changes"
		}
	}
	if len(was.doubts) > 0 {
		message += ", if the scheduler has picked them"
	}
	note.Finding = finding.DeletedFromMember.At(nil, "%s", message).WithHint("%s", hint)
	note.Object = t.Ref()
	return lost, []Note{note}
}

// Withdrawal returns the members that lose a template which is deleted from the control plane, and the warning.
// What only follows others goes with them, and gets none.
func (f *Fleet) Withdrawal(old Template) (MemberSet, []Note) {
	was := f.place(old, old.content(), nil)
	if was.members() == NoMembers || !f.placed && old.Binding == nil || f.Preserves(old) {
		return NoMembers, nil
	}
	if was.policy == nil && !isNamespace(old.Ref()) {
		return was.members(), nil
	}
	found := finding.DeletedFromMember.At(nil,
		"the change removes the template, and pruning that deletes it from its members").
		WithHint("keep it or, to leave it running there, first set preserveResourcesOnDeletion: true")
	found.Object = old.Ref()
	return was.members(), []Note{{Finding: found, Members: slices.Collect(f.In(was.members()))}}
}

// Overwrites reports whether a delivery of the template takes over an object that the member has of its own.
func (f *Fleet) Overwrites(t Template, sent object.Document) bool {
	if chosen := text(sent, "metadata", "annotations", "work.karmada.io/conflict-resolution"); chosen == "overwrite" ||
		chosen == "abort" {
		return chosen == "overwrite"
	}
	const overwrite = "Overwrite"
	ref := t.Ref()
	if policy := f.claimant(ref, t.content(), nil); policy != nil {
		return policy.spec.ConflictResolution == overwrite
	}
	for _, p := range f.policies { // a dependency has the resolution of what it follows
		if p.spec.PropagateDeps && p.spec.ConflictResolution == overwrite && (p.ref.Namespace == "" ||
			p.ref.Namespace == ref.Namespace) {
			return true
		}
	}
	return false
}

// IsManaged reports whether a member's object is one that Karmada has put there, or taken over.
func IsManaged(held object.Document) bool {
	return text(held, "metadata", "labels", "karmada.io/managed") == "true"
}
