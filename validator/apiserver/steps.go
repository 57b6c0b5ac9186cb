package apiserver

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/fleetvet/fleetvet/validator/object"
)

// These are the steps of Create one by one, for admission to go between them.

// Scheme returns the built-in types.
func Scheme() *runtime.Scheme { return scheme() }

// Decode returns the object that mutating admission sees: of the internal type, with defaults, and in a namespace,
// which is empty for a kind that has none. It leaves out the values that it cannot read.
func (r *Strategy) Decode(doc object.Document, namespace string) (runtime.Object, error) {
	obj, _, err := r.decode(doc)
	if err != nil {
		return nil, err
	}
	metadata, err := meta.Accessor(obj)
	if err == nil {
		metadata.SetNamespace(namespace)
	}
	return obj, err
}

// Prepare completes a decoded object as a create does before it validates.
func (r *Strategy) Prepare(obj runtime.Object) {
	r.prepare(request.WithNamespace(r.request, fillMetadata(obj, r.strategy.NamespaceScoped())), obj, nil)
}

// Encode returns a decoded object in an apiVersion, without the defaults that a release lacks.
// written is the document that it was decoded from.
func (r *Strategy) Encode(obj runtime.Object, apiVersion string, written object.Document, release int) (
	object.Document, error,
) {
	doc, err := r.encode(obj.DeepCopyObject(), apiVersion)
	if err != nil {
		return nil, err
	}
	return r.skew(release).withoutNewDefaults(doc, written), nil
}

// Typed returns a document of a built-in kind, with defaults, as the Go type T of some version of that kind.
// It reports false if a value cannot be read.
func Typed[T any, P interface {
	*T
	runtime.Object
}](doc object.Document) (P, bool) {
	ref, typed := object.RefOf(doc), P(new(T))
	r := Strategy{kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)}
	internal, unread, err := r.decodeBuiltIn(doc)
	return typed, err == nil && len(unread) == 0 && scheme().Convert(internal, typed, nil) == nil
}
