package validator

import (
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Fleet is a Karmada fleet together with what its control plane and members serve.
// It is safe for concurrent use.
type Fleet struct {
	*karmada.Fleet
	ControlPlane Target

	views []view
	// focus holds the members whose deliveries are judged.
	focus karmada.MemberSet
	// propagated holds, for the kind of each CRD that is sent to any member, those members.
	propagated map[groupKind]karmada.MemberSet
	support    *memo[groupKind, support]
}

// A view is one set of schemas, with the members that are checked against it.
type view struct {
	Target
	members karmada.MemberSet
}

// A groupKind names a kind within a group, or within one version of a group.
type groupKind struct{ group, kind string }

// NewFleet gives each member of a fleet its targets, whose Cluster is not used. Members that
// share a *schemas.Set are judged together. One with no target is placed, but not judged.
func NewFleet(fleet *karmada.Fleet, controlPlane Target, targetsOf func(*karmada.Member) []Target) *Fleet {
	f := &Fleet{Fleet: fleet, ControlPlane: controlPlane, support: &memo[groupKind, support]{}}
	for _, member := range fleet.Members() {
		only := fleet.Where(func(other *karmada.Member) bool { return other == member })
		f.focus = f.focus.Or(only)
		for _, target := range targetsOf(member) {
			target.Cluster = ""
			if i := slices.IndexFunc(f.views, func(v view) bool { return v.Target == target }); i >= 0 {
				f.views[i].members = f.views[i].members.Or(only)
			} else {
				f.views = append(f.views, view{target, only})
			}
		}
	}
	return f
}

// With returns the fleet in which the policy is added, or replaces the one of the same name. It is cheap.
func (f *Fleet) With(policy *object.Object) *Fleet {
	changed := *f
	changed.Fleet = f.Fleet.With(policy)
	return &changed
}

// support says which members serve one version of one kind.
type support struct {
	// lacking holds the members that serve it on none of their targets.
	lacking karmada.MemberSet
	// serving holds, for each view, the members that serve it there.
	serving []karmada.MemberSet
}

func (f *Fleet) supportOf(ref object.Ref) support {
	return f.support.get(groupKind{ref.APIVersion, ref.Kind}, func() (s support) {
		var judged, anywhere karmada.MemberSet
		for _, v := range f.views {
			serving := f.Where(func(member *karmada.Member) bool { return v.members.Has(member) && f.serves(member, v.Target, ref) })
			s.serving, judged, anywhere = append(s.serving, serving), judged.Or(v.members), anywhere.Or(serving)
		}
		s.lacking = judged.Minus(anywhere)
		return s
	})
}

// serves gives the benefit of the doubt to a member of which nothing says whether it has a custom kind.
func (f *Fleet) serves(member *karmada.Member, target Target, ref object.Ref) bool {
	kind, err := target.Schemas.Lookup(ref.APIVersion, ref.Kind)
	listed, hasList := member.Lists(ref.APIVersion, ref.Kind)
	given, isPropagated := f.propagated[groupKind{ref.Group(), ref.Kind}]
	switch {
	case err != nil:
		return true // judging says that the schema cannot be read
	case target.Schemas.Live:
	case !schemas.IsBuiltInGroup(ref.Group()):
		return listed || given.Has(member) || !hasList && !isPropagated
	case hasList && target.Today == nil:
		return listed
	}
	return kind != nil && kind.Served()
}

// targets names the members, each once for every release that it is checked against.
func (f *Fleet) targets(members []*karmada.Member) (targets []finding.TargetRef) {
	for _, v := range f.views {
		for _, member := range members {
			if v.members.Has(member) && f.focus.Has(member) {
				targets = append(targets, finding.TargetRef{Cluster: member.Name, Version: v.Schemas.Release.String()})
			}
		}
	}
	return targets
}

// targetsOn names the members on one view.
func (f *Fleet) targetsOn(v view, members karmada.MemberSet) (targets []finding.TargetRef) {
	version := v.Schemas.Release.String()
	for member := range f.In(members.And(v.members)) {
		targets = append(targets, finding.TargetRef{Cluster: member.Name, Version: version})
	}
	return targets
}

// reportNote adds a note at its line: in its policy, or else in the template.
func (v *Validator) reportNote(f *Fleet, template *object.Object, note karmada.Note) {
	if note.Members != nil {
		if note.Targets = f.targets(note.Members); note.Targets == nil {
			return
		}
	}
	source := note.Policy
	if source == nil {
		source = template
	}
	// A step may also fail on a placeholder in the template, such as in an image that it must parse.
	if v.skipUnfilled(source, note.At, note) || note.Rule == finding.OverrideFailed && v.skipUnfilled(template, note.Path, note) {
		return
	}
	v.place(source, template, note)
}

func (v *Validator) place(source, template *object.Object, note karmada.Note) {
	subject := object.Document{"kind": note.Object.Kind}
	if template != nil {
		subject = template.Content
		note.Finding = finding.NewRedactor(template.Content).Redact(note.Finding)
		note.Object = template.Ref
	}
	v.to.ReportAt(source, note.At, explainLiteral(source, note.At, note.Finding, subject))
}

// A Tally gathers, while templates are checked, what [Validator.Conclude] reports.
// Its zero value is ready, and it is safe for concurrent use.
type Tally struct {
	survey karmada.Survey

	mu        sync.Mutex
	delivered map[*Fleet]map[karmada.MemberSet]int
}

func (t *Tally) count(f *Fleet, members karmada.MemberSet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.delivered == nil {
		t.delivered = map[*Fleet]map[karmada.MemberSet]int{}
	}
	if t.delivered[f] == nil {
		t.delivered[f] = map[karmada.MemberSet]int{}
	}
	t.delivered[f][members]++
}

// reaches reports whether the member of that name gets any template. Call it once all have been checked.
func (t *Tally) reaches(name string) bool {
	for f, counts := range t.delivered {
		named := f.Where(func(member *karmada.Member) bool { return member.Name == name })
		for members := range counts {
			if members.And(named) != karmada.NoMembers {
				return true
			}
		}
	}
	return false
}

// Conclude reports, once every template has been checked, how much each member gets,
// and what is amiss with the given policies: see [Validator.CheckPolicy].
func (v *Validator) Conclude(f *Fleet, policies []*karmada.Policy, tally *Tally) {
	for _, member := range f.Members() {
		objects := 0
		for members, count := range tally.delivered[f] {
			if members.Has(member) {
				objects += count
			}
		}
		for _, target := range f.targets([]*karmada.Member{member}) {
			v.to.Deliver(target, objects)
		}
	}
	for _, policy := range policies {
		v.CheckPolicy(f, policy, tally)
	}
}
