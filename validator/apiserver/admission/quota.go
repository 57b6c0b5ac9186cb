package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/apis/core"
	corequota "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Quota is a ResourceQuota on one target of a scope.
type Quota struct {
	// Its status has the limits that will hold, and what the live cluster says is in use.
	*corev1.ResourceQuota
	isWritten bool
}

// A Charge is what an object, or its pods or claims, takes of one quota.
type Charge struct {
	Quota *Quota
	// each is what one takes. There are written of them, at least least, and surge more during a rollout.
	each                  corev1.ResourceList
	written, least, surge int64
	// isAlone says that the number is not known or does not last, so that it is judged on one.
	isAlone bool
	// isMade says that a controller makes them, and will do so again.
	isMade bool
	path   object.Path
	// reporter words a refusal for a count, and amounts one for any other resource.
	reporter, amounts reporter
}

func (v *view) quotasOf(ctx context.Context, namespace string) (quotas []*Quota, _ finding.Gaps) {
	objects, gaps := v.list(ctx, quotaKind, namespace)
	for _, obj := range objects {
		typed, isAccepted := accepted[corev1.ResourceQuota](v, obj)
		if !isAccepted {
			continue
		}
		typed.Namespace, typed.Status = namespace, corev1.ResourceQuotaStatus{Hard: typed.Spec.Hard}
		if v.in.Current != nil {
			ref := object.Ref{APIVersion: "v1", Kind: quotaKind.Kind, Namespace: namespace, Name: obj.Ref.Name}
			if live, _ := v.in.Current.Get(ctx, ref); live != nil {
				stored, _ := apiserver.Typed[corev1.ResourceQuota](live.Content)
				typed.Status.Used = stored.Status.Used
			}
		}
		quotas = append(quotas, &Quota{typed, obj.Source != nil})
	}
	return quotas, gaps
}

var evaluators = sync.OnceValue(func() quota.Registry {
	// That of ResourceClaims needs a running cluster, so they are only counted.
	all, err := corequota.NewEvaluators(nil, nil, func(r schema.GroupVersionResource) bool { return r.Group == "" })
	utilruntime.Must(err)
	return generic.NewRegistry(all)
})

func evaluatorOf(kind *schemas.Kind) quota.Evaluator {
	counted := schema.GroupResource{Group: kind.Group(), Resource: kind.Resource}
	if evaluator := evaluators().Get(counted); evaluator != nil {
		return evaluator
	}
	return generic.NewObjectCountEvaluator(counted, nil, "")
}

func (n *namespace) hasQuotaOn(kind *schemas.Kind) bool {
	return len(n.quotas) > 0 && n.charged.Get(kind, func() bool {
		return kind.Kind != "Event" && slices.ContainsFunc(n.quotas, func(q *Quota) bool {
			return len(evaluatorOf(kind).MatchingResources(quota.ResourceNames(q.Spec.Hard))) > 0
		})
	})
}

// charge refuses what no quota could take even if it were empty, and notes what the subject takes of each.
func (s *subject) charge() error {
	if s.namespace == nil || s.Scope.IsControlPlane || !s.namespace.hasQuotaOn(s.kind) ||
		s.HasBlanks && s.restsOnPlaceholder(nil, "resources") {
		return nil
	}
	evaluator := evaluatorOf(s.kind)
	usage, err := evaluator.Usage(s.obj)
	if err != nil {
		return err
	}
	for _, q := range s.namespace.quotas {
		if matches, err := evaluator.Matches(q.ResourceQuota, s.obj); err != nil {
			return err
		} else if !matches {
			continue
		}
		limited := evaluator.MatchingResources(quota.ResourceNames(q.Spec.Hard))
		c := s.newCharge(q, quota.RemoveZeros(quota.Mask(usage, limited)))
		s.charges = append(s.charges, c)
		// What is there already, the quota itself included, is not asked again. A Ledger sees whether it grows.
		if s.parent == nil && (s.Stored || s.old != nil || s.groupKind() == quotaKind && s.Object.Ref.Name == q.Name) {
			continue
		}
		if err := evaluator.Constraints(limited, s.obj); err != nil {
			s.refuseUnspecified(q, err)
		} else if over := c.exceeded(nil, 1); over != nil {
			s.refuse(denial{
				path: s.resourcePath(over[0]), message: c.describe(over, nil, 1), isFinal: isCount(over),
				doubt: c.reporterFor(over).doubt,
			})
		} else if s.Stored {
			s.checkRoomLeft(c)
		}
	}
	return nil
}

// refuseUnspecified takes an error of the form "must specify limits.cpu for: a,b; limits.memory for: b".
func (s *subject) refuseUnspecified(q *Quota, err error) {
	r := denial{
		message: "ResourceQuota " + q.Name + ": " + err.Error(), doubt: s.limitsDoubt(), topic: "resources",
		hint: "set it in each container, or give the namespace a LimitRange with defaults",
	}
	first, _, _ := strings.Cut(err.Error(), ";")
	if pod, isPod := s.obj.(*core.Pod); isPod {
		_, names, _ := strings.Cut(first, " for: ")
		eachContainer(pod, func(container *core.Container, path object.Path) {
			if r.path == nil && slices.Contains(strings.Split(names, ","), container.Name) {
				r.path = path.Child("resources")
			}
		})
	}
	s.refuse(r)
}

