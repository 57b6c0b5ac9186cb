package apiserver

import (
	"regexp"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// The server's code copies every property of an object's schema each time that it looks at the object.
// So each step is given a schema with only the properties that can make a difference to it.

// narrowed returns a schema without the properties in and below which nothing matters, and whether anything does.
// name is empty for a node that is not a property.
func narrowed(node structuralschema.Structural, name string, matters func(string, *structuralschema.Structural) bool) (structuralschema.Structural, bool) {
	if node.XEmbeddedResource {
		return node, true
	}
	isNeeded := matters(name, &node)
	below := func(child structuralschema.Structural, name string) (structuralschema.Structural, bool) {
		child, childIsNeeded := narrowed(child, name, matters)
		isNeeded = isNeeded || childIsNeeded
		return child, childIsNeeded
	}
	if properties := node.Properties; properties != nil {
		node.Properties = map[string]structuralschema.Structural{}
		for name := range properties {
			if child, keep := below(properties[name], name); keep {
				node.Properties[name] = child
			}
		}
	}
	if node.Items != nil {
		items, _ := below(*node.Items, "")
		node.Items = &items
	}
	if additional := node.AdditionalProperties; additional != nil && additional.Structural != nil {
		values, _ := below(*additional.Structural, "")
		node.AdditionalProperties = &structuralschema.StructuralOrBool{Structural: &values, Bool: additional.Bool}
	}
	return node, isNeeded
}

// forDefaulting keeps the way to each default.
func forDefaulting(whole *structuralschema.Structural) *structuralschema.Structural {
	part, _ := narrowed(*whole, "", func(_ string, node *structuralschema.Structural) bool { return node.Default.Object != nil })
	return &part
}

var celWord = regexp.MustCompile(`\w+`)

// forRules keeps what CEL rules and list types can see: the nodes that have them, the fields
// that a rule names, and those that CEL compares by their meaning, not as they are written.
func forRules(whole *structuralschema.Structural) *structuralschema.Structural {
	words, hasNestedRules := map[string]bool{}, false
	visitor := structuralschema.Visitor{
		Structural: func(node *structuralschema.Structural) bool {
			texts := slices.Clone(node.XListMapKeys)
			for _, rule := range node.XValidations {
				texts = append(texts, rule.Rule, rule.MessageExpression, rule.FieldPath)
			}
			for _, word := range celWord.FindAllString(strings.Join(texts, " "), -1) {
				words[strings.Trim(word, "_")] = true // a keyword is escaped as __word__
			}
			return false
		},
		NestedValueValidation: func(nested *structuralschema.NestedValueValidation) bool {
			hasNestedRules = hasNestedRules || len(nested.XValidations) > 0
			return false
		},
	}
	// With dyn, a rule can go through an object's fields without naming them.
	if visitor.Visit(whole); hasNestedRules || words["dyn"] {
		return whole
	}
	part, _ := narrowed(*whole, "", func(name string, node *structuralschema.Structural) bool {
		isEscaped := strings.ContainsAny(name, "_.-/")
		hasFormat := node.Type == "string" && node.ValueValidation != nil && node.ValueValidation.Format != ""
		return words[name] || isEscaped || hasFormat || node.Type == "number" || len(node.XValidations) > 0 || node.XListType != nil && *node.XListType != "atomic"
	})
	return &part
}
