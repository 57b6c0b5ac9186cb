package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// reconsider returns the verdict on an object with what its ignored errors held back, and without what its placeholders may mend.
func (v *Validator) reconsider(object *manifest.Object, mode Mode, set *schemas.Set, verdict Verdict) Verdict {
	if len(verdict.Findings) == 0 {
		return verdict
	}
	ignores := func(found finding.Finding) bool { return object.IsIgnored(v.to, found) }
	if !slices.ContainsFunc(verdict.Findings, func(found finding.Finding) bool { return found.Severity == finding.Error && ignores(found) }) {
		ignores = nil
	}
	judge := func(doc finding.Document) Verdict {
		h := hearing{judge: v.judge, doc: doc, object: finding.ObjectOf(doc), mode: mode, ignores: ignores}
		return h.verdict(set)
	}
	if ignores != nil {
		verdict = judge(object.Content)
	}
	if object.Source != nil {
		verdict = excusePlaceholders(object, verdict, func(doc finding.Document) []finding.Finding { return judge(doc).Findings })
	}
	return verdict
}

func excusePlaceholders(object *manifest.Object, verdict Verdict, validate func(finding.Document) []finding.Finding) Verdict {
	standing, unchecked := placeholder.Excuse(object.Content, verdict.Findings, validate)
	if len(unchecked) > 0 {
		verdict.Excused = verdict.Findings
	}
	verdict.Findings = standing
	for _, path := range unchecked {
		verdict.Gaps = verdict.Join(finding.Gaps{Skipped: []finding.Gap{placeholderGap(object, path)}})
	}
	return verdict
}

func placeholderGap(object *manifest.Object, path finding.Path) finding.Gap {
	if placeholder.IsEncrypted(object.Content, path) {
		return finding.Gap{Source: object.File(), Reason: "the values that are encrypted with SOPS"}
	}
	return finding.Gap{Source: object.Source.Locate(path).String(), Reason: "a value with a Flux or Argo CD placeholder"}
}

// skipUnfilled lists the value at path as skipped, and reports true, if what Karmada does there depends on a placeholder.
func (v *Validator) skipUnfilled(object *manifest.Object, path finding.Path, note karmada.Note) bool {
	if object == nil || object.Source == nil || len(path) == 0 {
		return false
	}
	depends := placeholder.At(object.Content, path)
	switch note.Rule {
	case finding.WrongType, finding.MetadataWiped:
		depends = placeholder.IsScalar(object.Content, path)
	case finding.UnmatchedSelector, finding.UnmatchedMember, finding.NotPlaced, finding.IdleOverride:
		depends = placeholder.Below(object.Content, path)
	}
	if depends {
		gap := placeholderGap(object, path)
		v.to.Skip(gap.Source, gap.Reason)
	}
	return depends
}
