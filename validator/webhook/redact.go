package webhook

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// hintsFromThePolicy are the rules whose hints quote nothing but the step to blame.
var hintsFromThePolicy = []*finding.Rule{finding.MissingParent, finding.OverrideWipes, finding.OverrideLoses, finding.MetadataWiped}

// whyWithheld ends a reply that lacks something.
func (r *reader) whyWithheld() string {
	if !r.isVerified {
		return "What concerns stored objects is withheld, since the webhook cannot verify its caller: " +
			"run fleetvet check --context on your files, or have it started with --client-ca-file."
	}
	return "What concerns stored objects that you may not read is withheld."
}

// redact returns as much of a remark as they may read, and whether that is all of it. It returns nil if nothing is left.
func (r *reader) redact(ctx context.Context, remark validator.Remark) (_ *validator.Remark, isWhole bool) {
	hidden := slices.DeleteFunc(slices.Clone(remark.Quotes), func(obj object.Ref) bool { return r.may(ctx, obj) })
	if !r.isVerified || len(hidden) > 0 {
		// To an unverified caller even the members' schemas, and the lack of an object, are news.
		return r.outline(remark, hidden), false
	}
	if remark.HintNamesMembers && !r.may(ctx, validator.Clusters) {
		remark.Hint = ""
	}
	if remark.Others > 0 && !r.may(ctx, object.Ref{APIVersion: remark.Object.APIVersion, Kind: remark.Object.Kind, Namespace: r.own.Namespace}) {
		remark.Others = 0
	}
	remark.Targets, isWhole = r.knownMembers(ctx, remark)
	return &remark, isWhole
}

// outline builds a remark anew, of nothing but the request's own object, the rules and the catalog.
// Only to a verified requester does it also name the template and the policy that are not hidden.
func (r *reader) outline(remark validator.Remark, hidden []object.Ref) *validator.Remark {
	mayName := func(obj object.Ref) bool {
		obj.APIVersion = "" // a step does not give its policy's
		isSame := func(other object.Ref) bool { other.APIVersion = ""; return other == obj }
		return isSame(r.own) || r.isVerified && !slices.ContainsFunc(hidden, isSame)
	}
	told := &validator.Remark{Old: remark.Old}
	switch {
	case remark.Alone != nil:
		told.Finding = *remark.Alone
	case remark.Rule == nil:
		told.Unchecked = "all of this change"
		return told
	case remark.Rule == finding.UnmatchedSelector,
		!r.isVerified && remark.Severity != finding.Error && remark.Override == nil && (remark.Object != r.own || karmada.IsPolicy(r.own)):
		return nil // all that it says is what is stored, or is not
	default:
		told.Rule, told.Severity, told.Message = remark.Rule, remark.Severity, remark.Rule.Summary
		if remark.Override != nil && mayName(remark.Override.Policy()) {
			if told.Override = remark.Override; slices.Contains(hintsFromThePolicy, remark.Rule) {
				told.Hint = remark.Hint
			}
		}
	}
	if mayName(remark.Object) {
		told.Object = remark.Object
	}
	return told
}

// knownMembers returns as much of a remark's targets as they may know, and whether that is all.
// The bindings beside a template name its members too, but neither their releases nor the rest of the fleet.
func (r *reader) knownMembers(ctx context.Context, remark validator.Remark) (known []finding.TargetRef, isWhole bool) {
	if !slices.ContainsFunc(remark.Targets, func(target finding.TargetRef) bool { return target.Cluster != "" }) || r.may(ctx, validator.Clusters) {
		return remark.Targets, true
	}
	isTemplate := slices.Contains(remark.Quotes, remark.Object) || remark.Object == r.own && !karmada.IsPolicy(r.own)
	if !isTemplate || !r.may(ctx, validator.BindingsOf(remark.Object)) {
		return nil, false
	}
	for _, target := range remark.Targets {
		known = append(known, finding.TargetRef{Cluster: target.Cluster})
	}
	return known, true
}
