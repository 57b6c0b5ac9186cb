package fleet

import (
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// longestMessage bounds a member's message, which may quote a whole pod template.
const longestMessage = 400

// WithFailures adds to the report on a stored template what its binding says is failing now. A member's message goes
// with the error that explains it, if there is one.
func (p *ControlPlane) WithFailures(report Report, t ResourceTemplate, deliveries []karmada.Delivery) Report {
	if reason, isUnscheduled := unscheduledPath.Get(t.Binding); isUnscheduled {
		found := finding.NotPlaced.At(nil, "Karmada cannot schedule it: %s", reason)
		found.Severity, found.Object, found.Targets = finding.Error, t.Object.Ref, []finding.TargetRef{p.Target.Ref()}
		report.Findings = append(report.Findings, found)
	}
	failures := failuresIn(t.Binding)
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		for member := range p.In(p.named(name)) {
			last := &karmada.Revision{Content: t.Stored}
			if i := slices.IndexFunc(deliveries, func(d karmada.Delivery) bool { return d.Members.Has(member) }); i >= 0 {
				last = deliveries[i].Last
			}
			p.addFailure(&report, t, member, last, object.Field[string](failures[name]))
		}
	}
	return report
}

func (p *ControlPlane) addFailure(to *Report, t ResourceTemplate, member *karmada.Member, last *karmada.Revision,
	message string,
) {
	message = withoutSecrets(strings.TrimPrefix(message, "Failed to apply all manifests (0/1): "), t.Stored, last.Content)
	isHere := func(target finding.TargetRef) bool { return target.Cluster == member.Name }
	for i, found := range to.Findings {
		if !found.IsError() || found.Onset == finding.OnUpgrade || !explainsRefusal(found) ||
			!slices.ContainsFunc(found.Targets, isHere) {
			continue
		}
		here := found
		here.Targets = slices.DeleteFunc(slices.Clone(found.Targets), func(t finding.TargetRef) bool { return !isHere(t) })
		here.Message += "; the member says: " + message
		if to.Findings[i].Targets = slices.DeleteFunc(slices.Clone(found.Targets), isHere); len(to.Findings[i].Targets) == 0 {
			to.Findings = slices.Delete(to.Findings, i, i+1)
		}
		to.Findings = append(to.Findings, here)
		return
	}
	found := finding.NotApplied.At(nil, "it is not applied; the member says: %s", message)
	note := karmada.Note{Finding: found}
	for revision := last; revision.Step != nil; revision = revision.Previous {
		if len(revision.Wrote) > 0 && strings.Contains(message, revision.Wrote.String()) {
			found.Path = revision.Wrote
			note = *revision.Blame(found)
			break
		}
	}
	note.Members = []*karmada.Member{member}
	p.addNotes(to, t.Object, note)
}

// explainsRefusal is false for the errors that the member's answer to Karmada does not tell of.
func explainsRefusal(found finding.Finding) bool {
	return !slices.Contains([]*finding.Rule{
		finding.PodsRefused, finding.UnknownField, finding.MetadataWiped, finding.OverrideFailed, finding.MissingParent,
	}, found.Rule)
}

// withoutSecrets cuts a message short where it goes on to quote a whole value, and hides what is secret in the rest.
func withoutSecrets(message string, docs ...object.Document) string {
	found := finding.NotApplied.At(nil, "%s", message)
	for _, doc := range docs {
		found = finding.NewRedactor(doc).Redact(found)
	}
	message = found.Message
	if start, end := strings.Index(message, "{"), strings.LastIndex(message, "}"); start >= 0 && end > start {
		message = message[:start+1] + "…" + message[end:]
	}
	if runes := []rune(message); len(runes) > longestMessage {
		return string(runes[:longestMessage]) + "…"
	}
	return message
}
