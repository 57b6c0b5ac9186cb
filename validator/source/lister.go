package source

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// Lister gives the group's own objects, in the order of the input. One that names no namespace is found
// under "default" too. A kind is decoded when it is first asked for, for all groups at once.
// A base also takes the groups of its input.
func (in *Input) Lister(group *Group) scope.Lister { return lister{in, group.Name} }

type lister struct {
	input *Input
	group string
}

func (l lister) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	found, err := l.input.ofKind(ctx, ref.GroupKind())
	return found.byName[address{l.group, cmp.Or(ref.Namespace, "default"), ref.Name}], err
}

func (l lister) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*object.Object, error) {
	found, err := l.input.ofKind(ctx, kind)
	return slices.Clone(found.byNamespace[address{group: l.group, namespace: namespace}]), err
}

type address struct {
	group, namespace, name string
}

// A kindIndex holds the objects of one kind. Of two with one name in a group, it has the one that is applied last.
type kindIndex struct {
	all         []*object.Object
	byName      map[address]*object.Object
	byNamespace map[address][]*object.Object
}

type kindCache struct {
	sync.Mutex
	indexes map[schema.GroupKind]kindIndex
}

func (in *Input) ofKind(ctx context.Context, kind schema.GroupKind) (kindIndex, error) {
	in.kinds.Lock()
	defer in.kinds.Unlock()
	index, isKnown := in.kinds.indexes[kind]
	if isKnown {
		return index, nil
	}
	var mu sync.Mutex
	err := in.Mentioning(ctx, []string{kind.Kind}, func(obj *object.Object) {
		if obj.Ref.GroupKind() == kind {
			mu.Lock()
			defer mu.Unlock()
			index.all = append(index.all, obj)
		}
	})
	if err != nil {
		return kindIndex{}, err
	}
	return in.index(kind, index), nil
}

// Index spares the Listers a reading for each of some kinds. objects has all that the input has of those.
func (in *Input) Index(kinds []schema.GroupKind, objects []*object.Object) {
	in.kinds.Lock()
	defer in.kinds.Unlock()
	for _, kind := range kinds {
		in.index(kind, kindIndex{all: slices.DeleteFunc(slices.Clone(objects), func(obj *object.Object) bool {
			return obj.Ref.GroupKind() != kind
		})})
	}
}

func (in *Input) index(kind schema.GroupKind, index kindIndex) kindIndex {
	slices.SortFunc(index.all, func(a, b *object.Object) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), a.Source.Start().Compare(b.Source.Start()), a.Ref.Compare(b.Ref))
	})
	index.byName, index.byNamespace = map[address]*object.Object{}, map[address][]*object.Object{}
	for _, obj := range slices.Backward(index.all) {
		for _, group := range in.placeOf(obj).groups {
			at := address{group.Name, cmp.Or(obj.Ref.Namespace, "default"), obj.Ref.Name}
			if index.byName[at] != nil && object.Field[string](obj.Content, "metadata", "name") != "" {
				continue
			}
			index.byName[at] = obj
			for _, list := range []address{{group: group.Name}, {group: group.Name, namespace: at.namespace}} {
				index.byNamespace[list] = append(index.byNamespace[list], obj)
			}
		}
	}
	for _, list := range index.byNamespace {
		slices.Reverse(list)
	}
	in.kinds.indexes[kind] = index
	return index
}
