package apiserver

import (
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// The server's code copies every property of an object's schema each time that it looks at the object.
// So each step is given a schema with only the properties that can make a difference to it.

// A filter says whether a node matters, and gives the filter for the nodes right below it.
// name is empty for a node that is not a property.
type filter func(name string, node *structuralschema.Structural) (matters bool, below filter)

// narrowed returns a schema without the properties in and below which nothing matters, and whether anything does.
func narrowed(node structuralschema.Structural, name string, keep filter) (structuralschema.Structural, bool) {
	if node.XEmbeddedResource {
		return node, true
	}
	isNeeded, keepBelow := keep(name, &node)
	below := func(child structuralschema.Structural, name string) (structuralschema.Structural, bool) {
		child, childIsNeeded := narrowed(child, name, keepBelow)
		isNeeded = isNeeded || childIsNeeded
		return child, childIsNeeded
	}
	if properties := node.Properties; properties != nil {
		node.Properties = map[string]structuralschema.Structural{}
		for name := range properties {
			if child, isKept := below(properties[name], name); isKept {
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
	part, _ := narrowed(*whole, "", hasDefault)
	return &part
}

func hasDefault(_ string, node *structuralschema.Structural) (bool, filter) {
	return node.Default.Object != nil, hasDefault
}

var celWord = regexp.MustCompile(`\w+`)

// forRules keeps what CEL rules and list types can see: the nodes that have them, the fields
// that a rule names, and those that CEL compares by their meaning, not as they are written.
func forRules(whole *structuralschema.Structural) *structuralschema.Structural {
	words := map[string]bool{}
	visitor := structuralschema.Visitor{Structural: func(node *structuralschema.Structural) bool {
		texts := slices.Clone(node.XListMapKeys)
		for _, rule := range node.XValidations {
			texts = append(texts, rule.Rule, rule.MessageExpression, rule.FieldPath)
		}
		for _, word := range celWord.FindAllString(strings.Join(texts, " "), -1) {
			words[strings.Trim(word, "_")] = true // a keyword is escaped as __word__
		}
		return false
	}}
	// With dyn, a rule can go through an object's fields without naming them.
	if visitor.Visit(whole); words["dyn"] {
		return whole
	}
	part, _ := narrowed(*whole, "", seenByRules(words, false, false))
	return &part
}

// forOwnRules keeps a node's own CEL rules, and what they can see.
func forOwnRules(node *structuralschema.Structural) *structuralschema.Structural {
	own := withoutRules(node)
	own.XValidations = node.XValidations
	return forRules(own)
}

func withoutRules(structural *structuralschema.Structural) *structuralschema.Structural {
	return withRules(structural, func(apiextensionsv1.ValidationRule) bool { return false })
}

// withRules returns a copy of a schema with only some of its CEL rules.
func withRules(
	structural *structuralschema.Structural, keep func(apiextensionsv1.ValidationRule) bool,
) *structuralschema.Structural {
	structural = structural.DeepCopy()
	visitor := structuralschema.Visitor{Structural: func(node *structuralschema.Structural) bool {
		node.XValidations = slices.DeleteFunc(slices.Clone(node.XValidations),
			func(rule apiextensionsv1.ValidationRule) bool {
				return !keep(rule)
			})
		return true
	}}
	visitor.Visit(structural)
	return structural
}

// seenByRules is the filter for the children of a node that a rule may select, or that is somewhere below a rule.
func seenByRules(words map[string]bool, parentIsSelected, isBelowRule bool) filter {
	return func(name string, node *structuralschema.Structural) (bool, filter) {
		isNamed := name == "" || words[name] || strings.ContainsAny(name, "_.-/") // such a name is escaped
		isSelected := len(node.XValidations) > 0 || parentIsSelected && isNamed
		hasMeaning := node.Type == "number" ||
			node.Type == "string" && node.ValueValidation != nil && node.ValueValidation.Format != ""
		isKeyed := node.XListType != nil && *node.XListType != "atomic"
		// The keys of a list-map are among the words, and are selected through it.
		return isSelected || isKeyed ||
			isBelowRule && hasMeaning, seenByRules(words, isSelected || isKeyed, isBelowRule || isSelected)
	}
}
