package admission

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An invocation is a policy that takes a subject, with one of its bindings and one param.
type invocation struct {
	*admissionPolicy
	binding *binding
	match
	// param is nil if there is none.
	param *object.Object
}

func (i invocation) String() string {
	if i.binding.name == i.ref.Name {
		return i.ref.String()
	}
	return i.ref.String() + " (binding " + i.binding.name + ")"
}

// invocations returns those of some policies that take the subject and can be run.
// It lists the others as skipped, or refuses the subject where the server would.
func (s *subject) invocations(policies []*admissionPolicy) (all []invocation) {
	// The server keeps a policy from shutting out its own repair.
	if len(policies) == 0 || s.kind.Group() == registrationGroup && s.kind.Kind != webhooksKind.Kind &&
		s.kind.Kind != "ValidatingWebhookConfiguration" {
		return nil
	}
	attributes := s.attributes()
	for _, p := range policies {
		matched := p.match.on(s, attributes)
		for _, b := range p.bindings {
			if !matched.isMatch || !b.denies && !b.warns {
				continue
			}
			bound, call := b.match.on(s, attributes), invocation{admissionPolicy: p, binding: b, match: matched}
			switch {
			case !bound.isMatch:
			case matched.isUnsure || bound.isUnsure:
				s.skipPolicy(p, "it needs the labels of the namespace "+s.namespace.name+", which is not in view")
			case p.hasBlanks:
				s.skipPolicy(p, "it has a Flux or Argo CD placeholder")
			case p.program().err != nil:
				s.skipPolicy(p, "it does not compile")
			case matched.kind != s.kind.GroupVersionKind() && s.kind.Custom != nil &&
				object.Field[string](s.kind.Custom.CRD, "spec", "conversion", "strategy") == "Webhook":
				s.skipPolicy(p, "it takes "+s.kind.Kind+" in another version, which only a webhook can make")
			default:
				all = append(all, s.withParams(call)...)
			}
		}
	}
	return all
}

// skipPolicy lists a policy as skipped. One that mutates may then mend anything.
func (s *subject) skipPolicy(p *admissionPolicy, reason string) {
	s.skip(p.ref.String(), reason)
	if p.ref.Kind == mutatingKind.Kind && s.mutator == "" {
		s.mutator = "the " + p.ref.String()
	}
}

// skipPolicies lists all policies that may take the subject.
func (s *subject) skipPolicies(reason string) {
	all, attributes := s.policiesInView(), s.attributes()
	for _, p := range slices.Concat(all.mutating, all.validating) {
		if !s.Stored && p.match.on(s, attributes).isMatch {
			s.skipPolicy(p, "on "+s.kind.String()+": "+reason)
		}
	}
}
