// Package karmada predicts what Karmada sends to each member cluster. It takes Clusters,
// policies and stored templates as plain data, and does no I/O but to run Lua scripts in a child process.
//
// Build a [Fleet] once, then pass each template to [Fleet.Deliver], from any number of goroutines.
// A [Coverage] gathers what can be said only once every template has passed.
package karmada

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	clusterAPI = "cluster.karmada.io/v1alpha1"
	policyAPI  = "policy.karmada.io/v1alpha1"
	configAPI  = "config.karmada.io/v1alpha1"

	defaultNamespace = "default"
)

// IsCluster reports whether the object describes a member.
func IsCluster(ref object.Ref) bool { return ref.APIVersion == clusterAPI && ref.Kind == "Cluster" }

// IsPolicy reports whether the object is one of the four kinds of policy.
func IsPolicy(ref object.Ref) bool { return IsOverridePolicy(ref) || isPropagationPolicy(ref) }

// IsOverridePolicy reports whether the object is an OverridePolicy or a ClusterOverridePolicy.
func IsOverridePolicy(ref object.Ref) bool {
	return ref.APIVersion == policyAPI && (ref.Kind == "OverridePolicy" || ref.Kind == "ClusterOverridePolicy")
}

func isPropagationPolicy(ref object.Ref) bool {
	return ref.APIVersion == policyAPI && (ref.Kind == "PropagationPolicy" || ref.Kind == "ClusterPropagationPolicy")
}

// IsFleetConfig reports whether the object is among those that a fleet is built from.
func IsFleetConfig(ref object.Ref) bool {
	return IsCluster(ref) || IsPolicy(ref) || interpreter.Configures(ref)
}

// A Fleet is a set of members with the policies that serve them. It is immutable.
type Fleet struct {
	release Release
	members []*Member
	all     MemberSet
	// inferred is set when no Cluster is known, and the members come from the policies.
	inferred bool
	standIns MemberSet

	policies     map[object.Ref]*Policy
	interpreters *interpreter.Registry
	// placed is set when the input says where templates go, even if by a policy that is refused.
	placed       bool
	dependencies bool

	propagation, overrides index
}

// New builds the fleet that the objects describe, and ignores those that do not shape one. Of two
// objects with the same name the later counts. The refused policies, which the control plane
// would not store, have no effect, except that a refused propagation policy places nothing.
func New(release Release, objects, refused []*object.Object) *Fleet {
	f := &Fleet{release: release, policies: map[object.Ref]*Policy{}}
	f.placed = slices.ContainsFunc(refused, func(policy *object.Object) bool { return isPropagationPolicy(policy.Ref) })
	members := map[string]*Member{}
	var configs []*object.Object
	for _, obj := range objects {
		switch {
		case IsCluster(obj.Ref):
			members[obj.Ref.Name] = newMember(obj)
		case interpreter.Configures(obj.Ref):
			configs = append(configs, obj)
		case IsPolicy(obj.Ref):
			if policy, err := parsePolicy(obj); err == nil {
				f.policies[policy.ref] = policy
			}
		}
	}
	f.interpreters = interpreter.New(configs, release.interpreterOptions())
	if f.inferred = len(members) == 0; f.inferred {
		members = inferMembers(f.Policies())
	}
	f.setMembers(members)
	return f
}

func (f *Fleet) setMembers(members map[string]*Member) {
	f.members = slices.SortedFunc(maps.Values(members), func(a, b *Member) int { return cmp.Compare(a.Name, b.Name) })
	for i, member := range f.members {
		member.Index = i
	}
	f.all = f.Where(func(*Member) bool { return true })
	f.standIns = f.Where(func(member *Member) bool { return member.standIn })
	for _, policy := range f.policies {
		policy.bind(f)
	}
	f.index()
}

// With returns the fleet in which the policy is added, or replaces the one of the same name.
// The members stay the same, and so sets and the other policies carry over.
func (f *Fleet) With(obj *object.Object) *Fleet {
	policy, err := parsePolicy(obj)
	if err != nil {
		return f
	}
	changed := *f
	changed.policies = maps.Clone(f.policies)
	changed.policies[policy.ref] = policy
	policy.bind(&changed)
	if policy.propagation == nil {
		changed.overrides = f.overrides.replacing(f.policies[policy.ref], policy)
	} else {
		changed.index()
	}
	return &changed
}

func (f *Fleet) index() {
	f.propagation, f.overrides, f.dependencies = index{}, make(index, len(f.policies)), false
	for _, policy := range f.policies {
		if policy.propagation == nil {
			f.overrides.add(policy)
			continue
		}
		f.propagation.add(policy)
		f.placed = true
		f.dependencies = f.dependencies || policy.propagation.PropagateDeps
	}
}

// Members returns the members by name, each at its Index. The slice must not be modified.
func (f *Fleet) Members() []*Member { return f.members }

// Policies returns the policies in effect, in a fixed order.
func (f *Fleet) Policies() []*Policy {
	return slices.SortedFunc(maps.Values(f.policies), func(a, b *Policy) int { return a.ref.Compare(b.ref) })
}

// Policy returns the policy in effect that has the object's name, or nil.
func (f *Fleet) Policy(obj *object.Object) *Policy { return f.policies[policyRef(obj)] }

// A Note is a finding together with the line to edit and the members that it holds for.
type Note struct {
	finding.Finding
	// Policy is the object to edit, or nil for the template. At is the field there.
	Policy *object.Object
	At     object.Path
	// Step is the one that Override names, if any.
	Step    *OverrideStep
	Members []*Member
	// IsUnchecked says that this is no finding: its Message tells why the deliveries cannot be predicted.
	IsUnchecked bool
	// AwaitsMore says that an object which is yet to be applied may well do away with the finding.
	AwaitsMore bool
	// IfHinted is what would be sent if the step were edited as the hint says, where the members may refuse that.
	IfHinted object.Document
}

// listed words up to a handful of names: "a, b and c".
func listed(names []string) string {
	const most = 6
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), finding.Count(len(names)-most+1, "other"))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// didYouMean adds the hint that word is a typo for one of the candidates, if it looks like one.
func didYouMean(found finding.Finding, word string, candidates []string) finding.Finding {
	if closest := finding.Closest(word, candidates); closest != "" {
		return found.WithHint("did you mean %s?", finding.Quote(closest))
	}
	return found
}

func items(root any, keys ...string) []any { return object.Field[[]any](root, keys...) }

func text(root any, keys ...string) string { return object.Field[string](root, keys...) }

func fields(root any, keys ...string) object.Document {
	return object.Field[object.Document](root, keys...)
}

func texts(root any, keys ...string) (result []string) {
	for _, item := range items(root, keys...) {
		result = append(result, text(item))
	}
	return result
}
