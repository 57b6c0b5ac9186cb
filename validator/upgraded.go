package validator

import (
	"slices"

	podsecurity "k8s.io/pod-security-admission/api"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// steadyKinds are many or large, and their rules have hardly changed.
var steadyKinds = map[string]bool{
	"Secret": true, "ConfigMap": true, "ServiceAccount": true, "Lease": true, "ControllerRevision": true,
	"Role": true, "RoleBinding": true, "ClusterRole": true, "ClusterRoleBinding": true, "CustomResourceDefinition": true,
}

// MeetsNewRules reports whether another release may have anything new to say of a stored object, and to someone who
// can edit it.
func MeetsNewRules(obj *object.Object) bool {
	return schemas.IsBuiltInGroup(obj.Ref.Group()) && !steadyKinds[obj.Ref.Kind] && !controller.IsSpokenFor(obj.Content)
}

// withRemovedVolumes says of a volume whose plugin is gone just that, and not that it is deprecated.
func (v *validation) withRemovedVolumes(set *schemas.Set, kind *schemas.Kind, response Response) Response {
	if kind.Custom != nil || !schemas.IsBuiltInGroup(kind.Group()) {
		return response
	}
	gone := upgrade.RemovedVolumes(v.doc, set.Release)
	if gone == nil || v.scope.IsControlPlane || v.Stored && controller.IsSpokenFor(v.doc) {
		return response
	}
	if response.Findings = upgrade.WithoutDeprecations(response.Findings, gone); !v.RemovalsOnly {
		response.Findings = append(response.Findings, gone...) // a record leaves that to the stored object
	}
	return response
}

// upgraded adds what a target would say of a stored object if it were written now, and today's release would not.
// Whatever both say is not new, or comes from what the server itself has filled in.
func (v *validation) upgraded(target scope.Target, response Response) Response {
	if response.shape == nil || !MeetsNewRules(v.Object) ||
		target.Today == nil && !controller.Makes(v.ref.GroupKind()) { // the outcome spares admission some work
		return response
	}
	var strategy *apiserver.Strategy
	if kind, _ := target.Schemas.Lookup(v.ref.APIVersion, v.ref.Kind); kind != nil {
		strategy = v.usableStrategy(kind)
	}
	if strategy == nil || !strategy.Cover(int(target.Schemas.Release)) {
		return response
	}
	if response.isSettled = v.isSettled(strategy, target, response.shape); response.isSettled {
		return response
	}
	outcome, err := v.create(strategy, &structure.Shape{Corrected: v.doc})
	if response.Outcome = outcome; err == nil && target.Today != nil {
		response.Findings, err = v.withNewFindings(target, response)
	}
	if err != nil && target.Today != nil {
		response.Incomplete = v.objectGap("%v", err)
	}
	return response
}

// isSettled reports whether a stored object is sure to be faultless on a target, which spares running its strategy.
func (v *validation) isSettled(strategy *apiserver.Strategy, target scope.Target, shape *structure.Shape) bool {
	release := target.Schemas.Release
	if v.settled == nil {
		v.settled = new(strategy.IsSettled(v.doc))
	}
	return *v.settled && (target.Today == nil || target.Today.Release <= release && release <= apiserver.Release &&
		shape.Deprecations == nil && strategy.Gated(v.doc, int(release)) == nil)
}

func (v *validation) withNewFindings(target scope.Target, response Response) (_ []finding.Finding, err error) {
	defer apiserver.Survive(&err)
	release := target.Schemas.Release
	fresh := v.asWritten(release, response.shape, response.Outcome)
	if len(fresh) == 0 {
		return response.Findings, nil
	}
	today := v.asWritten(target.Today.Release, v.on(target.Today).shape, response.Outcome)
	fresh = slices.DeleteFunc(fresh, func(found finding.Finding) bool {
		return slices.ContainsFunc(today, func(old finding.Finding) bool {
			return slices.Equal(old.Path, found.Path) && (old.IsLike(found) || old.IsError() && found.IsError())
		}) || slices.ContainsFunc(response.Findings, func(said finding.Finding) bool {
			return slices.Equal(said.Path, found.Path)
		})
	})
	if !finding.HasError(fresh) {
		return append(response.Findings, fresh...), nil
	}
	refusals, err := response.Outcome.Strategy().Update(v.doc, v.doc, int(release))
	if err != nil {
		return response.Findings, err
	}
	for i, found := range fresh {
		switch isHere := func(other finding.Finding) bool { return slices.Equal(other.Path, found.Path) }; {
		case !found.IsError():
		case slices.ContainsFunc(refusals, isHere):
			fresh[i].Message = "its next update is refused: " + found.Message
		default:
			fresh[i] = finding.RatchetedValue.At(found.Path, "%s", found.Message).
				WithHint("an update is let through, but a create is not: fix it before the object is made anew, or restored")
		}
	}
	return append(response.Findings, fresh...), nil
}

// asWritten returns what a release says of a create of the stored object. shape may be nil.
func (v *validation) asWritten(
	release schemas.Release, shape *structure.Shape, o *apiserver.Outcome,
) []finding.Finding {
	findings := o.Findings(int(release), nil)
	if finding.HasError(findings) { // which holds back the warnings
		all := o.Findings(int(release), func(finding.Finding) bool { return true })
		findings = append(findings, slices.DeleteFunc(all, func(found finding.Finding) bool {
			return found.Rule != finding.ServerWarning
		})...)
	}
	findings = append(findings, o.Strategy().Gated(v.doc, int(release))...)
	if shape != nil {
		findings = append(findings, shape.Deprecations...)
	}
	return upgrade.WithoutDeprecations(findings, upgrade.RemovedVolumes(v.doc, release))
}

// converted returns the request for a stored workload as a target serves it, if that is in another version.
// The versions of a workload differ only in their defaults.
func (v *validation) converted(set *schemas.Set) *validation {
	if !v.Stored || !controller.Makes(v.ref.GroupKind()) {
		return v
	}
	if kind, _ := set.Lookup(v.ref.APIVersion, v.ref.Kind); kind != nil {
		return v
	}
	successor := upgrade.Successor(set, v.ref.APIVersion, v.ref.Kind)
	if successor == nil {
		return v
	}
	return v.of(object.NewPath("apiVersion").Set(v.doc, successor.APIVersion))
}

type securedNamespace string

// isAdmittedAlike reports whether every release makes the same of a stored workload's pods. They differ only in
// their validation, which has nothing to add here, and in Pod Security.
func (v *validation) isAdmittedAlike(response Response) bool {
	if !v.Stored || v.scope.Current == nil || !response.isFaultless() || !controller.IsPlain(v.doc) {
		return false
	}
	return !scope.Derived(v.scope.Cache, securedNamespace(v.ref.Namespace), func() bool {
		namespace, _ := v.scope.Current.Get(v.ctx, object.Ref{APIVersion: "v1", Kind: "Namespace", Name: v.ref.Namespace})
		if namespace == nil {
			return false // admission reports what could not be read
		}
		labels := object.Field[object.Document](namespace.Content, "metadata", "labels")
		return labels[podsecurity.EnforceLevelLabel] != nil || labels[podsecurity.WarnLevelLabel] != nil
	})
}

// admittedOnce is admitted, but shares one answer among the releases that must give the same.
func (v *validation) admittedOnce(target scope.Target, response Response) Response {
	if v.alike == nil && v.isAdmittedAlike(response) {
		v.alike = new(v.admitted(target, Response{Outcome: response.Outcome, isSettled: response.isSettled}))
	}
	if v.alike == nil {
		return v.admitted(target, response)
	}
	response.Findings, response.Gaps = slices.Concat(response.Findings, v.alike.Findings), response.Join(v.alike.Gaps)
	return response
}
