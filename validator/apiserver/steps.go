package apiserver

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// These are the steps of Create one by one, for admission to go between them.

// Decode returns the object that mutating admission sees: of the internal type, with defaults, and in a namespace,
// which is empty for a kind that has none. It leaves out the values that it cannot read.
func (s *Strategy) Decode(doc object.Document, namespace string) (runtime.Object, error) {
	obj, _, err := s.decode(doc)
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
func (s *Strategy) Prepare(obj runtime.Object) {
	s.prepare(s.receive(obj), obj, nil)
}

// Encode returns a decoded object in an apiVersion, without the defaults that a release lacks.
// written is the document that it was decoded from.
func (s *Strategy) Encode(obj runtime.Object, apiVersion string, written object.Document, release int) (
	object.Document, error,
) {
	doc, err := s.encode(obj.DeepCopyObject(), apiVersion)
	if err != nil {
		return nil, err
	}
	return s.skew(release).withoutNewDefaults(doc, written), nil
}

// Typed returns a document of a built-in kind, with defaults, as the Go type T of some version of that kind.
// It reports false if a value cannot be read.
func Typed[T any, P interface {
	*T
	runtime.Object
}](doc object.Document) (P, bool) {
	ref, typed := object.RefOf(doc), P(new(T))
	s := Strategy{kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)}
	internal, unread, err := s.decodeBuiltIn(doc)
	return typed, err == nil && len(unread) == 0 && Scheme().Convert(internal, typed, nil) == nil
}
