package apiserver

import (
	"context"

	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
)

type declarativeStrategy interface {
	restStrategy
	rest.DeclarativeValidationStrategy
}

// withoutCopy spares a sound new object the deep copy that the server makes for its declarative rules.
// Whatever has an error is left to the server's code, which knows which errors count.
type withoutCopy struct{ declarativeStrategy }

func (s withoutCopy) ValidateDeclaratively(ctx context.Context, obj, old runtime.Object, errs field.ErrorList,
	op operation.Type, config rest.DeclarativeValidationConfig,
) field.ErrorList {
	if info, _ := request.RequestInfoFrom(ctx); len(errs) == 0 {
		version := schema.GroupVersion{Group: info.APIGroup, Version: info.APIVersion}
		versioned, err := Scheme().UnsafeConvertToVersion(obj, version)
		if err == nil && len(Scheme().Validate(ctx, config.Options, versioned)) == 0 {
			return nil
		}
	}
	return s.declarativeStrategy.ValidateDeclaratively(ctx, obj, old, errs, op, config)
}
