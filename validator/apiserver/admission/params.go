package admission

import (
	"cmp"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

type paramsKey struct {
	binding   *binding
	namespace string
}

// params are those that a binding finds for one namespace.
type params struct {
	objects []*object.Object
	// unknown says why they are not known, and fault why the server cannot use the binding.
	unknown, fault string
}

// withParams returns an invocation for each param.
func (s *subject) withParams(call invocation) (all []invocation) {
	if call.paramKind == nil || call.binding.paramRef == nil {
		return []invocation{call}
	}
	found := s.params.Get(paramsKey{call.binding, s.namespaceName()}, func() params {
		return s.findParams(*call.paramKind, call.binding.paramRef)
	})
	switch {
	case found.unknown != "":
		s.skipPolicy(call.admissionPolicy, found.unknown)
	case found.fault != "" && !call.ignoresFailure:
		s.refuse(denial{message: call.String() + ": " + found.fault, isFinal: true})
	}
	for _, call.param = range found.objects {
		all = append(all, call)
	}
	return all
}

func (s *subject) findParams(paramKind registration.ParamKind, paramRef *registration.ParamRef) params {
	ref := object.Ref{APIVersion: paramKind.APIVersion, Kind: paramKind.Kind, Name: paramRef.Name}
	kind, _ := s.set.Lookup(ref.APIVersion, ref.Kind)
	switch {
	case kind == nil:
		return params{unknown: "its params are of the kind " + ref.Kind + ", which has no schema"}
	case !kind.Namespaced && paramRef.Namespace != "":
		return params{fault: "its paramRef names a namespace, and a " + ref.Kind + " has none"}
	case kind.Namespaced:
		if ref.Namespace = cmp.Or(paramRef.Namespace, s.namespaceName()); ref.Namespace == "" {
			return params{fault: "its paramRef names no namespace, and the object has none"}
		}
	}
	objects, isComplete := s.paramObjects(ref, paramRef)
	if len(objects) == 0 && !isComplete {
		return params{unknown: "its param, " + ref.String() + ", is not in view"}
	}
	action := paramRef.ParameterNotFoundAction
	if len(objects) == 0 && action != nil && *action == registration.DenyAction {
		return params{fault: "its param, " + ref.String() + ", is not there"}
	}
	for i, obj := range objects {
		if obj.Source == nil {
			continue
		}
		if placeholder.Below(obj.Content, nil) {
			return params{unknown: "its param, " + obj.Ref.String() + ", has a value that is filled in later"}
		}
		if strategy := s.Strategy(kind); strategy != nil && obj.Ref.APIVersion == ref.APIVersion {
			param := &subject{check: s.check, kind: kind, strategy: strategy, doc: obj.Content}
			if param.obj, _ = strategy.Decode(obj.Content, ref.Namespace); param.obj != nil {
				if withDefaults, err := param.current(); err == nil {
					objects[i] = object.New(withDefaults)
				}
			}
		}
	}
	return params{objects: objects}
}

// paramObjects also reports whether there are certainly no others.
func (s *subject) paramObjects(ref object.Ref, paramRef *registration.ParamRef) (_ []*object.Object, isComplete bool) {
	if ref.Name != "" {
		found := s.get(s.ctx, ref)
		if found.obj == nil || found.absence != "" {
			return nil, found.absence != "" && found.doubt == ""
		}
		return []*object.Object{found.obj}, true
	}
	selector := selectorOf(paramRef.Selector)
	objects, gaps := s.list(s.ctx, ref.GroupKind(), ref.Namespace)
	return slices.DeleteFunc(objects, func(obj *object.Object) bool {
		return !selector.Matches(labels.Set((&unstructured.Unstructured{Object: obj.Content}).GetLabels()))
	}), s.Scope.Current != nil && !hasGaps(gaps)
}
