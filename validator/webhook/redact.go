package webhook

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// hintsFromThePolicy are the rules whose hints quote nothing but the step to blame.
var hintsFromThePolicy = []*finding.Rule{finding.MissingParent, finding.OverrideWipes, finding.OverrideLoses,
	finding.MetadataWiped}

// quotingMembers are the rules whose messages may tell of what a member holds.
var quotingMembers = []*finding.Rule{
	finding.ImmutableField, finding.ApplyRefused, finding.AlreadyAllocated, finding.NotApplied, finding.MissingObject,
	finding.AdmissionRefused, finding.AdmissionWarning, finding.PodsRefused,
}

// whyWithheld ends a reply that lacks something.
func (r *reader) whyWithheld() string {
	if !r.isVerified {
		return "What concerns stored objects is withheld, since the webhook cannot verify its caller: " +
			"run fleetvet check --context on your files, or have it started with --client-ca-file."
	}
	return "What concerns stored objects that you may not read is withheld."
}

// redact returns as much of a remark as they may read, and whether that is all of it. It returns nil if
// nothing is left.
func (r *reader) redact(ctx context.Context, said remark) (_ *remark, isWhole bool) {
	quotes := slices.Clone(said.quotes)
	if slices.Contains(quotingMembers, said.Rule) && len(said.Targets) > 0 && said.Targets[0].Cluster != "" {
		quotes = append(quotes, fleet.Clusters)
	}
	hidden := slices.DeleteFunc(quotes, func(obj object.Ref) bool { return r.may(ctx, obj) })
	if !r.isVerified || len(hidden) > 0 {
		// To an unverified caller even the members' schemas, and the lack of an object, are news.
		return r.outline(said, hidden), false
	}
	if said.Rule == finding.UnmatchedMember && !r.may(ctx, fleet.Clusters) {
		said.Hint = ""
	}
	if said.others > 0 && !r.may(ctx,
		object.Ref{APIVersion: said.Object.APIVersion, Kind: said.Object.Kind, Namespace: r.own.Namespace}) {
		said.others = 0
	}
	said.Targets, isWhole = r.knownMembers(ctx, said)
	return &said, isWhole
}

// outline builds a remark anew, of nothing but the request's own object, the rules and the catalog.
// Only to a verified requester does it also name the template and the policy that are not hidden.
func (r *reader) outline(said remark, hidden []object.Ref) *remark {
	mayName := func(obj object.Ref) bool {
		obj.APIVersion = "" // a step does not give its policy's
		isSame := func(other object.Ref) bool { other.APIVersion = ""; return other == obj }
		return isSame(r.own) || r.isVerified && !slices.ContainsFunc(hidden, isSame)
	}
	told := &remark{isOld: said.isOld}
	switch {
	case said.alone != nil:
		told.Finding = *said.alone
	case said.Rule == nil:
		told.unchecked = "all of this change"
		return told
	case said.Rule == finding.UnmatchedSelector,
		!r.isVerified && said.Severity != finding.Error && said.Override == nil && said.Rule != finding.DeletedFromMember &&
			(said.Object != r.own || karmada.IsPolicy(r.own)):
		return nil // all that it says is what is stored, or is not
	default:
		told.Rule, told.Severity, told.Message = said.Rule, said.Severity, said.Rule.Summary
		if said.Override != nil && mayName(said.Override.Policy()) {
			if told.Override = said.Override; slices.Contains(hintsFromThePolicy, said.Rule) {
				told.Hint = said.Hint
			}
		}
	}
	if mayName(said.Object) {
		told.Object = said.Object
	}
	return told
}

// knownMembers returns as much of a remark's targets as they may know, and whether that is all.
// The bindings beside a template name its members too, but neither their releases nor the rest of the fleet.
func (r *reader) knownMembers(ctx context.Context, said remark) (known []finding.TargetRef, isWhole bool) {
	if !slices.ContainsFunc(said.Targets, func(target finding.TargetRef) bool {
		return target.Cluster != ""
	}) || r.may(ctx, fleet.Clusters) {
		return said.Targets, true
	}
	isTemplate := slices.Contains(said.quotes, said.Object) || said.Object == r.own && !karmada.IsPolicy(r.own)
	if !isTemplate || !r.may(ctx, bindingsOf(said.Object)) {
		return nil, false
	}
	for _, target := range said.Targets {
		known = append(known, finding.TargetRef{Cluster: target.Cluster})
	}
	return known, true
}

// bindingsOf stands for the bindings among which that of a template is.
func bindingsOf(template object.Ref) object.Ref {
	bindings := object.Ref{APIVersion: "work.karmada.io/v1alpha2", Kind: "ResourceBinding", Namespace: template.Namespace}
	if template.Namespace == "" {
		bindings.Kind = "ClusterResourceBinding"
	}
	return bindings
}
