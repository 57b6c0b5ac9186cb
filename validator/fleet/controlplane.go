// Package fleet validates what Karmada delivers to each member, blames the override behind a finding,
// and tells what a change of policies does to the members.
package fleet

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A ControlPlane is a Karmada fleet together with what its API server and its members serve.
// It is immutable, and safe for concurrent use.
type ControlPlane struct {
	*karmada.Fleet
	// Target is the control plane's own API server.
	Target scope.Target
	// IsBeingApplied says that objects arrive one by one, in any order. What may be for lack of a later one is not told.
	IsBeingApplied bool
	// MapsResources are those that the webhook's mutating path is registered for.
	MapsResources []string
	// ListsDifferences has reports tell what each member gains, changes and loses, in place of what it would say.
	ListsDifferences bool

	validator *validator.Validator
	// targets holds each member's by its index. A member with none is placed, but not validated.
	targets [][]scope.Target
	// focus holds the members whose deliveries are validated.
	focus karmada.MemberSet
	// propagated holds, for the kind of each CRD that is sent to any member, those members.
	propagated map[schema.GroupKind]karmada.MemberSet
	// running holds, by name, the members that answer through the cluster proxy, and liveRules what they admit.
	running   map[string]*runningMember
	liveRules *Rulebook
	support   *memo.Map[schema.GroupVersionKind, support]
}

// A Report is what there is to say of some templates or policies. Its findings are at their lines.
type Report struct {
	Findings []finding.Finding
	finding.Gaps
	Differences []Difference
}

// Add takes in another report.
func (r *Report) Add(other Report) {
	r.Findings, r.Gaps = append(r.Findings, other.Findings...), r.Join(other.Gaps)
	r.Differences = append(r.Differences, other.Differences...)
}

// AddTo adds the findings and gaps to what a run has found.
func (r Report) AddTo(to *finding.Collector) {
	to.Add(r.Findings...)
	to.AddGaps(r.Gaps)
}

func (r *Report) skip(source, reason string) {
	r.Gaps = r.Join(finding.Gaps{Skipped: []finding.Gap{{Source: source, Reason: reason}}})
}

func (r *Report) incomplete(source, reason string) {
	r.Gaps = r.Join(finding.Gaps{Incomplete: []finding.Gap{{Source: source, Reason: reason}}})
}

// New returns a control plane whose members have the given targets, whose Cluster is not used.
func New(v *validator.Validator, fleet *karmada.Fleet, own scope.Target,
	targetsOf func(*karmada.Member) []scope.Target,
) *ControlPlane {
	p := &ControlPlane{Fleet: fleet, Target: own, validator: v, support: &memo.Map[schema.GroupVersionKind, support]{}}
	p.focus = fleet.Where(func(*karmada.Member) bool { return true })
	p.liveRules = p.Rulebook(nil)
	for _, member := range fleet.Members() {
		p.targets = append(p.targets, targetsOf(member))
	}
	return p
}

// With returns the control plane in which the policy is added, or replaces the one of the same name. It is cheap.
func (p *ControlPlane) With(policy *object.Object) *ControlPlane {
	changed := *p
	changed.Fleet = p.Fleet.With(policy)
	return &changed
}

// Without returns the control plane in which the policy of that name has no effect. It is cheap.
func (p *ControlPlane) Without(policy *object.Object) *ControlPlane {
	changed := *p
	changed.Fleet = p.Fleet.Without(policy)
	return &changed
}

// FocusedOn returns the control plane that tells only of the member of that name.
func (p *ControlPlane) FocusedOn(name string) *ControlPlane {
	changed := *p
	changed.focus = p.named(name)
	return &changed
}

// InFocus reports whether the control plane tells of any of the members.
func (p *ControlPlane) InFocus(members karmada.MemberSet) bool {
	return members.And(p.focus) != karmada.NoMembers
}

func (p *ControlPlane) named(name string) karmada.MemberSet {
	return p.Where(func(member *karmada.Member) bool { return member.Name == name })
}

// Unvalidated counts the members for whose release there are no schemas.
func (p *ControlPlane) Unvalidated() int {
	return p.Where(func(member *karmada.Member) bool { return len(p.targets[member.Index]) == 0 }).Len()
}

// support says which members serve one version of one kind.
type support struct {
	views []view
	// lacking holds the members that serve it on none of their targets.
	lacking karmada.MemberSet
}

// A view is the members that have the same schema of a kind on the same release, and so are validated together.
type view struct {
	scope.Target
	members, serving karmada.MemberSet
}

func (p *ControlPlane) supportOf(ref object.Ref) support {
	type schemaKey struct {
		release schemas.Release
		kind    *schemas.Kind
		// lacking is the set itself if it has no such kind.
		lacking *schemas.Set
	}
	keyOf := func(set *schemas.Set) schemaKey {
		if set == nil {
			return schemaKey{}
		}
		if kind, _ := set.Lookup(ref.APIVersion, ref.Kind); kind != nil {
			return schemaKey{release: set.Release, kind: kind}
		}
		return schemaKey{lacking: set}
	}
	return p.support.Get(ref.GroupVersionKind(), func() (s support) {
		var validated, serving karmada.MemberSet
		indexes := map[[2]schemaKey]int{}
		for _, member := range p.Members() {
			only := p.Where(func(other *karmada.Member) bool { return other == member })
			for _, target := range p.targets[member.Index] {
				key := [2]schemaKey{keyOf(target.Schemas), keyOf(target.Today)}
				if _, isKnown := indexes[key]; !isKnown {
					indexes[key], s.views = len(s.views), append(s.views, view{Target: target})
				}
				v := &s.views[indexes[key]]
				if v.members, validated = v.members.Or(only), validated.Or(only); p.serves(member, target, ref) {
					v.serving, serving = v.serving.Or(only), serving.Or(only)
				}
			}
		}
		s.lacking = validated.Minus(serving)
		return s
	})
}

// serves gives the benefit of the doubt to a member of which nothing says whether it has a custom kind.
func (p *ControlPlane) serves(member *karmada.Member, target scope.Target, ref object.Ref) bool {
	kind, err := target.Schemas.Lookup(ref.APIVersion, ref.Kind)
	listed, hasList := member.Lists(ref.APIVersion, ref.Kind)
	given, isPropagated := p.propagated[ref.GroupKind()]
	switch {
	case err != nil:
		return true // validation says that the schema cannot be read
	case target.Schemas.Live:
	case !schemas.IsBuiltInGroup(ref.Group()):
		return listed || given.Has(member) || !hasList && !isPropagated
	case hasList && target.Today == nil:
		return listed
	}
	return kind != nil && kind.Served()
}

// targetsOf names the members in focus, each once for every release that it is checked against.
func (p *ControlPlane) targetsOf(members ...*karmada.Member) (refs []finding.TargetRef) {
	for _, member := range members {
		for _, target := range p.targets[member.Index] {
			if target.Cluster = member.Name; p.focus.Has(member) {
				refs = append(refs, target.Ref())
			}
		}
	}
	return refs
}

// targetsOn names the members on one view.
func (p *ControlPlane) targetsOn(v view, members karmada.MemberSet) (refs []finding.TargetRef) {
	version := v.Schemas.Release.String()
	for member := range p.In(members.And(v.members)) {
		refs = append(refs, finding.TargetRef{Cluster: member.Name, Version: version})
	}
	return refs
}
