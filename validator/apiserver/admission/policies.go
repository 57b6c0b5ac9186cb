package admission

import (
	"cmp"
	"slices"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// policies are those of a view that have a binding, and its mutating webhooks.
type policies struct {
	validating, mutating []*admissionPolicy
	webhooks             []webhook
	gaps                 finding.Gaps
}

func (p *policies) any() bool { return len(p.validating)+len(p.mutating)+len(p.webhooks) > 0 }

// An admissionPolicy validates or mutates.
type admissionPolicy struct {
	ref object.Ref
	// written is nil if the cluster or the base has the policy already.
	written   *object.Object
	match     *matcher
	paramKind *registration.ParamKind
	// ignoresFailure lets an object pass on which the policy cannot be evaluated.
	ignoresFailure bool
	isReinvoked    bool
	// hasBlanks says that a tool fills in some of its text later.
	hasBlanks bool
	bindings  []*binding
	program   func() *program
}

type binding struct {
	name string
	// match is nil if it takes all that the policy does.
	match         *matcher
	paramRef      *registration.ParamRef
	denies, warns bool
}

func (c *check) policiesInView() *policies {
	all := c.policies.Get(func() *policies {
		all := &policies{}
		all.validating, all.mutating, all.webhooks = c.readValidating(all), c.readMutating(all), c.readWebhooks(all)
		return all
	})
	c.note(all.gaps)
	return all
}

// listed returns the objects of a kind by name, which is the order in which the server takes them.
func (c *check) listed(kind schema.GroupKind, all *policies) []*object.Object {
	objects, gaps := c.list(c.ctx, kind, "")
	if len(objects) > 0 && c.set.Preferred(kind.Group, kind.Kind) == nil {
		return nil
	}
	all.gaps = all.gaps.Join(gaps)
	return slices.SortedFunc(slices.Values(objects), func(a, b *object.Object) int {
		return cmp.Compare(a.Ref.Name, b.Ref.Name)
	})
}

func (c *check) newPolicy(obj *object.Object, match *registration.MatchResources, paramKind *registration.ParamKind,
	failure *registration.FailurePolicyType, compile func() *program,
) *admissionPolicy {
	chain, written := c.chain, obj
	if c.before(c.ctx, obj.Ref) != nil {
		written = nil
	}
	return &admissionPolicy{
		written: written,
		ref:     object.Ref{Kind: obj.Ref.Kind, Name: obj.Ref.Name}, match: newMatcher(match), paramKind: paramKind,
		ignoresFailure: failure != nil && *failure == registration.Ignore,
		hasBlanks:      obj.Source != nil && placeholder.Below(obj.Content, object.NewPath("spec")),
		program: sync.OnceValue(func() *program {
			return chain.compiled.Get(digest(object.PathStep{}, obj.Content["spec"]), compile)
		}),
	}
}

func digest(_ object.PathStep, value any) uint64 { return object.Digest(value, digest) }

func hasRules(match *registration.MatchResources) bool {
	return match != nil && len(match.ResourceRules) > 0
}

func (c *check) readValidating(all *policies) (read []*admissionPolicy) {
	bindings := map[string][]*binding{}
	for _, obj := range c.listed(bindingKind(validatingKind), all) {
		if b, isAccepted := accepted[registration.ValidatingAdmissionPolicyBinding](c.view, obj); isAccepted {
			bindings[b.Spec.PolicyName] = append(bindings[b.Spec.PolicyName], &binding{
				name: b.Name, match: newMatcher(b.Spec.MatchResources), paramRef: b.Spec.ParamRef,
				denies: slices.Contains(b.Spec.ValidationActions, registration.Deny),
				warns:  slices.Contains(b.Spec.ValidationActions, registration.Warn),
			})
		}
	}
	for _, obj := range c.listed(validatingKind, all) {
		typed, isAccepted := accepted[registration.ValidatingAdmissionPolicy](c.view, obj)
		if spec := typed.Spec; isAccepted && bindings[typed.Name] != nil && hasRules(spec.MatchConstraints) {
			p := c.newPolicy(obj, spec.MatchConstraints, spec.ParamKind, spec.FailurePolicy,
				func() *program { return compileValidating(spec) })
			p.bindings, read = bindings[typed.Name], append(read, p)
		}
	}
	return read
}

func (c *check) readMutating(all *policies) (read []*admissionPolicy) {
	bindings := map[string][]*binding{}
	for _, obj := range c.listed(bindingKind(mutatingKind), all) {
		if b, isAccepted := accepted[registration.MutatingAdmissionPolicyBinding](c.view, obj); isAccepted {
			bindings[b.Spec.PolicyName] = append(bindings[b.Spec.PolicyName], &binding{
				name: b.Name, match: newMatcher(b.Spec.MatchResources), paramRef: b.Spec.ParamRef, denies: true,
			})
		}
	}
	for _, obj := range c.listed(mutatingKind, all) {
		typed, isAccepted := accepted[registration.MutatingAdmissionPolicy](c.view, obj)
		if spec := typed.Spec; isAccepted && bindings[typed.Name] != nil && hasRules(spec.MatchConstraints) {
			p := c.newPolicy(obj, spec.MatchConstraints, spec.ParamKind, spec.FailurePolicy,
				func() *program { return compileMutating(spec) })
			p.isReinvoked = spec.ReinvocationPolicy == registration.IfNeededReinvocationPolicy
			p.bindings, read = bindings[typed.Name], append(read, p)
		}
	}
	return read
}

// mayBeMutated reports whether a policy or a webhook may mend an object that is invalid as it is written.
func (s *subject) mayBeMutated() bool {
	all := s.policiesInView()
	return len(all.mutating) > 0 || len(all.webhooks) > 0 && s.groupKind() == podKind
}
