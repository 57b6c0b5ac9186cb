package karmada

import (
	"maps"
	"slices"

	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
	"github.com/fleetvet/fleetvet/validator/object"
)

// operationWords say what an interpreter is to do, and what is lost if it fails.
var operationWords = map[interpreter.Operation]struct{ task, loss string }{
	interpreter.GetReplicas:     {"read its replicas", "Karmada sends it nowhere"},
	interpreter.ReviseReplica:   {"set its replicas", "Karmada does not send it"},
	interpreter.GetDependencies: {"list its dependencies", "none of them follows it"},
	interpreter.Retain:          {"tell what to retain of the member's object", "Karmada cannot update it"},
}

// unanswered words an interpreter's failure on doc. It is at the script, or else at the template.
func unanswered(failure *interpreter.Failure, operation interpreter.Operation, doc object.Document) Note {
	who, reason, words := "Karmada's interpreter", failure.Reason, operationWords[operation]
	if failure.Source != nil {
		who = failure.Source.Ref.String()
	}
	note := Note{Policy: failure.Source, At: failure.At}
	if note.IsUnchecked = failure.IsUnknown; failure.IsUnknown {
		note.Finding = finding.InterpreterFailed.At(nil, "%s was to %s, but %s", who, words.task, reason)
	} else {
		if finding.IsSecret(doc, nil) {
			reason = "its error is hidden, since it may quote a secret"
		}
		note.Finding = finding.InterpreterFailed.At(nil, "%s cannot %s, so %s: %s", who, words.task, words.loss, reason)
	}
	if note.Object = object.RefOf(doc); operation == interpreter.GetDependencies {
		note.Severity = finding.Warning // the template itself is delivered
	}
	return note
}

// unanswered is a doubt about the policy where a webhook has the answer, since that holds for the whole kind.
func (p *placement) unanswered(failure *interpreter.Failure, operation interpreter.Operation) Note {
	if !failure.IsWebhook() {
		return unanswered(failure, operation, p.doc)
	}
	found := finding.Unpredictable.At(placementPath,
		"%s decides the replicas or dependencies of each %s, so the deliveries are checked without its changes",
		failure.Source.Ref, text(p.doc, "kind"))
	if p.policy == nil {
		return Note{Finding: found}
	}
	return p.policy.note(found)
}

// interpretedBy records a failure to read or set the replicas, and reports whether Karmada may still deliver.
func (p *placement) interpretedBy(failure *interpreter.Failure, operation interpreter.Operation) (goesOn bool) {
	if failure == nil {
		return true
	}
	note := p.unanswered(failure, operation)
	notes := &p.notes
	if failure.IsWebhook() {
		notes = &p.doubts
	}
	if !slices.ContainsFunc(*notes, func(other Note) bool { return other.Message == note.Message }) {
		*notes = append(*notes, note)
	}
	return failure.IsUnknown
}

// Conflicts returns the refusals of the customizations that do the job of an earlier one.
func (f *Fleet) Conflicts() (findings []finding.Finding) {
	for _, conflict := range f.interpreters.Conflicts {
		found := finding.PolicyRefused.At(conflict.At, "%s", conflict.Reason).WithHint("keep one of the two")
		found.Object = conflict.Source.Ref
		findings = append(findings, found.At(conflict.Source, conflict.At))
	}
	return findings
}

// Retain returns what Karmada puts to a member that has the object already: a delivery's Content with what is kept of
// observed, the member's object. That is its resourceVersion, finalizers and owners, the labels and annotations that
// its managed-labels and managed-annotations do not list, and what the kind's native code or Lua script retains.
//
// If the interpreter gives no answer, the note says why, and the object lacks its part. Unless the note IsUnchecked,
// Karmada sends no update. Neither document is modified.
func (f *Fleet) Retain(desired, observed object.Document) (object.Document, *Note) {
	put, held := &unstructured.Unstructured{Object: maps.Clone(desired)}, &unstructured.Unstructured{Object: observed}
	ownMap(put.Object, "metadata")
	put.SetResourceVersion(held.GetResourceVersion())
	put.SetFinalizers(held.GetFinalizers())
	put.SetOwnerReferences(held.GetOwnerReferences())
	util.RetainAnnotations(put, held)
	util.RetainLabels(put, held)
	retained, failure := f.interpreters.Retained(put.Object, observed)
	if failure == nil {
		return retained, nil
	}
	if finding.IsSecret(observed, nil) {
		return retained, new(unanswered(failure, interpreter.Retain, observed))
	}
	return retained, new(unanswered(failure, interpreter.Retain, desired))
}
