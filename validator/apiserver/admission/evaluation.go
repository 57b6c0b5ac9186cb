package admission

import (
	"context"
	"errors"
	"slices"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// An evaluation is the input of a policy's expressions, and the context that they run in.
// What is not known is an error there. CEL passes over an error that cannot change the result,
// as in `unknown || true`, so a policy is skipped only where it does need the value.
type evaluation struct {
	context.Context
	subject *subject
	invocation
	attributes *admission.VersionedAttributes
	doc, old   object.Document
	// isWatched has each field of the object looked at as it is read, which is slower.
	isWatched bool

	// lacking names the last thing that was asked for and is not known.
	lacking string
	// lastRead is the last field of the object that was read, and lastReads that of each expression.
	lastRead  object.Path
	lastReads map[string]object.Path
}

type evaluationKey struct{}

func (e *evaluation) Value(key any) any {
	if key == (evaluationKey{}) {
		return e
	}
	return e.Context.Value(key)
}

func (s *subject) newEvaluation(call invocation) (e *evaluation, err error) {
	e = &evaluation{Context: s.ctx, subject: s, invocation: call, isWatched: true}
	apiVersion := call.kind.GroupVersion().String()
	if e.doc, err = s.in(apiVersion); err != nil {
		return nil, err
	}
	e.attributes = &admission.VersionedAttributes{
		Attributes: s.attributes(), VersionedKind: call.kind,
		VersionedObject: admission.NewLazyObject(&unstructured.Unstructured{Object: e.doc}),
	}
	if s.old != nil {
		e.old, err = s.old.in(apiVersion)
		e.attributes.VersionedOldObject = admission.NewLazyObject(&unstructured.Unstructured{Object: e.old})
	}
	return e, err
}

func (e *evaluation) namespaceObject() *corev1.Namespace {
	if e.subject.namespace == nil {
		return nil
	}
	return e.subject.namespace.typed
}

// mayQuoteSecret reports whether what an expression puts out may hold a Secret's value.
func (e *evaluation) mayQuoteSecret() bool {
	return finding.IsSecret(e.doc, nil) || e.old != nil && finding.IsSecret(e.old, nil) ||
		e.param != nil && finding.IsSecret(e.param.Content, nil)
}

var errUnknown = errors.New("not in view")

func (e *evaluation) lacks(what string) error {
	e.lacking = what
	return errUnknown
}

// resolve returns a variable, or false for one that the server's own code has right.
func (e *evaluation) resolve(name string) (any, bool) {
	n := e.subject.namespace
	switch {
	case name == cel.ObjectVarName && e.isWatched:
		return watcher(e.readObject).wrap(e.doc, nil), true
	case name == cel.OldObjectVarName && e.isWatched && e.old != nil:
		return watcher(e.readOld).wrap(e.old, nil), true
	case name == cel.ParamsVarName && e.param != nil:
		return e.param.Content, true
	case name == cel.AuthorizerVarName, name == cel.RequestResourceAuthorizerVarName:
		return types.WrapErr(e.lacks("the authorizer")), true
	case name == cel.RequestVarName:
		return watcher(e.readRequest).wrap(e.request(), nil), true
	case name == cel.NamespaceVarName && n != nil && n.typed == nil:
		return watcher(e.readNamespace).wrap(object.Document{"metadata": object.Document{"name": n.name}}, nil), true
	}
	return nil, false
}

func (e *evaluation) request() object.Document {
	request := cel.CreateAdmissionRequest(e.attributes.Attributes, metav1.GroupVersionResource(e.resource),
		metav1.GroupVersionKind(e.kind))
	request.Options = runtime.RawExtension{}
	doc, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(request) // it has only plain fields
	return doc
}

func (e *evaluation) readRequest(path object.Path) error {
	switch path[0].Key {
	case "userInfo":
		return e.lacks("the user")
	case "options":
		return e.lacks("the client's options")
	}
	return nil
}

func (e *evaluation) readNamespace(path object.Path) error {
	if !object.NewPath("metadata", "name").Within(path) {
		return e.lacks("the Namespace " + e.subject.namespace.name + ", which is not in view")
	}
	return nil
}

func (e *evaluation) readObject(path object.Path) error {
	s := e.subject
	for _, field := range s.unknown {
		if path.Within(field.path) {
			return e.lacks(field.lacking + ", which is not in view")
		}
	}
	if s.Object.Source != nil && placeholder.At(s.Object.Content, s.written(path)) {
		return e.lacks("a value that is filled in later")
	}
	if s.parent == nil && !s.isMerged && slices.ContainsFunc(s.Outcome.Allocated(), path.Within) {
		return e.lacks("an address or a port that the server picks")
	}
	// A loop takes the next item before it finds that it is done. A key that is not there may be a Secret's value.
	if _, isThere := path.Get(e.doc); !path.Last().IsIndex && (isThere || !e.mayQuoteSecret()) {
		e.lastRead = path
	}
	return nil
}

func (e *evaluation) readOld(path object.Path) error {
	if old := e.subject.Old; old.Source != nil && (placeholder.At(old.Content, path) || path[0].Key == "status") {
		return e.lacks("what only the live object has")
	}
	return nil
}

// A watchedProgram is one expression.
type watchedProgram struct {
	celgo.Program
	expression string
}

func (p watchedProgram) ContextEval(ctx context.Context, variables any) (ref.Val, *celgo.EvalDetails, error) {
	e := ctx.Value(evaluationKey{}).(*evaluation)
	// The limit on cost bounds its time, so it needs no context.
	value, details, err := p.Eval(activation{variables.(interpreter.Activation), e})
	if e.isWatched {
		if e.lastReads == nil {
			e.lastReads = map[string]object.Path{}
		}
		e.lastReads[p.expression] = e.lastRead
	}
	return value, details, err
}

type activation struct {
	interpreter.Activation
	evaluation *evaluation
}

func (a activation) ResolveName(name string) (any, bool) {
	if value, isOwn := a.evaluation.resolve(name); isOwn {
		return value, true
	}
	return a.Activation.ResolveName(name)
}
