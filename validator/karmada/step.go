package karmada

import (
	"maps"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An OverrideStep is the smallest part of an override policy that changes an object.
type OverrideStep struct {
	Policy *Policy
	// At is the overrider's entry in the policy, such as spec.overrideRules[0].overriders.plaintext[0].
	At object.Path
	// Patch is set for a plaintext overrider.
	Patch *Patch

	part
	// valueAt is where in the policy the value that the step writes is, if it has one.
	valueAt object.Path
	// pointer is the path that the step is written with, and pathAt where in the policy: nil for a step that has none.
	pointer   string
	pathAt    object.Path
	target    *boundAffinity
	overrider overrider
	entries   entries
}

// An overrider works out what one step does to before.Content, without modifying it.
type overrider interface {
	apply(step *OverrideStep, before *Revision, run *run) effect
}

// An effect is what a step did.
type effect struct {
	// content is nil if the step changed nothing or failed.
	content object.Document
	// wrote is the field that the step set or removed, if it was just one.
	wrote   object.Path
	failure *Note
	// mistyped is set if the failure comes from a value of the wrong type that was there before.
	mistyped bool
	// idle says why the step did nothing. It is reported only if the step does nothing anywhere.
	idle *Note
	// remarks say what the step lost, given the final object, since a later step may bring it back.
	remarks []func(final object.Document) *Note
}

// newSteps lists a rule's steps in the order in which Karmada runs them.
func (p *Policy) newSteps(written overridersSpec, at object.Path, target *boundAffinity) (steps []*OverrideStep) {
	add := func(entry, value object.Path, does overrider) *OverrideStep {
		step := &OverrideStep{Policy: p, At: entry, part: p.newPart(), valueAt: value, target: target, overrider: does}
		steps = append(steps, step)
		return step
	}
	for i, image := range written.Image {
		entry := at.Child("imageOverrider").Item(i)
		if step := add(entry, entry.Child("value"), image); image.Predicate != nil {
			step.pointer, step.pathAt = image.Predicate.Path, entry.Child("predicate", "path")
		}
	}
	commands := func(list string, overriders []policyv1alpha1.CommandArgsOverrider) {
		for i, command := range overriders {
			entry := at.Child(list + "Overrider").Item(i)
			if command.Operator != Remove {
				add(entry, entry.Child("value"), commandOverrider{command, list})
				continue
			}
			for j, word := range command.Value {
				command.Value = []string{word}
				add(entry, entry.Child("value").Item(j), commandOverrider{command, list})
			}
		}
	}
	commands("command", written.Command)
	commands("args", written.Args)
	entries := func(field string, overriders []policyv1alpha1.LabelAnnotationOverrider) {
		for i, metadata := range overriders {
			entry := at.Child(field + "Overrider").Item(i)
			for _, key := range slices.Sorted(maps.Keys(metadata.Value)) {
				add(entry, entry.Child("value", key),
					metadataOverrider{metadata.Operator, metadataPath.Child(field, key), metadata.Value[key]})
			}
		}
	}
	entries("labels", written.Labels)
	entries("annotations", written.Annotations)
	for i, field := range written.Field {
		entry := at.Child("fieldOverrider").Item(i)
		step := add(entry, entry, field)
		step.pointer, step.pathAt = field.FieldPath, entry.Child("fieldPath")
	}
	for i, patch := range written.Plaintext {
		entry := at.Child("plaintext").Item(i)
		step := add(entry, entry.Child("value"), patch)
		step.Patch, step.pointer, step.pathAt = &written.Plaintext[i], patch.Path, entry.Child("path")
	}
	return steps
}

// Note blames the step for a finding, whose line to edit is at, in the step's policy.
func (s *OverrideStep) Note(at object.Path, found finding.Finding) *Note {
	ref := s.Policy.Object.Ref
	found.Override = &finding.Override{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Path: s.At}
	return &Note{Finding: found, Policy: s.Policy.Object, At: at, Step: s}
}

// unchanged is the effect of a step that writes what is there already.
func (s *OverrideStep) unchanged(path object.Path) effect {
	found := finding.IdleOverride.At(path, "the override changes nothing: %s has that value already", path.Name())
	found.Severity = finding.Info
	return effect{idle: s.Note(s.valueAt, found)}
}

func always(note *Note) func(object.Document) *Note {
	return func(object.Document) *Note { return note }
}
