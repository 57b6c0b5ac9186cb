package gitops

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An Inventory holds those of a cluster's objects that appliers can ask for.
type Inventory struct {
	byKey  map[object.Key]*object.Object
	byKind map[schema.GroupKind][]object.Key
}

func newInventory() *Inventory {
	return &Inventory{map[object.Key]*object.Object{}, map[schema.GroupKind][]object.Key{}}
}

// add lets an object replace an earlier one of its name.
func (in *Inventory) add(objects ...*object.Object) {
	for _, obj := range objects {
		key := obj.Ref.Key()
		if in.byKey[key] == nil {
			in.byKind[key.GroupKind] = append(in.byKind[key.GroupKind], key)
		}
		in.byKey[key] = obj
	}
}

// Find returns an object, or nil. One that names no namespace may be in any.
func (in *Inventory) Find(key object.Key) *object.Object {
	if obj := in.byKey[key]; obj != nil {
		return obj
	}
	if key.Namespace != "" {
		key.Namespace = ""
		return in.byKey[key]
	}
	keys := in.byKind[key.GroupKind]
	if i := slices.IndexFunc(keys, func(other object.Key) bool { return other.Name == key.Name }); i >= 0 {
		return in.byKey[keys[i]]
	}
	return nil
}

// List returns the objects of a kind, in the order in which they were found.
func (in *Inventory) List(kind schema.GroupKind) (objects []*object.Object) {
	for _, key := range in.byKind[kind] {
		objects = append(objects, in.byKey[key])
	}
	return objects
}
