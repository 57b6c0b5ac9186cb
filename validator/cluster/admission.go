package cluster

import (
	"context"
	"maps"
	"slices"

	admissionregistration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

var (
	admissionKinds = []schema.GroupKind{
		{Kind: "Namespace"}, {Kind: "LimitRange"}, {Kind: "ResourceQuota"}, storageClassKind, webhooksKind,
		{Group: "scheduling.k8s.io", Kind: "PriorityClass"}, {Group: "node.k8s.io", Kind: "RuntimeClass"},
		{Group: "networking.k8s.io", Kind: "IngressClass"},
	}
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	webhooksKind     = schema.GroupKind{Group: admissionregistration.GroupName, Kind: "MutatingWebhookConfiguration"}
)

// RecordAdmission returns what a cluster's admission goes by, for a snapshot. That is kept in git or in CI,
// so it has nothing that may be secret, and nothing that changes unless a rule does.
func RecordAdmission(ctx context.Context, live scope.Lister) *schemas.Admission {
	r := recorder{ctx, live, &schemas.Admission{Objects: map[string][]map[string]any{}, Unread: schemas.Unread{}},
		map[object.Key]bool{}}
	for _, kind := range admissionKinds {
		r.record(kind, "", nil)
	}
	for _, name := range []string{"ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"} {
		paramKinds := map[string]schema.GroupKind{}
		for _, policy := range r.record(schema.GroupKind{Group: admissionregistration.GroupName, Kind: name}, "", nil) {
			paramKind := object.Field[object.Document](policy.Content, "spec", "paramKind")
			paramKinds[policy.Ref.Name] = object.RefOf(paramKind).GroupKind()
		}
		bindingKind := schema.GroupKind{Group: admissionregistration.GroupName, Kind: name + "Binding"}
		for _, binding := range r.record(bindingKind, "", nil) {
			kind := paramKinds[object.Field[string](binding.Content, "spec", "policyName")]
			r.recordParams(kind, object.Field[object.Document](binding.Content, "spec", "paramRef"))
		}
	}
	return r.Admission
}

type recorder struct {
	ctx  context.Context
	live scope.Lister
	*schemas.Admission
	seen map[object.Key]bool
}

// record saves the objects of a kind, or those that are wanted, and returns them.
func (r recorder) record(kind schema.GroupKind, namespace string, wanted func(*object.Object) bool) []*object.Object {
	objects, err := r.live.List(r.ctx, kind, namespace)
	if err != nil {
		r.Unread[kind.String()] = err
		return nil
	}
	docs := r.Objects[kind.String()]
	for _, obj := range objects {
		if key := obj.Ref.Key(); !r.seen[key] && (wanted == nil || wanted(obj)) {
			r.seen[key], docs = true, append(docs, ruleOf(obj))
		}
	}
	r.Objects[kind.String()] = docs
	return objects
}

func (r recorder) recordParams(kind schema.GroupKind, paramRef object.Document) {
	var ref admissionregistration.ParamRef
	if kind.Kind == "" || kind == (schema.GroupKind{Kind: "Secret"}) ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(paramRef, &ref) != nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	r.record(kind, ref.Namespace, func(param *object.Object) bool {
		has := labels.Set((&unstructured.Unstructured{Object: param.Content}).GetLabels())
		return param.Ref.Name == ref.Name || err == nil && selector.Matches(has)
	})
}

// ruleOf returns the part of an object that admission goes by.
func ruleOf(obj *object.Object) object.Document {
	live := unstructured.Unstructured{Object: obj.Content}
	rule := unstructured.Unstructured{Object: maps.Clone(obj.Content)}
	delete(rule.Object, "metadata")
	rule.SetName(live.GetName())
	rule.SetNamespace(live.GetNamespace())
	rule.SetLabels(live.GetLabels())
	annotations := live.GetAnnotations()
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) > 0 {
		rule.SetAnnotations(annotations)
	}
	switch obj.Ref.GroupKind() {
	case storageClassKind:
		// Of two default classes, the newer counts.
		rule.SetCreationTimestamp(live.GetCreationTimestamp())
		delete(rule.Object, "parameters")
	case webhooksKind:
		webhooks := slices.Clone(object.Field[[]any](obj.Content, "webhooks"))
		for i, webhook := range webhooks {
			matching := maps.Clone(object.Field[object.Document](webhook))
			delete(matching, "clientConfig")
			webhooks[i] = matching
		}
		rule.Object["webhooks"] = webhooks
	}
	if schemas.IsBuiltInGroup(obj.Ref.Group()) {
		delete(rule.Object, "status")
	}
	return rule.Object
}
