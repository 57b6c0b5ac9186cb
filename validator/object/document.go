package object

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// A Document is a decoded object. Its values are nil, bool, int64, float64, string, []any and
// map[string]any. Documents share their parts, so nothing modifies one in place: use Set and Delete.
type Document = map[string]any

// Get returns the value at p within root, and whether there is one.
func (p Path) Get(root any) (any, bool) {
	for _, step := range p {
		var found bool
		if root, found = step.get(root); !found {
			return nil, false
		}
	}
	return root, true
}

func (s PathStep) get(parent any) (any, bool) {
	switch parent := parent.(type) {
	case map[string]any:
		value, found := parent[s.Key]
		return value, found && !s.IsIndex
	case []any:
		if s.IsIndex && s.Index >= 0 && s.Index < len(parent) {
			return parent[s.Index], true
		}
	}
	return nil, false
}

// PathIn returns the path that keys take through root, where a key is an index if it meets a list.
func PathIn(root any, keys []string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
		if _, isList := root.([]any); isList {
			if index, err := strconv.Atoi(key); err == nil {
				path[i] = PathStep{Index: index, IsIndex: true}
			}
		}
		root, _ = path[i].get(root)
	}
	return path
}

// Field returns the value under keys, or the zero value if it is absent or of another type.
func Field[T any](root any, keys ...string) T {
	for _, key := range keys {
		root, _ = PathStep{Key: key}.get(root)
	}
	value, _ := root.(T)
	return value
}

// IsCollection reports whether a value is a map or a list.
func IsCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// Set returns a copy of doc with value at p, which must not be empty. It creates missing
// maps on the way, but no list items. Only the maps and lists along p are copied.
func (p Path) Set(doc Document, value any) Document { return Draft(nil).Set(doc, p, value) }

// Delete returns a copy of doc without the value at p, or doc itself if there is none.
// The items after a deleted one move up.
func (p Path) Delete(doc Document) Document { return Draft(nil).Delete(doc, p) }

// A Draft makes many edits for one copy of each map and list: what it has copied, it edits in place from then on.
// So only its last result may be kept. A nil Draft copies each time.
type Draft map[any]bool

// own returns a map or a list that may be edited in place.
func own[T any](d Draft, node T, clone func(T) T) T {
	if d != nil && d[reflect.ValueOf(node).UnsafePointer()] {
		return node
	}
	if node = clone(node); d != nil {
		d[reflect.ValueOf(node).UnsafePointer()] = true
	}
	return node
}

// Set is [Path.Set].
func (d Draft) Set(doc Document, p Path, value any) Document {
	return Field[Document](d.set(doc, p, value))
}

func (d Draft) set(node any, p Path, value any) any {
	if len(p) == 0 {
		return value
	}
	child, found := p[0].get(node)
	if list, _ := node.([]any); p[0].IsIndex {
		if !found {
			return node
		}
		list = own(d, list, slices.Clone)
		list[p[0].Index] = d.set(child, p[1:], value)
		return list
	}
	fields := own(d, Field[Document](node), maps.Clone)
	if fields == nil {
		fields = Document{}
	}
	fields[p[0].Key] = d.set(child, p[1:], value)
	return fields
}

// Delete is [Path.Delete].
func (d Draft) Delete(doc Document, p Path) Document {
	if _, found := p.Get(doc); !found || len(p) == 0 {
		return doc
	}
	parent, _ := p.Parent().Get(doc)
	if list, isList := parent.([]any); isList {
		return d.Set(doc, p.Parent(), slices.Delete(slices.Clone(list), p.Last().Index, p.Last().Index+1))
	}
	fields := own(d, Field[Document](parent), maps.Clone)
	delete(fields, p.Last().Key)
	return d.Set(doc, p.Parent(), fields)
}

// RefOf returns the name that doc gives itself; its generateName if it has no name.
func RefOf(doc Document) Ref {
	name := Field[string](doc, "metadata", "name")
	if name == "" {
		name = Field[string](doc, "metadata", "generateName")
	}
	return Ref{
		APIVersion: Field[string](doc, "apiVersion"),
		Kind:       Field[string](doc, "kind"),
		Namespace:  Field[string](doc, "metadata", "namespace"),
		Name:       name,
	}
}

// Walk visits root and each value below it, parents first and keys in order. A path is valid only during its visit.
func Walk(root any, visit func(Path, any)) { walk(make(Path, 0, 16), root, visit) }

func walk(path Path, value any, visit func(Path, any)) {
	visit(path, value)
	switch value := value.(type) {
	case Document:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(append(path, PathStep{Key: key}), value[key], visit)
		}
	case []any:
		for i, item := range value {
			walk(append(path, PathStep{Index: i, IsIndex: true}), item, visit)
		}
	}
}
