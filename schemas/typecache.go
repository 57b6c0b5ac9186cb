package schemas

import (
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Whether a key and a type are right does not depend on anything else in the document.
// So each schema remembers the types that jsonschema has passed there, and it is asked about the rest alone.

// A pruner takes out of a document what jsonschema has passed before, and notes deprecated fields on its way.
type pruner struct {
	path       object.Path
	deprecated []Violation
}

// prune returns the part of value that is new, and whether there is any. List items that are not new become null.
// schema is unresolved, and nil for an unknown key.
func (s *pruner) prune(schema *Schema, value any) (part any, isNew bool) {
	if schema == nil || schema == anything {
		return value, schema == nil
	}
	if schema.Deprecated != "" && value != nil {
		s.deprecated = append(s.deprecated,
			Violation{Problem: DeprecatedField, Keys: s.path.Keys(), Detail: schema.Deprecated})
	}
	isNew = schema.accepted.Load()&typeBit(value) == 0
	switch value := value.(type) {
	case map[string]any:
		if fields := s.pruneFields(schema.resolved(), value); fields != nil {
			return fields, true
		} else if isNew {
			return map[string]any{}, true
		}
	case []any:
		if items := s.pruneItems(schema.resolved().Items, value); items != nil {
			return items, true
		} else if isNew {
			return []any{}, true
		}
	}
	return value, isNew
}

func (s *pruner) pruneFields(schema *Schema, fields map[string]any) (part map[string]any) {
	s.path = append(s.path, object.PathStep{})
	for key, child := range fields {
		s.path[len(s.path)-1] = object.PathStep{Key: key}
		if child, isNew := s.prune(schema.property(key), child); isNew {
			if part == nil {
				part = map[string]any{}
			}
			part[key] = child
		}
	}
	s.path = s.path[:len(s.path)-1]
	return part
}

func (s *pruner) pruneItems(schema *Schema, items []any) (part []any) {
	if schema == nil {
		return nil
	}
	s.path = append(s.path, object.PathStep{})
	for i, item := range items {
		s.path[len(s.path)-1] = object.PathStep{Index: i, IsIndex: true}
		if item, isNew := s.prune(schema, item); isNew {
			part = append(append(part, make([]any, i-len(part))...), item)
		}
	}
	s.path = s.path[:len(s.path)-1]
	return part
}

// accept has the schemas remember each type in value, which stands at keys, but for those at or below an error.
func accept(schema *Schema, value any, keys []string, failed map[string]bool) {
	if schema == nil || schema == anything || failed[strings.Join(keys, "/")] {
		return
	}
	schema.accepted.Or(typeBit(value))
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if key != "" { // which jsonschema leaves out of an error's path
				accept(schema.resolved().property(key), child, append(keys, key), failed)
			}
		}
	case []any:
		for i, item := range value {
			accept(schema.resolved().Items, item, append(keys, strconv.Itoa(i)), failed)
		}
	}
}

func typeBit(value any) uint32 {
	switch value := value.(type) {
	case nil:
		return 1 << 0
	case map[string]any:
		return 1 << 1
	case []any:
		return 1 << 2
	case string:
		return 1 << 3
	case bool:
		return 1 << 4
	case int64:
		return 1 << 5
	case float64:
		if value != float64(int64(value)) {
			return 1 << 6
		}
	}
	return 0 // rare enough to ask about every time
}
