package admission

import (
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/object"
)

// reinvocations are the policies that have run and ask to run again if the object changes after them.
type reinvocations struct {
	waiting, due []invocation
}

// after makes the waiting ones due if the subject is no longer what it was.
func (r reinvocations) after(s *subject, before object.Document) reinvocations {
	if now, _ := s.current(); !reflect.DeepEqual(before, now) {
		return reinvocations{due: append(r.due, r.waiting...)}
	}
	return r
}

// mutateByPolicies runs the policies that take the subject or, if only is set, those of them.
func (s *subject) mutateByPolicies(only []invocation) (again reinvocations, isChanged bool, _ error) {
	for _, call := range s.invocations(s.policiesInView().mutating) {
		if only != nil && !slices.Contains(only, call) {
			continue
		}
		before, err := s.current()
		if err != nil {
			return again, false, err
		}
		hasRun, err := s.mutateBy(call)
		if err != nil {
			return again, false, err
		}
		if now, _ := s.current(); hasRun && !reflect.DeepEqual(before, now) {
			again, isChanged, s.isChanged, s.isPatched = again.after(s, before), true, true, true
		}
		if hasRun && call.isReinvoked {
			again.waiting = append(again.waiting, call)
		}
	}
	return again, isChanged, nil
}

func (s *subject) mutateBy(call invocation) (hasRun bool, _ error) {
	e, err := s.newEvaluation(call)
	if err != nil {
		return false, err
	}
	program, ctx := call.program(), context.Context(e)
	if program.variables != nil {
		ctx = program.variables.CreateContext(ctx)
	}
	if program.conditions != nil {
		if result := program.conditions.Match(ctx, e.attributes, nil, nil); result.Error != nil {
			e.fail(result.Error)
			return false, nil
		} else if !result.Matches {
			return false, nil
		}
	}
	for _, patcher := range program.patchers {
		if e, err = s.newEvaluation(call); err == nil {
			err = e.patch(patcher)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// fail refuses the subject, if the failure of a mutation does that.
func (e *evaluation) fail(err error) {
	if _, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		strict := *e.admissionPolicy // the server never ignores a patch whose result it cannot read
		strict.ignoresFailure, e.admissionPolicy = false, &strict
	}
	if text := e.failure(err.Error()); text != "" {
		e.subject.refuse(denial{path: e.lastRead, message: e.String() + ": " + text, isFinal: true})
	}
}

func (e *evaluation) patch(patcher patch.Patcher) error {
	s, strategy := e.subject, e.subject.strategy
	if kind, _ := s.set.Lookup(e.kind.GroupVersion().String(), e.kind.Kind); kind != nil && s.Strategy(kind) != nil {
		strategy = s.Strategy(kind)
	}
	manager, err := strategy.FieldManager()
	if err != nil {
		return err
	}
	// Only a Go type makes the patcher refuse a field that the kind lacks.
	if typed := strategy.GoType(); typed != nil {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(e.doc, typed); err != nil {
			return err
		}
		e.attributes.VersionedObject.Set(typed)
	}
	patched, err := patcher.Patch(e, patch.Request{
		MatchedResource: e.resource, VersionedAttributes: e.attributes, ObjectInterfaces: objectInterfaces{s.view},
		Namespace: e.namespaceObject(), TypeConverter: manager.TypeConverter(),
	}, celconfig.RuntimeCELCostBudget)
	if err != nil {
		e.fail(err)
		return nil
	}
	return s.become(patched, strategy)
}

// become replaces the subject's object with a patched one, which is in the version of a strategy.
func (s *subject) become(patched runtime.Object, strategy *apiserver.Strategy) error {
	doc, err := runtime.DefaultUnstructuredConverter.ToUnstructured(patched)
	if err != nil {
		return err
	}
	if s.kind.Custom != nil {
		doc, strategy = object.NewPath("apiVersion").Set(doc, s.kind.APIVersion), s.strategy
	}
	s.encoded = nil
	s.obj, err = strategy.Decode(doc, s.namespaceName())
	return err
}
