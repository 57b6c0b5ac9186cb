package object

import (
	"maps"
	"reflect"
	"slices"
)

// Equal is reflect.DeepEqual for the values of documents, at a fraction of its cost.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Document:
		b, isMap := b.(Document)
		isShared := isMap && reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
		return isShared || isMap && maps.EqualFunc(a, b, Equal)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, Equal)
	}
	return a == b
}

// A FieldChange is a value that differs between two documents. Old or New is nil where that one has none.
type FieldChange struct {
	Path     Path
	Old, New any
}

// Changes returns the innermost values that differ, in the order of their paths.
// Lists are compared item by item, or as one value if their lengths differ.
func Changes(before, after Document) []FieldChange {
	changes := appendChanges(nil, make(Path, 0, 16), before, after)
	slices.SortFunc(changes, func(a, b FieldChange) int { return a.Path.Compare(b.Path) })
	return changes
}

func appendChanges(changes []FieldChange, path Path, before, after any) []FieldChange {
	switch before := before.(type) {
	case Document:
		if after, isMap := after.(Document); isMap {
			for key, value := range before {
				changes = appendChanges(changes, append(path, PathStep{Key: key}), value, after[key])
			}
			for key, value := range after {
				if _, isCompared := before[key]; !isCompared {
					changes = appendChanges(changes, append(path, PathStep{Key: key}), nil, value)
				}
			}
			return changes
		}
	case []any:
		if after, isList := after.([]any); isList && len(after) == len(before) {
			for i := range before {
				changes = appendChanges(changes, append(path, PathStep{Index: i, IsIndex: true}), before[i], after[i])
			}
			return changes
		}
	default:
		if before == after {
			return changes
		}
	}
	return append(changes, FieldChange{slices.Clone(path), before, after})
}
