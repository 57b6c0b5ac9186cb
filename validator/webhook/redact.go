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
func (r *requester) whyWithheld() string {
	if !r.isVerified {
		return "What concerns stored objects is withheld, since the webhook cannot verify its caller: " +
			"run fleetvet check --context on your files, or have it started with --client-ca-file."
	}
	return "What concerns stored objects that you may not read is withheld."
}

// redact returns as much of a remark as they may read, and whether that is all of it. It returns nil if
// nothing is left.
func (r *requester) redact(ctx context.Context, item remark) (_ *remark, isWhole bool) {
	quotes := slices.Clone(item.quotes)
	if slices.Contains(quotingMembers, item.Rule) && len(item.Targets) > 0 && item.Targets[0].Cluster != "" {
		quotes = append(quotes, fleet.Clusters)
	}
	hidden := slices.DeleteFunc(quotes, func(obj object.Ref) bool { return r.may(ctx, obj) })
	if !r.isVerified || len(hidden) > 0 {
		// An unverified caller may not learn even of the members' schemas, or of the lack of an object.
		return r.outline(item, hidden), false
	}
	if item.Rule == finding.UnmatchedMember && !r.may(ctx, fleet.Clusters) {
		item.Hint = ""
	}
	if item.others > 0 && !r.may(ctx,
		object.Ref{APIVersion: item.Object.APIVersion, Kind: item.Object.Kind, Namespace: r.own.Namespace}) {
		item.others = 0
	}
	item.Targets, isWhole = r.knownMembers(ctx, item)
	return &item, isWhole
}

// outline builds a remark anew, of nothing but the request's own object, the rules and the catalog.
// Only to a verified requester does it also name the template and the policy that are not hidden.
func (r *requester) outline(item remark, hidden []object.Ref) *remark {
	mayName := func(obj object.Ref) bool {
		obj.APIVersion = "" // a step does not give its policy's
		isSame := func(other object.Ref) bool { other.APIVersion = ""; return other == obj }
		return isSame(r.own) || r.isVerified && !slices.ContainsFunc(hidden, isSame)
	}
	shown := &remark{isOld: item.isOld}
	switch {
	case item.alone != nil:
		shown.Finding = *item.alone
	case item.Rule == nil:
		shown.unchecked = "all of this change"
		return shown
	case item.Rule == finding.UnmatchedSelector,
		!r.isVerified && item.Severity != finding.Error && item.Override == nil && item.Rule != finding.DeletedFromMember &&
			(item.Object != r.own || karmada.IsPolicy(r.own)):
		return nil // all that it says is what is stored, or is not
	default:
		shown.Rule, shown.Severity, shown.Message = item.Rule, item.Severity, item.Rule.Summary
		if item.Override != nil && mayName(item.Override.Policy()) {
			if shown.Override = item.Override; slices.Contains(hintsFromThePolicy, item.Rule) {
				shown.Hint = item.Hint
			}
		}
	}
	if mayName(item.Object) {
		shown.Object = item.Object
	}
	return shown
}

// knownMembers returns as much of a remark's targets as they may know, and whether that is all.
// The bindings beside a template name its members too, but neither their releases nor the rest of the fleet.
func (r *requester) knownMembers(ctx context.Context, item remark) (known []finding.TargetRef, isWhole bool) {
	if !slices.ContainsFunc(item.Targets, func(target finding.TargetRef) bool {
		return target.Cluster != ""
	}) || r.may(ctx, fleet.Clusters) {
		return item.Targets, true
	}
	isTemplate := slices.Contains(item.quotes, item.Object) || item.Object == r.own && !karmada.IsPolicy(r.own)
	if !isTemplate || !r.may(ctx, bindingsOf(item.Object)) {
		return nil, false
	}
	for _, target := range item.Targets {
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
