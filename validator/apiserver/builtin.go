package apiserver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/authorization"
	authorizationvalidation "k8s.io/kubernetes/pkg/apis/authorization/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	podsecurity "k8s.io/pod-security-admission/api"
)

// laxVersions had rules of their own, looser than those of their successors, which are all that is left to import.
var laxVersions = []schema.GroupVersionKind{
	{Group: "admissionregistration.k8s.io", Version: "v1beta1", Kind: "MutatingWebhookConfiguration"},
	{Group: "admissionregistration.k8s.io", Version: "v1beta1", Kind: "ValidatingWebhookConfiguration"},
	{Group: "apiextensions.k8s.io", Version: "v1beta1", Kind: "CustomResourceDefinition"},
	{Group: "certificates.k8s.io", Version: "v1beta1", Kind: "CertificateSigningRequest"},
	{Group: "networking.k8s.io", Version: "v1beta1", Kind: "Ingress"},
}

// BuiltIn returns the rules of a built-in kind, or nil if the imported code has none for that version.
func BuiltIn(apiVersion, kind string) *Rules {
	versioned := schema.FromAPIVersionAndKind(apiVersion, kind)
	if !scheme().Recognizes(versioned) || slices.Contains(laxVersions, versioned) {
		return nil
	}
	strategy := strategies()[versioned.Group][kind]
	rules := newRules(versioned, strategy)
	rules.decode = rules.decodeBuiltIn
	switch {
	case versioned.Group == "" && kind == "Service":
		rules.admit = rules.admitService
	case versioned.Group == "" && kind == "Namespace":
		rules.admit = rules.admitNamespace
	case versioned.Group == authorization.GroupName && kind != "SelfSubjectRulesReview":
		rules.admit = admitAccessReview
	case strategy == nil:
		return nil
	}
	return rules
}

// admitNamespace adds the check of PodSecurity admission, which is on by default, on its own labels.
func (r *Rules) admitNamespace(ctx context.Context, object runtime.Object) field.ErrorList {
	refusals := r.beforeCreate(ctx, object)
	if namespace, isNamespace := object.(*core.Namespace); isNamespace {
		_, labelRefusals := podsecurity.PolicyToEvaluate(namespace.Labels, podsecurity.Policy{})
		refusals = append(refusals, labelRefusals...)
	}
	return refusals
}

func admitAccessReview(ctx context.Context, object runtime.Object) field.ErrorList {
	switch review := object.(type) {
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
