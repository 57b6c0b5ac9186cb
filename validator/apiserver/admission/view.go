package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

const registrationGroup = "admissionregistration.k8s.io"

var (
	namespaceKind    = schema.GroupKind{Kind: "Namespace"}
	accountKind      = schema.GroupKind{Kind: "ServiceAccount"}
	limitRangeKind   = schema.GroupKind{Kind: "LimitRange"}
	quotaKind        = schema.GroupKind{Kind: "ResourceQuota"}
	priorityKind     = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeKind      = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingressClassKind = schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
	webhooksKind     = schema.GroupKind{Group: registrationGroup, Kind: "MutatingWebhookConfiguration"}
	validatingKind   = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingAdmissionPolicy"}
	mutatingKind     = schema.GroupKind{Group: registrationGroup, Kind: "MutatingAdmissionPolicy"}
)

// Kinds are those that any scope is asked for. Accounts, autoscalers and params are read only where they matter.
var Kinds = []schema.GroupKind{
	namespaceKind, limitRangeKind, quotaKind, priorityKind, runtimeKind, storageClassKind, ingressClassKind,
	webhooksKind, validatingKind, bindingKind(validatingKind), mutatingKind, bindingKind(mutatingKind),
}

// QuotaKinds are those that a scope with a quota is asked for too.
var QuotaKinds = []schema.GroupKind{accountKind, claimKind, scalers[0].kind, scalers[1].kind}

func bindingKind(policy schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: policy.Group, Kind: policy.Kind + "Binding"}
}

// A view is one target of a scope as it will be: the input, over what a cluster or a snapshot holds.
// Each part is read when it is first needed. It is safe for concurrent use.
type view struct {
	chain *Chain
	in    *scope.Scope
	set   *schemas.Set
	// held is the live cluster, a snapshot or nil.
	held       scope.Lister
	strategyOf func(*schemas.Kind) *apiserver.Strategy

	namespaces memo.Map[string, *namespace]
	written    memo.Map[schema.GroupKind, map[string]*object.Object]
	found      memo.Map[object.Key, lookup]
	params     memo.Map[paramsKey, params]
	policies   memo.Lazy[*policies]
	plugins    memo.Map[string, *plugin]
	versions   memo.Lazy[runtime.EquivalentResourceMapper]
}

type viewKey struct {
	set   *schemas.Set
	rules scope.Lister
}

func (chain *Chain) viewOf(r Request) *view {
	return scope.Derived(r.Scope.Cache, viewKey{r.Target.Schemas, r.Target.Rules}, func() *view {
		return &view{
			chain: chain, in: r.Scope, set: r.Target.Schemas, held: cmp.Or(r.Scope.Current, r.Target.Rules),
			strategyOf: r.Strategy,
		}
	})
}

func (v *view) release() int { return int(v.set.Release) }

// desired lists the input's objects, whose Lister has those that name no namespace under "default".
func (v *view) desired(ctx context.Context, from scope.Lister, kind schema.GroupKind, namespace string) (
	objects []*object.Object,
) {
	if from == nil {
		return nil
	}
	objects, _ = from.List(ctx, kind, namespace) // the only error is the context's
	implied := cmp.Or(v.in.DefaultNamespace, "default")
	if namespace == implied && implied != "default" {
		unnamed, _ := from.List(ctx, kind, "default")
		objects = append(objects, unnamed...)
	}
	return slices.DeleteFunc(objects, func(obj *object.Object) bool {
		kind, _ := v.set.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
		return namespace != "" && cmp.Or(obj.Ref.Namespace, implied) != namespace ||
			schemas.IsBuiltInGroup(obj.Ref.Group()) && (kind == nil || !kind.Served())
	})
}

// list returns the objects of a kind that will be there, those that are there already first.
// The namespace is empty for a kind that has none.
func (v *view) list(ctx context.Context, kind schema.GroupKind, namespace string) ([]*object.Object, finding.Gaps) {
	desired := v.desired(ctx, v.in.Desired, kind, namespace)
	if v.held == nil {
		return desired, finding.Gaps{}
	}
	held, err := v.held.List(ctx, kind, namespace)
	isWritten := map[string]bool{}
	for _, obj := range desired {
		isWritten[obj.Ref.Name] = true
	}
	held = slices.DeleteFunc(held, func(obj *object.Object) bool {
		return isWritten[obj.Ref.Name] || v.removal(ctx, obj.Ref) != scope.NotRemoved
	})
	return append(held, desired...), v.unread(kind, err)
}