// resourcePath returns the field that asks for most of a resource, or else the object as a whole.
func (s *subject) resourcePath(name corev1.ResourceName) (found object.Path) {
	switch obj := s.obj.(type) {
	case *core.PersistentVolumeClaim:
		if strings.HasSuffix(string(name), "storage") {
			return object.NewPath("spec", "resources", "requests", "storage")
		}
	case *core.Service:
		if strings.HasPrefix(string(name), "services.") {
			return object.NewPath("spec", "type")
		}
	case *core.Pod:
		key, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
		var most resource.Quantity
		eachContainer(obj, func(container *core.Container, path object.Path) {
			list, amounts := "requests", container.Resources.Requests
			if isLimit {
				list, amounts = "limits", container.Resources.Limits
			}
			if amount := amounts[core.ResourceName(key)]; amount.Cmp(most) > 0 {
				most, found = amount, path.Child("resources", list, key)
			}
		})
	}
	return found
}

func (s *subject) newCharge(q *Quota, each corev1.ResourceList) Charge {
	c := Charge{
		Quota: q, each: each, written: 1, least: 1, isMade: s.parent != nil, isAlone: object.IsHook(s.root.doc),
		reporter: s.reporter(true, ""), amounts: s.reporter(false, s.limitsDoubt()),
	}
	if names := quota.ResourceNames(each); s.parent == nil && len(names) > 0 {
		c.path = s.written(s.resourcePath(slices.Max(names)))
	}
	if s.parent == nil {
		return c
	}
	workload := s.root.stored
	replicas, isFixed := controller.Replicas(workload)
	switch c.isAlone = c.isAlone || !isFixed; {
	case s.isStatefulClaim():
		c.written, c.least = s.claims, s.claims
	case !c.isAlone && (s.groupKind() == podKind || s.groupKind() == claimKind):
		c.written, c.least = replicas, s.leastReplicas()
		c.surge, c.path = controller.Surge(workload, c.least), object.NewPath("spec", "replicas")
	}
	if s.groupKind() == claimKind {
		c.path = s.written(s.resourcePath(corev1.ResourceStorage))
	}
	return c
}

// checkRoomLeft is for the next pod of a stored workload, which meets the quota as it is used now.
func (s *subject) checkRoomLeft(c Charge) {
	used := c.Quota.Status.Used
	has, isCounted := object.Field[any](s.root.doc, "status", "observedGeneration").(int64)
	if isCounted {
		has = object.Field[int64](s.root.doc, "status", "replicas")
	}
	switch over := c.exceeded(used, 1); {
	case s.groupKind() != podKind:
	case over != nil && !c.isAlone && has < c.written:
		s.add(c.reporterFor(over).at(c.path, c.describe(over, used, 1)))
	case over != nil && s.Kind.Kind == "CronJob":
		s.refuse(denial{message: c.describe(over, used, 1), doubt: "unless other pods end first"})
	case c.surge > 0 && c.exceeded(used, c.surge) != nil:
		s.add(c.noRoomToSurge(used))
	}
}

// times returns what count of them take.
func (c Charge) times(count int64) corev1.ResourceList {
	all := c.each.DeepCopy()
	for name, amount := range all {
		amount.Mul(count)
		all[name] = amount
	}
	return all
}

// exceeded returns, in order, the resources of which the quota lacks enough for count more.
func (c Charge) exceeded(used corev1.ResourceList, count int64) []corev1.ResourceName {
	more := quota.RemoveZeros(c.times(count))
	if fits, over := quota.LessThanOrEqual(quota.Mask(quota.Add(used, more), quota.ResourceNames(more)),
		c.Quota.Spec.Hard); !fits {
		return slices.Sorted(slices.Values(over))
	}
	return nil
}

// isCount reports whether any of some resources is a number of objects, which no webhook can change.
func isCount(names []corev1.ResourceName) bool {
	return slices.ContainsFunc(names, func(name corev1.ResourceName) bool {
		return name == corev1.ResourcePods || strings.HasPrefix(string(name), "count/")
	})
}

func (c Charge) reporterFor(over []corev1.ResourceName) reporter {
	if isCount(over) {
		return c.reporter
	}
	return c.amounts
}

func (c Charge) describe(over []corev1.ResourceName, used corev1.ResourceList, count int64) string {
	var parts []string
	for _, name := range over {
		hard, asked, taken := c.Quota.Spec.Hard[name], c.times(count)[name], used[name]
		part := fmt.Sprintf("%s=%s, and this takes %s", name, &hard, &asked)
		if each := c.each[name]; count > 1 && !isCount([]corev1.ResourceName{name}) {
			part += fmt.Sprintf(" (%d times %s)", count, &each)
		}
		if !taken.IsZero() {
			part += " on top of " + taken.String()
		}
		parts = append(parts, part)
	}
	return "ResourceQuota " + c.Quota.Name + " allows " + strings.Join(parts, "; ")
}

func (c Charge) noRoomToSurge(used corev1.ResourceList) finding.Finding {
	return finding.NoRoomToSurge.At(c.path, "a rollout has no room for its surge of %s: %s",
		finding.Count(int(c.surge), "pod"), c.describe(c.exceeded(used, c.surge), used, c.surge)).
		WithHint("raise the quota, or set maxSurge to 0 and maxUnavailable to 1")
}
