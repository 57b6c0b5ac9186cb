package fleet

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// CheckPolicy returns the parts of a policy that come to nothing, given the templates that the tally
// has seen. For a selector that matched none, it holds the policy against the schema of the kind.
func (p *ControlPlane) CheckPolicy(ctx context.Context, policy *karmada.Policy, tally *Tally) (report Report) {
	p.addNotes(&report, nil, slices.Concat(p.PolicyNotes(policy), tally.Notes(policy))...)
	tried := map[schema.GroupVersionKind]bool{}
	for _, selector := range policy.Selectors {
		if tally.Matched(selector) {
			tried[selector.Wanted().GroupVersionKind()] = true
		}
	}
	for _, selector := range policy.Selectors {
		if selector.APIVersion == "" || selector.Kind == "" {
			continue // admission has said so
		}
		if !policy.Reaches(selector) {
			continue // admission or the policy's own notes have
		}
		unserved, isServed := p.checkSelectedAPI(policy, selector)
		if p.addNotes(&report, nil, unserved...); !isServed || tally.Matched(selector) {
			continue
		}
		p.addNotes(&report, nil, tally.Unmatched(policy, selector)...)
		if api := selector.Wanted().GroupVersionKind(); !tried[api] {
			tried[api] = true
			report.Add(p.Probe(ctx, policy, selector.Wanted()))
			if p.hasPodTemplate(selector.Wanted()) {
				p.addNotes(&report, nil, policy.PassesOver(selector.Kind)...)
			}
		}
	}
	if policy.Object.Source != nil && len(policy.Selectors) == 0 && !tally.Selected(policy) && len(policy.Probes()) > 0 {
		const reason = "it selects every kind, and the input has no template to try its paths on"
		report.incomplete(policy.Object.Ref.String(), reason)
	}
	return report
}

// hasPodTemplate goes by the schema of a kind, or with none by the well-known workload that has no interpreter.
func (p *ControlPlane) hasPodTemplate(ref object.Ref) bool {
	root := rootSchema(p.Target.Schemas, ref)
	if root == nil {
		return ref.GroupKind() == schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
	}
	if spec := root.Field("spec"); spec != nil {
		has := func(key string) bool { return spec.Properties[key] != nil }
		return has("template") && has("replicas") || has("jobTemplate")
	}
	return false
}

// checkSelectedAPI warns of a selector whose apiVersion has gone, or is not the one that Karmada sees.
func (p *ControlPlane) checkSelectedAPI(policy *karmada.Policy, selector *karmada.Selector) (
	notes []karmada.Note, isServed bool,
) {
	api := schemas.API{APIVersion: selector.APIVersion, Kind: selector.Kind}
	warn := func(found finding.Finding, targets ...finding.TargetRef) {
		found.Path, found.Severity = selector.At.Join(found.Path), finding.Warning
		found.Object, found.Targets = policy.Object.Ref, targets
		notes = append(notes, karmada.Note{Finding: found, Policy: policy.Object, At: found.Path})
	}
	unserved := func(set *schemas.Set) (finding.Finding, bool) {
		kind, err := set.Lookup(api.APIVersion, api.Kind)
		if err != nil || kind != nil && kind.Served() {
			return finding.Finding{}, false
		}
		return upgrade.Unserved(set, api, kind)
	}
	const never = "the selector can match nothing: "
	if found, isUnserved := unserved(p.Target.Schemas); isUnserved {
		found.Message = never + found.Message
		warn(found, p.Target.Ref())
		// Its CRD may be next.
		notes[0].AwaitsMore = found.Rule == finding.UnknownKind && !schemas.IsBuiltInGroup(api.Group()) &&
			strings.Contains(api.Group(), ".") && p.Target.Schemas.Preferred(api.Group(), api.Kind) == nil
		return notes, false
	}
	if seen := p.Target.Schemas.Preferred(api.Group(), api.Kind); seen != nil && seen.APIVersion != api.APIVersion {
		found := finding.UnmatchedSelector.At(object.NewPath("apiVersion"),
			never+"Karmada sees each %s as %s, however it is written", api.Kind, seen.APIVersion)
		warn(found.WithHint("select %s, and write any paths for that version", seen.APIVersion), p.Target.Ref())
		return notes, false
	}
	for _, v := range p.supportOf(selector.Wanted()).views {
		if found, isUnserved := unserved(v.Schemas); isUnserved && found.Rule == finding.RemovedAPI && p.InFocus(v.members) {
			warn(found, p.targetsOn(v, p.focus)...)
		}
	}
	return notes, true
}
