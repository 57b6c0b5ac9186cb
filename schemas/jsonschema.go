package schemas

import (
	"maps"
	"net/url"
	"slices"
)

// jsonSchema is a JSON Schema document, or a part of one.
type jsonSchema = map[string]any

// sharedFormats mean the same to Kubernetes and to JSON Schema; "duration", for one, does not.
var sharedFormats = []string{"date-time", "date", "ipv4", "ipv6"}

// outline returns the JSON Schema for the keys and types of one level.
func outline(schema *Schema, child func(*Schema) jsonSchema) jsonSchema {
	out := jsonSchema{}
	if len(schema.Types) > 0 {
		out["type"] = append(slices.Clone(schema.Types), "null")
	}
	if len(schema.Properties) > 0 {
		properties := make(jsonSchema, len(schema.Properties))
		for name, property := range schema.Properties {
			properties[name] = child(property)
		}
		out["properties"] = properties
	}
	if schema.Values != nil {
		out["additionalProperties"] = child(schema.Values)
	} else if schema.Closed {
		out["additionalProperties"] = false
	}
	if schema.Items != nil {
		out["items"] = child(schema.Items)
	}
	return out
}

// standalone returns all of a schema as one JSON Schema document. References are
// inlined, except that a recursive type refers to its own copy under "definitions".
func standalone(root *Schema) jsonSchema {
	inliner := inliner{entered: map[string]bool{}, recursive: jsonSchema{}}
	out := inliner.inline(root)
	out["$schema"] = "http://json-schema.org/draft-07/schema#"
	if len(inliner.recursive) > 0 {
		out["definitions"] = inliner.recursive
	}
	return out
}

type inliner struct {
	entered   map[string]bool
	recursive jsonSchema
}

func (in inliner) inline(schema *Schema) jsonSchema {
	if schema.Ref != "" {
		return in.inlineReference(schema.Ref, schema.definition)
	}
	out := outline(schema, in.inline)
	maps.Copy(out, schema.Constraints)
	if values, isEnum := out["enum"].([]any); isEnum && !slices.Contains(values, nil) {
		out["enum"] = append(slices.Clone(values), nil)
	}
	if len(schema.Required) > 0 {
		out["required"] = schema.Required
	}
	if slices.Contains(sharedFormats, schema.Format) {
		out["format"] = schema.Format
	}
	return out
}

func (in inliner) inlineReference(name string, definition *Schema) jsonSchema {
	reference := jsonSchema{"$ref": "#/definitions/" + url.PathEscape(name)}
	if _, known := in.recursive[name]; known {
		return reference
	}
	if in.entered[name] {
		in.recursive[name] = nil
		return reference
	}
	in.entered[name] = true
	out := in.inline(definition)
	delete(in.entered, name)
	if _, isRecursive := in.recursive[name]; isRecursive {
		in.recursive[name] = out
		return reference
	}
	return out
}
