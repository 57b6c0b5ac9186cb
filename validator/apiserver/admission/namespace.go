package admission

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// A namespace holds the rules of one.
type namespace struct {
	name string
	lookup
	// typed is nil if the Namespace is not in view, or has a label that a tool fills in later.
	typed  *corev1.Namespace
	quotas []*Quota
	// quotaGaps is set if they could not be read.
	quotaGaps finding.Gaps
	charged   memo.Map[*schemas.Kind, bool]
	rules     memo.Lazy[*podRules]
	// autoscaled holds the least replicas of each workload that is scaled, by kind and name.
	autoscaled memo.Lazy[map[[2]string]int64]
}

var standingNamespaces = []string{
	metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease,
}

func (v *view) namespaceNamed(ctx context.Context, name string) *namespace {
	return v.namespaces.Get(name, func() *namespace {
		n := &namespace{name: name, lookup: v.get(ctx, object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name})}
		if slices.Contains(standingNamespaces, name) || v.in.Rollout != nil && v.in.Rollout.CreatesNamespace(name) {
			n.absence = ""
		}
		if n.obj != nil && (n.obj.Source == nil || !placeholder.Below(n.obj.Content, object.NewPath("metadata", "labels"))) {
			n.typed, _ = apiserver.Typed[corev1.Namespace](n.obj.Content)
		}
		n.quotas, n.quotaGaps = v.quotasOf(ctx, name)
		return n
	})
}

// checkLifecycle refuses a new object in a namespace that is not there, or is on its way out.
func (s *subject) checkLifecycle() {
	n := s.namespace
	if n == nil || s.isRefused() {
		return
	}
	s.note(n.gaps)
	s.note(n.quotaGaps)
	switch path := object.NewPath("metadata", "namespace"); {
	case n.absence != "" && !s.restsOnPlaceholder(path, ""):
		s.add(s.reporter(true, n.doubt).at(path, "the namespace "+finding.Quote(n.name)+" "+n.absence).
			WithHint("add the Namespace to the input, or use another"))
	case n.typed != nil && n.typed.Status.Phase == corev1.NamespaceTerminating && s.Old == nil:
		s.add(s.reporter(true, "").at(path, "the namespace "+finding.Quote(n.name)+" is being deleted").
			WithHint("wait until it is gone, and create it again"))
	}
}

// podRules are what a namespace asks of pods and claims.
type podRules struct {
	security podsecurity.Policy
	// guessed is the file that security is from, if that is only nearby.
	guessed     string
	limitRanges []*corev1.LimitRange
	// limitsDoubt says why the defaults that a container gets are not certain.
	limitsDoubt string
	hasQuotas   bool
	gaps        finding.Gaps
}

func (r *podRules) any() bool {
	return r.hasQuotas || len(r.limitRanges) > 0 ||
		r.security.Enforce.Level != podsecurity.LevelPrivileged || r.security.Warn.Level != podsecurity.LevelPrivileged
}

func (c *check) namespaceRules() *podRules {
	n := c.namespace
	rules := n.rules.Get(func() *podRules {
		r := &podRules{hasQuotas: len(n.quotas) > 0}
		c.readSecurity(r)
		c.readLimitRanges(r)
		r.gaps = r.gaps.Join(n.gaps).Join(n.quotaGaps)
		return r
	})
	c.note(rules.gaps)
	return rules
}

func (c *check) readLimitRanges(r *podRules) {
	objects, gaps := c.list(c.ctx, limitRangeKind, c.namespace.name)
	if r.gaps = r.gaps.Join(gaps); hasGaps(gaps) {
		r.limitsDoubt = "unless a LimitRange that could not be read gives defaults"
	}
	defaults := [2]corev1.ResourceList{{}, {}}
	for _, obj := range objects {
		limitRange, isAccepted := accepted[corev1.LimitRange](c.view, obj)
		if !isAccepted {
			r.limitsDoubt = "unless the LimitRange " + obj.Ref.Name + " gives defaults"
			continue
		}
		r.limitRanges = append(r.limitRanges, limitRange)
		for _, limit := range limitRange.Spec.Limits {
			for i, given := range []corev1.ResourceList{limit.Default, limit.DefaultRequest} {
				for name, amount := range given {
					if earlier, isGiven := defaults[i][name]; isGiven && !earlier.Equal(amount) {
						r.limitsDoubt = "if, of the LimitRanges' different defaults, the server takes the first"
					}
				}
				maps.Copy(defaults[i], given)
			}
		}
	}
	if len(objects) == 0 && r.hasQuotas {
		for _, obj := range c.desired(c.ctx, c.in.Nearby, limitRangeKind, c.namespace.name) {
			r.limitsDoubt = "unless the LimitRange in " + obj.File() + " is in the same cluster"
		}
	}
}
