package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// reconsider returns the verdict on an object with what its ignored errors held back, and without what its placeholders may mend.
func (v *Validator) reconsider(obj *object.Object, mode Mode, set *schemas.Set, verdict Verdict) Verdict {
	if len(verdict.Findings) == 0 {
		return verdict
	}
	ignores := func(found finding.Finding) bool { return v.to.Ignores(obj, found) }
	if !slices.ContainsFunc(verdict.Findings, func(found finding.Finding) bool { return found.Severity == finding.Error && ignores(found) }) {
		ignores = nil
	}
	judge := func(doc object.Document) Verdict {
		h := hearing{judge: v.judge, doc: doc, obj: object.RefOf(doc), mode: mode, ignores: ignores}
		return h.verdict(set)
	}
	if ignores != nil {
		verdict = judge(obj.Content)
	}
	if obj.Source != nil {
		verdict = excusePlaceholders(obj, verdict, func(doc object.Document) []finding.Finding { return judge(doc).Findings })
	}
	return verdict
}

func excusePlaceholders(obj *object.Object, verdict Verdict, validate func(object.Document) []finding.Finding) Verdict {
	standing, unchecked := placeholder.Excuse(obj.Content, verdict.Findings, validate)
	if len(unchecked) > 0 {
		verdict.Excused = verdict.Findings
	}
	verdict.Findings = standing
	for _, path := range unchecked {
		verdict.Gaps = verdict.Join(finding.Gaps{Skipped: []finding.Gap{placeholderGap(obj, path)}})
	}
	return verdict
}

func placeholderGap(obj *object.Object, path object.Path) finding.Gap {
	if placeholder.IsEncrypted(obj.Content, path) {
		return finding.Gap{Source: obj.File(), Reason: "the values that are encrypted with SOPS"}
	}
	return finding.Gap{Source: obj.Source.Locate(path).String(), Reason: "a value with a Flux or Argo CD placeholder"}
}

// skipUnfilled lists the value at path as skipped, and reports true, if what Karmada does there depends on a placeholder.
func (v *Validator) skipUnfilled(obj *object.Object, path object.Path, note karmada.Note) bool {
	if obj == nil || obj.Source == nil || len(path) == 0 {
		return false
	}
	depends := placeholder.At(obj.Content, path)
	switch note.Rule {
	case finding.WrongType, finding.MetadataWiped:
		depends = placeholder.IsScalar(obj.Content, path)
	case finding.UnmatchedSelector, finding.UnmatchedMember, finding.NotPlaced, finding.IdleOverride:
		depends = placeholder.Below(obj.Content, path)
	}
	if depends {
		gap := placeholderGap(obj, path)
		v.to.Skip(gap.Source, gap.Reason)
	}
	return depends
}
