package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

func (s *subject) validateByPolicies() error {
	for _, call := range s.invocations(s.policiesInView().validating) {
		if s.passesAtOnce(call) {
			continue
		}
		// This is slower, but tells which field is at fault, and whether that is known.
		e, err := s.newEvaluation(call)
		if err != nil {
			return err
		}
		e.report(e.validate())
	}
	return nil
}

// passesAtOnce puts the object to a policy as the Go type that it is.
func (s *subject) passesAtOnce(call invocation) bool {
	if s.old != nil && s.old.kind != s.kind || call.kind != s.kind.GroupVersionKind() {
		return false
	}
	if s.input == nil {
		s.input, _ = admission.NewVersionedAttributes(s.attributes(), call.kind, objectInterfaces{s.view})
		if s.input == nil {
			return false
		}
	}
	e := &evaluation{Context: s.ctx, subject: s, invocation: call, attributes: s.input}
	return passes(e.validate())
}

func (e *evaluation) validate() validating.ValidateResult {
	return e.program().validator.Validate(e, e.resource, e.attributes, nil, e.namespaceObject(),
		celconfig.RuntimeCELCostBudget, nil)
}

func passes(result validating.ValidateResult) bool {
	return !slices.ContainsFunc(result.Decisions, func(decision validating.PolicyDecision) bool {
		return decision.Action == validating.ActionDeny
	}) && !slices.ContainsFunc(result.AuditAnnotations, func(annotation validating.PolicyAuditAnnotation) bool {
		return annotation.Action == validating.AuditAnnotationActionError
	})
}

func (e *evaluation) report(result validating.ValidateResult) {
	s, validations := e.subject, e.program().validations
	for i, decision := range result.Decisions {
		r := denial{path: e.lastRead, message: decision.Message}
		if len(result.Decisions) == len(validations) {
			if path, hasRun := e.lastReads[validations[i].Expression]; hasRun {
				r.path = path
			}
		}
		switch {
		case decision.Action != validating.ActionDeny:
			continue
		case decision.Evaluation == validating.EvalError:
			if r.message = e.failure(decision.Message); r.message == "" {
				continue
			}
		case e.mayQuoteSecret():
			r.message = cmp.Or(validations[i].Message, "failed expression: "+validations[i].Expression)
		}
		r.message = e.String() + ": " + strings.Join(strings.Fields(r.message), " ")
		if slices.Contains(r.path.Keys(), "resources") {
			r.doubt = s.limitsDoubt()
		}
		if e.comesTooLate() {
			r.doubt = "once the policy, which is applied after it, is in effect"
		}
		if e.binding.denies {
			s.refuse(r)
		} else {
			s.warn(r)
		}
	}
	for _, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError {
			if text := e.failure(annotation.Error); text != "" {
				s.refuse(denial{path: e.lastRead, message: e.String() + ": " + text})
			}
		}
	}
}

// comesTooLate reports whether a new policy follows a CRD or a Namespace, which tools apply before all else.
func (e *evaluation) comesTooLate() bool {
	obj := e.subject.Object
	return e.written != nil && (obj.Ref.Kind == "CustomResourceDefinition" || obj.Ref.GroupKind() == namespaceKind) &&
		obj.Position().Compare(e.written.Position()) < 0
}

// failure returns what to say of an expression that has failed, or "" if that refuses nothing for certain.
func (e *evaluation) failure(text string) string {
	switch {
	case e.lacking != "":
		e.subject.skipPolicy(e.admissionPolicy, "it needs "+e.lacking)
		return ""
	case e.ignoresFailure:
		return ""
	case e.mayQuoteSecret():
		return "an expression fails on it, with an error that may quote a Secret"
	}
	return strings.Join(strings.Fields(text), " ")
}