func (v *view) removal(ctx context.Context, ref object.Ref) scope.Removal {
	if v.in.Rollout == nil {
		return scope.NotRemoved
	}
	return v.in.Rollout.Removal(ctx, ref)
}

func (v *view) unread(kind schema.GroupKind, err error) finding.Gaps {
	if err == nil {
		return finding.Gaps{}
	}
	gap := finding.Gap{Source: v.in.Name + ": " + kind.Kind, Reason: "what admission makes of them: "}
	switch {
	case v.in.Current == nil:
		gap.Source, gap.Reason = "the snapshot: "+kind.Kind, gap.Reason+err.Error()
	case errors.Is(err, scope.ErrForbidden):
		gap.Reason += "they may not be read"
	default:
		gap.Reason += err.Error()
		return finding.Gaps{Incomplete: []finding.Gap{gap}}
	}
	return finding.Gaps{Skipped: []finding.Gap{gap}}
}

func hasGaps(gaps finding.Gaps) bool { return gaps.Skipped != nil || gaps.Incomplete != nil }

// A lookup is what is known of one object. With neither obj nor absence, it may or may not be there.
type lookup struct {
	obj *object.Object
	// absence says why it is not there, and doubt why that is not certain.
	absence, doubt string
	gaps           finding.Gaps
}

func (v *view) get(ctx context.Context, ref object.Ref) lookup {
	return v.found.Get(ref.Key(), func() (found lookup) {
		written := v.writtenAs(ctx, ref)
		var err error
		if v.held != nil && (v.in.Current != nil || ref.GroupKind() != accountKind) {
			found.obj, err = v.held.Get(ctx, ref)
		}
		if written != nil {
			if found.obj != nil && (ref.GroupKind() == namespaceKind || ref.GroupKind() == accountKind) {
				written = &object.Object{Ref: written.Ref, Content: overLive(written.Content, found.obj.Content),
					Source: written.Source}
			}
			return lookup{obj: written}
		}
		switch removal := v.removal(ctx, ref); {
		case found.obj == nil && err == nil && v.in.Current != nil:
			found.absence = "is in neither the cluster nor the input"
		case removal == scope.Pruned:
			found.absence = "is removed by this change, and pruned"
		case removal == scope.Removed:
			found.absence, found.doubt = "is removed by this change", "once what is removed is deleted"
		default:
			found.gaps = v.unread(ref.GroupKind(), err)
		}
		if found.absence != "" && v.in.Rollout != nil && v.in.Rollout.IsPartial() {
			found.doubt = "unless the input that could not be read sees to it"
		}
		return found
	})
}

// before returns an object as the cluster or the base has it, or nil.
func (v *view) before(ctx context.Context, ref object.Ref) *object.Object {
	for _, earlier := range []scope.Lister{v.held, v.in.Base} {
		if earlier != nil {
			if obj, _ := earlier.Get(ctx, ref); obj != nil {
				return obj
			}
		}
	}
	return nil
}

// writtenAs returns the input's object, or nil. One of a kind without namespaces may name any.
func (v *view) writtenAs(ctx context.Context, ref object.Ref) *object.Object {
	return v.written.Get(ref.GroupKind(), func() map[string]*object.Object {
		byName := map[string]*object.Object{}
		for _, obj := range v.desired(ctx, v.in.Desired, ref.GroupKind(), "") {
			byName["/"+obj.Ref.Name] = obj
			byName[cmp.Or(obj.Ref.Namespace, v.in.DefaultNamespace, "default")+"/"+obj.Ref.Name] = obj
		}
		return byName
	})[ref.Namespace+"/"+ref.Name]
}

// accepted returns an object as the Go type T. It reports false for one that the server would refuse,
// which has no effect, and for one with values that a tool fills in later.
func accepted[T any, P interface {
	*T
	runtime.Object
}](v *view, obj *object.Object) (P, bool) {
	typed, isRead := apiserver.Typed[T, P](obj.Content)
	kind, _ := v.set.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	// To validate a policy is to compile it, which tells as much.
	if !isRead || obj.Source == nil || kind == nil || kind.Kind == validatingKind.Kind || kind.Kind == mutatingKind.Kind {
		return typed, isRead
	}
	outcome, err := v.strategyOf(kind).Create(obj.Content)
	return typed, err == nil && len(outcome.Errors(v.release(), nil)) == 0
}
