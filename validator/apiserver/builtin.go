package apiserver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/authorization"
	authorizationvalidation "k8s.io/kubernetes/pkg/apis/authorization/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	podsecurity "k8s.io/pod-security-admission/api"
)

// renamedVersions are gone from the imported code, which has the same types under another name.
var renamedVersions = map[string]string{"autoscaling/v2beta2": "autoscaling/v2"}

// BuiltIn returns the rules of a built-in kind, or nil if the imported code has none for that version.
func BuiltIn(apiVersion, kind string) *Strategy {
	versioned := schema.FromAPIVersionAndKind(cmp.Or(renamedVersions[apiVersion], apiVersion), kind)
	if !scheme().Recognizes(versioned) {
		return nil
	}
	strategy := strategies()[versioned.Group][kind]
	rules := newRules(versioned, strategy)
	rules.decode = rules.decodeBuiltIn
	switch {
	case versioned.Group == "" && kind == "Service":
		rules.admit = rules.admitService
	case versioned.Group == "" && kind == "Pod":
		rules.admit = rules.admitPod
	case versioned.Group == "" && kind == "Namespace":
		rules.admit = rules.admitNamespace
	case versioned.Group == authorization.GroupName && kind != "SelfSubjectRulesReview":
		rules.admit = admitAccessReview
	case strategy == nil:
		return nil
	}
	return rules
}

// admitPod allows for ServiceAccount admission, which is on by default and gives an account to a pod that names none.
func (r *Strategy) admitPod(ctx context.Context, obj runtime.Object) field.ErrorList {
	return slices.DeleteFunc(r.beforeCreate(ctx, obj), func(refusal *field.Error) bool {
		return strings.HasSuffix(refusal.Detail, "when serviceAccountName is not set")
	})
}

// admitNamespace adds the check of PodSecurity admission, which is on by default, on its own labels.
func (r *Strategy) admitNamespace(ctx context.Context, obj runtime.Object) field.ErrorList {
	refusals := r.beforeCreate(ctx, obj)
	if namespace, isNamespace := obj.(*core.Namespace); isNamespace {
		_, labelRefusals := podsecurity.PolicyToEvaluate(namespace.Labels, podsecurity.Policy{})
		refusals = append(refusals, labelRefusals...)
	}
	return refusals
}

func admitAccessReview(ctx context.Context, obj runtime.Object) field.ErrorList {
	switch review := obj.(type) {
	case *authorization.SubjectAccessReview:
		return authorizationvalidation.ValidateSubjectAccessReviewCreate(ctx, scheme(), review)
	case *authorization.SelfSubjectAccessReview:
		return authorizationvalidation.ValidateSelfSubjectAccessReviewCreate(ctx, scheme(), review)
	case *authorization.LocalSubjectAccessReview:
		if review.Namespace == "" && review.Spec.ResourceAttributes != nil {
			review.Namespace = review.Spec.ResourceAttributes.Namespace // kubectl -n supplies it
		}
		return authorizationvalidation.ValidateLocalSubjectAccessReviewCreate(ctx, scheme(), review)
	}
	return nil
}
