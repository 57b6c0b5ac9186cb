package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

func (s *subject) validateByPolicies() error {
	for _, call := range s.invocations(s.policiesInView().validating) {
		e, result, err := s.evaluate(call, false)
		if err == nil && !passes(result) {
			// Once more, to learn which field is at fault, and whether it is known.
			if e, result, err = s.evaluate(call, true); err == nil {
				e.report(result)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) evaluate(call invocation, isWatched bool) (*evaluation, validating.ValidateResult, error) {
	e, err := s.newEvaluation(call, isWatched)
	if err != nil {
		return nil, validating.ValidateResult{}, err
	}
	return e, call.program().validator.Validate(e, call.resource, e.attributes, nil, e.namespaceObject(),
		celconfig.RuntimeCELCostBudget, nil), nil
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
		r := refusal{path: e.lastRead, message: decision.Message}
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
		if e.binding.denies {
			s.refuse(r)
		} else {
			s.warn(r)
		}
	}
	for _, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError {
			if text := e.failure(annotation.Error); text != "" {
				s.refuse(refusal{path: e.lastRead, message: e.String() + ": " + text})
			}
		}
	}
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
