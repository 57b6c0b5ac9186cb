package validator

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An underlay is the live control plane that files are laid over.
type underlay struct {
	*storedFleet
	// before is the fleet as it is stored.
	before *Fleet
	// replaced has, as a scopedKey, each template that the files hold.
	replaced sync.Map
}

type scopedKey struct {
	overlay string
	templateKey
}

// readUnderlay returns nil unless the targets are those of a control plane with members.
// only is as for reachMembers.
func (v *Validator) readUnderlay(ctx context.Context, targets []Target, only string) (*underlay, error) {
	live := targets[0].live
	if live == nil || !live.isControlPlane() {
		return nil, nil
	}
	stored := v.readFleet(ctx, live, nil)
	if stored == nil || len(stored.clusters) == 0 {
		return nil, nil
	}
	if err := v.reachMembers(ctx, stored, only); err != nil {
		return nil, err
	}
	plane, err := v.controlPlane(ctx, targets)
	if err != nil {
		return nil, err
	}
	return &underlay{storedFleet: stored, before: stored.fleet(plane)}, nil
}

// under returns the stored Clusters and policies followed by the files', which so replace them.
func (u *underlay) under(written []*object.Object) []*object.Object {
	if u == nil {
		return written
	}
	return slices.Concat(u.clusters, u.policies, written)
}

// kinds returns the control plane's custom kinds, which stand in for those of a member that only the files have.
func (u *underlay) kinds() []schemas.Provider {
	if u == nil {
		return nil
	}
	return []schemas.Provider{u.Schemas.Extensions()}
}

// memberTargets gives a member its live schemas, and those of the files' CRDs that the fleet sends to it.
// otherwise serves for a member that only the files have.
func (u *underlay) memberTargets(fleet *karmada.Fleet, crds []*object.Object, otherwise func(*karmada.Member) []Target) func(*karmada.Member) []Target {
	if u == nil {
		return otherwise
	}
	placed := make([]karmada.MemberSet, len(crds))
	for i, crd := range crds {
		placed[i] = fleet.Placed(karmada.Template{Stored: crd.Content, ClusterScoped: true})
	}
	var shared memo[string, []Target]
	return func(member *karmada.Member) []Target {
		live := u.members[member.Name]
		if live == nil {
			return otherwise(member)
		}
		var sent []schemas.Provider
		key := fmt.Sprintf("%p", live.targets)
		for i, crd := range crds {
			if placed[i].Has(member) {
				sent, key = append(sent, schemas.FromCRDs(crd.Content)), fmt.Sprint(key, " ", i)
			}
		}
		return shared.get(key, func() []Target { return withKinds(live.targets, sent) })
	}
}

// replace records a template of the files.
func (u *underlay) replace(t Template) {
	if u != nil {
		u.replaced.Store(scopedKey{t.Object.Unit, keyOf(t.Ref())}, true)
	}
}

// requiredOn returns the members that a template follows stored ones to, as their dependency.
func (u *underlay) requiredOn(f *Fleet, t Template) karmada.MemberSet {
	if u == nil {
		return karmada.NoMembers
	}
	parents, isRequired := requiredByPath.Get(u.bindings[keyOf(t.Ref())])
	if !isRequired {
		return karmada.NoMembers
	}
	t.Binding = requiredByPath.Set(nil, parents)
	return f.Placed(t.Template)
}
