package admission

import (
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/fleetvet/fleetvet/validator/apiserver"
)

// A webhook mutates. Only what it takes is known of it.
type webhook struct {
	name  string
	match *matcher
	// conditions is nil if it has none.
	conditions func() *program
}

func (c *check) readWebhooks(all *policies) (webhooks []webhook) {
	for _, obj := range c.listed(webhooksKind, all) {
		// One that is faulty as it is written may be completed by whatever issues its certificate.
		configuration, _ := apiserver.Typed[registration.MutatingWebhookConfiguration](obj.Content)
		for _, hook := range configuration.Webhooks {
			resources := &registration.MatchResources{
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, MatchPolicy: hook.MatchPolicy,
			}
			for _, rule := range hook.Rules {
				resources.ResourceRules = append(resources.ResourceRules,
					registration.NamedRuleWithOperations{RuleWithOperations: rule})
			}
			w := webhook{name: hook.Name, match: newMatcher(resources)}
			if len(hook.MatchConditions) > 0 {
				w.conditions = sync.OnceValue(func() *program {
					options := cel.OptionalVariableDeclarations{HasAuthorizer: true}
					p, _ := newProgram(nil, hook.MatchConditions, new(registration.Fail), options)
					return p
				})
			}
			if hasRules(resources) {
				webhooks = append(webhooks, w)
			}
		}
	}
	return webhooks
}

// findWebhook notes the first webhook that may take the subject.
func (s *subject) findWebhook() {
	webhooks := s.policiesInView().webhooks
	if s.mutator != "" || len(webhooks) == 0 {
		return
	}
	attributes := s.attributes()
	for _, w := range webhooks {
		if matched := w.match.on(s, attributes); matched.isMatch && s.mayMeet(w, matched) {
			s.mutator = "the webhook " + w.name
			return
		}
	}
}

// mayMeet is false only if one of a webhook's conditions certainly is.
func (s *subject) mayMeet(w webhook, matched match) bool {
	if w.conditions == nil {
		return true
	}
	e, err := s.newEvaluation(invocation{match: matched})
	if err != nil {
		return true
	}
	result := w.conditions().conditions.Match(e, e.attributes, nil, nil)
	return result.Matches || result.Error != nil
}
