package check

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

const enforcesMountableSecrets = "kubernetes.io/enforce-mountable-secrets"

// admissionWords are found in the text of every object that isAdmissionRule picks.
var admissionWords = []string{
	"Namespace", "LimitRange", "ResourceQuota", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass",
	"MutatingWebhookConfiguration", "AdmissionPolicy", enforcesMountableSecrets,
}

func isAdmissionRule(obj *object.Object) bool {
	return slices.Contains(admission.Kinds, obj.Ref.GroupKind()) || guardsSecrets(obj)
}

func guardsSecrets(obj *object.Object) bool {
	return object.Field[any](obj.Content, "metadata", "annotations", enforcesMountableSecrets) != nil
}

// prepareAdmission tells the scopes what admission needs beside their own objects. rules are the input's, in order.
func (r *run) prepareAdmission(ctx context.Context, rules []*object.Object) {
	r.input.Index(admission.Kinds, rules)
	if slices.ContainsFunc(rules, func(obj *object.Object) bool { return obj.Ref.Kind == "ResourceQuota" }) {
		r.indexAtOnce(ctx, admission.QuotaKinds)
	}
	hasPlainAccounts := !slices.ContainsFunc(rules, guardsSecrets)
	guesses := newNearby(ctx, r.input, rules)
	for group, in := range r.scopes {
		in.HasPlainAccounts, in.Cache = hasPlainAccounts, &scope.Cache{}
		in.Rollout = &rollout{r, in,
			sync.OnceValue(func() []string { return r.input.CreatedNamespaces(group) }),
			sync.OnceValue(func() bool { return r.input.Failed(group) != nil }),
		}
		if r.Live == nil && in != r.fallback {
			in.Nearby = nearbyOf{guesses, group}
		}
	}
}

// indexAtOnce reads the input once for several kinds, each of which would otherwise take a reading of its own.
func (r *run) indexAtOnce(ctx context.Context, kinds []schema.GroupKind) {
	var mu sync.Mutex
	var words []string
	var objects []*object.Object
	for _, kind := range kinds {
		words = append(words, kind.Kind)
	}
	if err := r.input.Mentioning(ctx, words, func(obj *object.Object) {
		if slices.Contains(kinds, obj.Ref.GroupKind()) {
			mu.Lock()
			defer mu.Unlock()
			objects = append(objects, obj)
		}
	}); err == nil {
		r.input.Keep(objects...)
		r.input.Index(kinds, objects)
	}
}

// A rollout is the applying of one group.
type rollout struct {
	*run
	in         *groupScope
	namespaces func() []string
	isPartial  func() bool
}

func (r *rollout) CreatesNamespace(name string) bool { return slices.Contains(r.namespaces(), name) }

func (r *rollout) IsPartial() bool { return r.isPartial() }

func (r *rollout) Removal(ctx context.Context, ref object.Ref) scope.Removal {
	if r.base == nil || len(r.base.changed) == 0 {
		return scope.NotRemoved
	}
	candidates := r.base.changed[r.keyOf(r.in.group, &object.Object{Ref: ref})]
	i := slices.IndexFunc(candidates, func(old *baseObject) bool { return old.group.Name == r.in.Name })
	if i < 0 || isMarkedToKeep(candidates[i].Content) || object.IsHook(candidates[i].Content) ||
		r.staysOrMoves(ctx, candidates[i].Ref) {
		return scope.NotRemoved
	}
	if way := r.in.Way; way == scope.Helm3 || way == scope.Helm4 || r.base.Prunes(candidates[i].Object) {
		return scope.Pruned
	}
	return scope.Removed
}

// staysOrMoves reports whether the group still has an object, or another that may share its cluster has gained it.
func (r *rollout) staysOrMoves(ctx context.Context, ref object.Ref) bool {
	for group, other := range r.scopes {
		if now, _ := other.Desired.Get(ctx, ref); now == nil {
			continue
		}
		if other == r.in {
			return true
		}
		if before, _ := other.Base.Get(ctx, ref); before == nil && (!group.IsCluster || !r.in.group.IsCluster) {
			return true
		}
	}
	return false
}

// nearby holds the Namespaces and LimitRanges of all groups, which may share a cluster with any other.
type nearby struct {
	// isLevelled holds the namespaces for which some group sets a Pod Security level, and isLimited those with limits.
	isLevelled, isLimited map[string]bool
	visible               func() func(*source.Group) []*object.Object
}

func newNearby(ctx context.Context, input *source.Input, rules []*object.Object) *nearby {
	n := &nearby{isLevelled: map[string]bool{}, isLimited: map[string]bool{}}
	for _, obj := range rules {
		labels := object.Field[object.Document](obj.Content, "metadata", "labels")
		if obj.Ref.Kind == "LimitRange" {
			n.isLimited[obj.Ref.Namespace] = true
		} else if labels["pod-security.kubernetes.io/enforce"] != nil || labels["pod-security.kubernetes.io/warn"] != nil {
			n.isLevelled[obj.Ref.Name] = true
		}
	}
	n.visible = sync.OnceValue(func() func(*source.Group) []*object.Object {
		return input.Visible(ctx, slices.DeleteFunc(slices.Clone(rules), func(obj *object.Object) bool {
			return obj.Ref.Kind != "LimitRange" && (obj.Ref.Kind != "Namespace" || !n.isLevelled[obj.Ref.Name])
		}))
	})
	return n
}

// nearbyOf is a Lister of the nearest ones to a group.
type nearbyOf struct {
	*nearby
	group *source.Group
}

func (n nearbyOf) Get(_ context.Context, ref object.Ref) (*object.Object, error) {
	if !n.isLevelled[ref.Name] {
		return nil, nil
	}
	for _, obj := range n.visible()(n.group) {
		if obj.Ref.Kind == ref.Kind && obj.Ref.Name == ref.Name {
			return obj, nil
		}
	}
	return nil, nil
}

func (n nearbyOf) List(_ context.Context, kind schema.GroupKind, namespace string) (found []*object.Object, _ error) {
	if !n.isLimited[namespace] && !n.isLimited[""] {
		return nil, nil
	}
	for _, obj := range n.visible()(n.group) {
		if obj.Ref.GroupKind() == kind && (obj.Ref.Namespace == namespace || obj.Ref.Namespace == "") {
			found = append(found, obj)
		}
	}
	return found, nil
}
