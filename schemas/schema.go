// Package schemas knows which kinds a cluster serves and what each may hold. It reads OpenAPI
// documents, CRDs and JSON Schemas into one form, and runs that as JSON Schema.
package schemas

import (
	"maps"
	"slices"
	"sync/atomic"
)

// A Type is a JSON type, as JSON Schema names it.
type Type string

// The types. Every schema also accepts null, which means unset.
const (
	Object  Type = "object"
	Array   Type = "array"
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
)

// A Schema describes one value. Its JSON form is what the catalog and snapshots store.
// Schemas are shared and must not be modified; a recursive type forms a cycle.
type Schema struct {
	// Ref names the definition that this schema stands for. Field, Item and At follow it.
	Ref string `json:"ref,omitempty"`
	// Types is empty where any value will do.
	Types      []Type             `json:"types,omitempty"`
	Format     string             `json:"format,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	// Values describes the keys that Properties does not name.
	Values *Schema `json:"values,omitempty"`
	// Closed says that a key which Properties does not name is unknown.
	Closed   bool     `json:"closed,omitempty"`
	Items    *Schema  `json:"items,omitempty"`
	Required []string `json:"required,omitempty"`
	// Constraints holds the other JSON Schema keywords: enum, pattern, bounds and the like.
	Constraints map[string]any `json:"constraints,omitempty"`
	// Deprecated is what the description says of a deprecated field.
	Deprecated string `json:"deprecated,omitempty"`

	definition *Schema       // what Ref names, once linked
	accepted   atomic.Uint32 // the types of value that jsonschema has passed here
}

// anything stands in wherever a value is opaque.
var anything = &Schema{}

func (s *Schema) resolved() *Schema {
	if s != nil && s.definition != nil {
		return s.definition
	}
	return s
}

// property returns the unresolved schema of a key, or nil if the key is unknown.
func (s *Schema) property(key string) *Schema {
	if property := s.Properties[key]; property != nil {
		return property
	}
	return s.otherKeys()
}

// otherKeys is property for the keys that Properties does not name.
func (s *Schema) otherKeys() *Schema {
	switch {
	case s.Values != nil:
		return s.Values
	case s.Closed || !s.Allows(Object):
		return nil
	}
	return anything
}

// Field returns the schema of a map's key, or nil if no such key can be there.
func (s *Schema) Field(key string) *Schema { return s.property(key).resolved() }

// Item returns the schema of a list's items, or nil if the value cannot be a list.
func (s *Schema) Item() *Schema {
	switch {
	case s.Items != nil:
		return s.Items.resolved()
	case s.Allows(Array):
		return anything
	}
	return nil
}

// At returns the schema at the end of keys, or nil. At a list, any key stands for an item.
func (s *Schema) At(keys ...string) *Schema {
	for _, key := range keys {
		if s == nil {
			break
		}
		if slices.Contains(s.Types, Array) {
			s = s.Item()
		} else {
			s = s.Field(key)
		}
	}
	return s
}

// Allows reports whether a value of that type may stand here.
func (s *Schema) Allows(wanted Type) bool {
	return len(s.Types) == 0 || slices.Contains(s.Types, wanted)
}

// FieldNames returns the names of the declared properties, sorted.
func (s *Schema) FieldNames() []string { return slices.Sorted(maps.Keys(s.Properties)) }
