package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// CheckPolicy reports the parts of a policy that come to nothing, given the templates that the tally
// has seen. For a selector that matched none, it holds the policy against the schema of the kind.
func (v *Validator) CheckPolicy(f *Fleet, policy *karmada.Policy, tally *Tally) {
	notes := slices.Concat(f.PolicyNotes(policy), tally.survey.Notes(policy))
	var matched, probed []groupKind
	for _, selector := range policy.Selectors {
		if tally.survey.Matched(selector) {
			matched = append(matched, groupKind{selector.APIVersion, selector.Kind})
		}
	}
	for _, selector := range policy.Selectors {
		if selector.APIVersion == "" || selector.Kind == "" {
			continue // admission has said so
		}
		unserved, isServed := f.checkSelectedAPI(policy, selector)
		notes = append(notes, unserved...)
		if !isServed || tally.survey.Matched(selector) {
			continue
		}
		notes = append(notes, tally.survey.Unmatched(policy, selector)...)
		if api := (groupKind{selector.APIVersion, selector.Kind}); !slices.Contains(matched, api) && !slices.Contains(probed, api) {
			probed = append(probed, api)
			notes = append(notes, v.checkProbes(f, policy, selector.Wanted())...)
		}
	}
	if policy.Object.Source != nil && len(policy.Selectors) == 0 && !tally.survey.Selected(policy) && len(policy.Probes()) > 0 {
		v.to.Incomplete(policy.Object.Ref.String(), "it selects every kind, and the input has no template to try its paths on")
	}
	for _, note := range notes {
		v.reportNote(f, nil, note)
	}
}

// checkSelectedAPI warns of a selector whose apiVersion has gone, or is not the one that Karmada sees.
func (f *Fleet) checkSelectedAPI(policy *karmada.Policy, selector *karmada.Selector) (notes []karmada.Note, isServed bool) {
	api := schemas.API{APIVersion: selector.APIVersion, Kind: selector.Kind}
	warn := func(found finding.Finding, targets []finding.TargetRef) {
		found.Path, found.Severity, found.Object, found.Targets = selector.At.Join(found.Path), finding.Warning, policy.Object.Ref, targets
		notes = append(notes, karmada.Note{Finding: found, Policy: policy.Object, At: found.Path})
	}
	unserved := func(set *schemas.Set) (finding.Finding, bool) {
		kind, err := set.Lookup(api.APIVersion, api.Kind)
		if err != nil || kind != nil && kind.Served() {
			return finding.Finding{}, false
		}
		return upgrade.Unserved(set, api, kind)
	}
	plane := f.ControlPlane
	if found, isUnserved := unserved(plane.Schemas); isUnserved {
		found.Message = "the selector can match nothing: " + found.Message
		warn(found, []finding.TargetRef{plane.Name()})
		return notes, false
	}
	if preferred := plane.Schemas.Preferred(api.Group(), api.Kind); preferred != nil && preferred.APIVersion != api.APIVersion {
		warn(finding.UnmatchedSelector.At(object.NewPath("apiVersion"), "the selector can match nothing: Karmada sees each %s as %s, however it is written", api.Kind, preferred.APIVersion).
			WithHint("select %s, and write any paths for that version", preferred.APIVersion), []finding.TargetRef{plane.Name()})
		return notes, false
	}
	for _, v := range f.views {
		if found, isUnserved := unserved(v.Schemas); isUnserved && found.Rule == finding.RemovedAPI && v.members.And(f.focus) != karmada.NoMembers {
			warn(found, f.targetsOn(v, f.focus))
		}
	}
	return notes, true
}
