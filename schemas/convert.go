package schemas

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A dialect says what an object schema means by the keys that it does not name.
type dialect int

const (
	// publishedDialect is a server's OpenAPI. An object that names no keys may be a CRD's
	// that lost them on the way to v2, or a RawExtension, so it is open.
	publishedDialect dialect = iota
	// crdDialect prunes whatever is not named.
	crdDialect
	// jsonSchemaDialect allows whatever is not forbidden.
	jsonSchemaDialect
)

var constraintKeywords = []string{
	"enum", "const", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
	"multipleOf", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties", "patternProperties",
	"propertyNames", "dependencies", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
}

// deprecationNote matches where a description deprecates its own field. The bare word
// would not do: descriptions also use it of values, annotations and other fields.
var deprecationNote = regexp.MustCompile(`(?:^|[.\n] *)((?:Deprecated|DEPRECATED)[:.,] .*|This field is deprecated.*)`)

// convertDefinition converts a named definition. The few Go types with a JSON form of
// their own are published with the wrong type, and are known by their names.
func convertDefinition(name string, node map[string]any, from dialect) *Schema {
	switch {
	case strings.HasSuffix(name, ".runtime.RawExtension"):
		return &Schema{}
	case strings.HasSuffix(name, ".api.resource.Quantity"):
		return &Schema{Types: []Type{String, Number}, Format: "quantity"}
	}
	schema := convert(node, from)
	schema.Deprecated = ""
	isEmptyStruct := slices.Equal(schema.Types, []Type{Object}) && schema.Properties == nil && schema.Values == nil
	if isEmptyStruct && strings.HasPrefix(name, "io.k8s.api") && !strings.HasPrefix(name, "io.k8s.apimachinery.") {
		schema.Closed = true
	}
	return schema
}

func convert(node map[string]any, from dialect) *Schema {
	schema := &Schema{Deprecated: deprecation(object.Field[string](node, "description"))}
	if schema.Ref = referenceIn(node); schema.Ref != "" {
		return schema
	}
	if object.Field[bool](node, "x-kubernetes-embedded-resource") {
		schema.Types = []Type{Object}
		return schema
	}
	schema.Types, schema.Format = typesOf(node), object.Field[string](node, "format")
	schema.Constraints = constraintsOf(node)
	if items := object.Field[object.Document](node, "items"); items != nil {
		schema.Items = convert(items, from)
	}
	if slices.Contains(schema.Types, Object) || node["properties"] != nil {
		convertObject(schema, node, from)
	}
	if schema.Items != nil && preservesUnknown(node) {
		schema.Items.Closed = false
	}
	return schema
}

func convertObject(schema *Schema, node map[string]any, from dialect) {
	properties := object.Field[object.Document](node, "properties")
	if len(properties) > 0 {
		schema.Properties = make(map[string]*Schema, len(properties))
	}
	for name := range properties {
		schema.Properties[name] = convert(object.Field[object.Document](properties, name), from)
	}
	for _, required := range object.Field[[]any](node, "required") {
		if name, isName := required.(string); isName && !hasDefault(object.Field[object.Document](properties, name)) {
			schema.Required = append(schema.Required, name)
		}
	}
	switch additional := node["additionalProperties"].(type) {
	case map[string]any:
		schema.Values = convert(additional, from)
	case bool:
		schema.Closed = !additional && node["patternProperties"] == nil
	default:
		schema.Closed = from == crdDialect || from == publishedDialect && len(properties) > 0
	}
	if preservesUnknown(node) {
		schema.Closed = false
	}
}

func preservesUnknown(node map[string]any) bool {
	return object.Field[bool](node, "x-kubernetes-preserve-unknown-fields")
}

// hasDefault leaves out Go's zero values, which OpenAPI v3 lists as the defaults of required fields.
func hasDefault(node map[string]any) bool {
	switch value := node["default"].(type) {
	case nil:
		return false
	case map[string]any:
		return len(value) > 0
	default:
		return value != "" && value != 0.0 && value != false
	}
}

// referenceIn returns the definition that node refers to. OpenAPI v3 wraps a
// reference in allOf, to put a description beside it.
func referenceIn(node map[string]any) string {
	reference := object.Field[string](node, "$ref")
	if all := object.Field[[]any](node, "allOf"); len(all) == 1 && reference == "" {
		reference = object.Field[string](all[0], "$ref")
	}
	return reference[strings.LastIndexByte(reference, '/')+1:]
}

func typesOf(node map[string]any) []Type {
	if object.Field[bool](node, "x-kubernetes-int-or-string") || node["format"] == "int-or-string" {
		return []Type{String, Integer}
	}
	names := object.Field[[]any](node, "type")
	if name, isName := node["type"].(string); isName {
		names = []any{name}
	}
	var types []Type
	for _, name := range names {
		if name, _ := name.(string); slices.Contains([]Type{Object, Array, String, Integer, Number, Boolean}, Type(name)) {
			types = append(types, Type(name))
		}
	}
	for _, keyword := range []string{"oneOf", "anyOf"} {
		if types == nil {
			types = typeChoice(node[keyword])
		}
	}
	return types
}

// typeChoice reads alternatives that each name a type and nothing else.
func typeChoice(alternatives any) []Type {
	var types []Type
	for _, alternative := range object.Field[[]any](alternatives) {
		fields, _ := alternative.(map[string]any)
		if len(fields) != 1 || fields["type"] == nil {
			return nil
		}
		types = append(types, typesOf(fields)...)
	}
	return slices.Compact(types)
}

func constraintsOf(node map[string]any) map[string]any {
	var constraints map[string]any
	for _, keyword := range constraintKeywords {
		value, present := node[keyword]
		if !present || typeChoice(value) != nil {
			continue
		}
		if constraints == nil {
			constraints = map[string]any{}
		}
		constraints[keyword] = value
	}
	// OpenAPI flags a bound as exclusive; JSON Schema gives the bound under the other keyword.
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, isFlag := constraints[flag].(bool); isFlag {
			delete(constraints, flag)
			if exclusive && constraints[bound] != nil {
				constraints[flag] = constraints[bound]
			}
		}
	}
	return constraints
}

func deprecation(description string) string {
	if !strings.Contains(description, "eprecated") && !strings.Contains(description, "DEPRECATED") {
		return ""
	}
	match := deprecationNote.FindStringSubmatch(description)
	if match == nil {
		return ""
	}
	note, _, _ := strings.Cut(match[1], " More info:")
	sentences := strings.SplitAfterN(note, ". ", 3)
	return strings.TrimSpace(strings.Join(sentences[:min(len(sentences), 2)], ""))
}
