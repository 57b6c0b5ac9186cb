package apiserver

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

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

// BuiltIn returns the strategy of a built-in kind, or nil if the imported code has none for that version.
func BuiltIn(apiVersion, kind string) *Strategy {
	versioned := schema.FromAPIVersionAndKind(cmp.Or(renamedVersions[apiVersion], apiVersion), kind)
	if !Scheme().Recognizes(versioned) {
		return nil
	}
	strategy := strategies()[versioned.Group][kind]
	s := newStrategy(versioned, strategy)
	s.decode, s.fieldManager = s.decodeBuiltIn, sync.OnceValues(s.builtInFieldManager)
	switch {
	case versioned.Group == "" && kind == "Service":
		s.prepare = s.prepareService
	case versioned.Group == "" && kind == "Pod":
		s.validate = s.validatePod
	case versioned.Group == "" && kind == "Namespace":
		s.validate = s.validateNamespace
	case versioned.Group == authorization.GroupName && kind != "SelfSubjectRulesReview":
		s.validate = validateAccessReview
	case strategy == nil:
		return nil
	}
	return s
}

// validatePod allows for ServiceAccount admission, which is on by default and gives an account to a pod that names
// none.
func (s *Strategy) validatePod(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	return slices.DeleteFunc(s.validateByStrategy(ctx, obj, old), func(err *field.Error) bool {
		return strings.HasSuffix(err.Detail, "when serviceAccountName is not set")
	})
}

// validateNamespace adds the check of PodSecurity admission, which is on by default, on its own labels.
func (s *Strategy) validateNamespace(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	errs := s.validateByStrategy(ctx, obj, old)
	if namespace, isNamespace := obj.(*core.Namespace); isNamespace {
		_, labelErrs := podsecurity.PolicyToEvaluate(namespace.Labels, podsecurity.Policy{})
		if before, isUpdate := old.(*core.Namespace); isUpdate {
			_, known := podsecurity.PolicyToEvaluate(before.Labels, podsecurity.Policy{})
			if reflect.DeepEqual(known, labelErrs) {
				return errs
			}
		}
		errs = append(errs, labelErrs...)
	}
	return errs
}

func validateAccessReview(ctx context.Context, obj, _ runtime.Object) field.ErrorList {
	switch review := obj.(type) {
	case *authorization.SubjectAccessReview:
		return authorizationvalidation.ValidateSubjectAccessReviewCreate(ctx, Scheme(), review)
	case *authorization.SelfSubjectAccessReview:
		return authorizationvalidation.ValidateSelfSubjectAccessReviewCreate(ctx, Scheme(), review)
	case *authorization.LocalSubjectAccessReview:
		if review.Namespace == "" && review.Spec.ResourceAttributes != nil {
			review.Namespace = review.Spec.ResourceAttributes.Namespace // kubectl -n supplies it
		}
		return authorizationvalidation.ValidateLocalSubjectAccessReviewCreate(ctx, Scheme(), review)
	}
	return nil
}
