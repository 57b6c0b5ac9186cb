package scope

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
)

// recorded is a Lister of the objects in a snapshot.
type recorded struct {
	admission *schemas.Admission
	// objects has each under its kind alone, with its namespace, and with its name too.
	objects map[object.Key][]*object.Object
}

func newRecorded(admission *schemas.Admission) *recorded {
	r := &recorded{admission, map[object.Key][]*object.Object{}}
	for _, docs := range admission.Objects {
		for _, doc := range docs {
			obj := object.New(doc)
			key := obj.Ref.Key()
			for _, under := range slices.Compact([]object.Key{
				{GroupKind: key.GroupKind}, {GroupKind: key.GroupKind, Namespace: key.Namespace}, key,
			}) {
				r.objects[under] = append(r.objects[under], obj)
			}
		}
	}
	return r
}

func (r *recorded) Get(_ context.Context, ref object.Ref) (*object.Object, error) {
	if found := r.objects[ref.Key()]; len(found) > 0 && ref.Name != "" {
		return found[0], nil
	}
	return nil, r.whyUnknown(ref.GroupKind())
}

func (r *recorded) List(_ context.Context, kind schema.GroupKind, namespace string) ([]*object.Object, error) {
	return slices.Clone(r.objects[object.Key{GroupKind: kind, Namespace: namespace}]),
		r.whyUnknown(kind)
}

func (r *recorded) whyUnknown(kind schema.GroupKind) error {
	_, isHeld := r.admission.Objects[kind.String()]
	if err := r.admission.Unread[kind.String()]; err != nil || isHeld {
		return err
	}
	return fmt.Errorf("the snapshot holds no objects of kind %s", kind)
}
