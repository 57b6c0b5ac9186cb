package fleet

import (
	"cmp"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/structure"
)

var specPath = object.NewPath("spec")

// addNotes adds Karmada's notes on a template, or with a nil one on policies alone, unless a placeholder causes them.
func (p *ControlPlane) addNotes(to *Report, template *object.Object, notes ...karmada.Note) {
	locate := locator(template)
	for _, note := range notes {
		if note.Members != nil {
			if note.Targets = p.targetsOf(note.Members...); note.Targets == nil {
				continue
			}
		}
		switch source := cmp.Or(note.Policy, template); {
		case note.AwaitsMore && p.IsBeingApplied:
		case note.IsUnchecked:
			to.incomplete(note.Object.APIVersion+" "+note.Object.Kind, note.Message)
		case note.Rule == finding.InterpreterFailed && dependsOnPlaceholder(finding.NotPlaced, template, specPath):
			to.Gaps = to.Join(placeholder.Gaps(template, specPath))
		case dependsOnPlaceholder(note.Rule, source, note.At):
			to.Gaps = to.Join(placeholder.Gaps(source, note.At))
		case note.Rule == finding.OverrideFailed && dependsOnPlaceholder(note.Rule, template, note.Path):
			to.Gaps = to.Join(placeholder.Gaps(template, note.Path)) // such as in an image that the step must parse
		default:
			to.Findings = append(to.Findings, locate(note))
		}
	}
}

func dependsOnPlaceholder(rule *finding.Rule, obj *object.Object, path object.Path) bool {
	if obj == nil || obj.Source == nil || len(path) == 0 {
		return false
	}
	switch rule {
	case finding.WrongType, finding.MetadataWiped:
		return placeholder.IsScalar(obj.Content, path)
	case finding.UnmatchedSelector, finding.UnmatchedMember, finding.NotPlaced, finding.IdleOverride:
		return placeholder.Below(obj.Content, path)
	}
	return placeholder.At(obj.Content, path)
}

// locator returns what turns a note into a finding at its line: in its policy, or else in the template.
func locator(template *object.Object) func(karmada.Note) finding.Finding {
	at := func(note karmada.Note, subject object.Document, redactor finding.Redactor) finding.Finding {
		source := cmp.Or(note.Policy, template)
		return redactor.Redact(structure.ExplainLiteral(note.Finding, subject, source, note.At)).At(source, note.At)
	}
	if template == nil {
		return func(note karmada.Note) finding.Finding {
			subject := object.Document{"kind": note.Object.Kind}
			return at(note, subject, finding.NewRedactor(subject))
		}
	}
	redactor := finding.NewRedactor(template.Content) // which searches the template once for all notes
	return func(note karmada.Note) finding.Finding {
		note.Object = template.Ref
		return at(note, template.Content, redactor)
	}
}

// addTemplateNotes is addNotes for a template that may have faults of its own, or unknown defaults.
func (p *ControlPlane) addTemplateNotes(to *Report, t ResourceTemplate, notes ...karmada.Note) {
	var standing []karmada.Note
	for _, note := range notes {
		switch isFailure := note.Rule == finding.InterpreterFailed && !note.IsUnchecked; {
		case isFailure && t.isRefused:
			continue
		case isFailure && t.lacksDefaults:
			note = unlessDefaulted(note)
		case note.Rule == finding.MemberLacksAPI && !note.IsError():
			note.AwaitsMore = p.isCRDPropagated(t.Ref()) // members list a new kind only some seconds later
		}
		standing = append(standing, note)
	}
	p.addNotes(to, t.Object, standing...)
}

func unlessDefaulted(failure karmada.Note) karmada.Note {
	failure.Severity = finding.Warning
	failure.Message += ", unless a default of its CRD supplies it"
	return failure
}

func (p *ControlPlane) isCRDPropagated(ref object.Ref) bool {
	kind, _ := p.Target.Schemas.Lookup(ref.APIVersion, ref.Kind)
	if kind == nil || kind.Custom == nil {
		return false
	}
	crd := object.Document{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": object.Document{"name": kind.Resource + "." + kind.Group()}}
	return p.Claims(karmada.Template{Stored: crd, ClusterScoped: true})
}
