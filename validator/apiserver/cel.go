package apiserver

import (
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A celRuleSet is the CEL rules of one version of a CRD.
type celRuleSet struct {
	// schema is nil if the CRD has no structural one.
	schema *structuralschema.Structural
	// alone validates with the rules, and without the schema's constraints.
	alone func() restStrategy
}

// blockedCEL runs the CEL rules that the server left out because of other faults.
func (o *Outcome) blockedCEL() field.ErrorList {
	isNotice := func(err *field.Error) bool { return fault{Error: err}.isNotice() }
	if o.strategy.cel == nil || !slices.ContainsFunc(o.errs, isNotice) {
		return nil
	}
	return slices.DeleteFunc(o.strategy.cel.alone().Validate(o.strategy.request, o.obj), func(err *field.Error) bool {
		return slices.ContainsFunc(o.errs, func(known *field.Error) bool { return known.Error() == err.Error() })
	})
}

// reads returns the scalars of doc that the rule behind a finding names. The server does not tell
// which rule has failed, so it is any on the way to the finding that could have given its text.
func (c *celRuleSet) reads(doc object.Document, found finding.Finding) (paths []object.Path) {
	node := c.schema
	for depth := 0; node != nil && found.Detail != "" && depth <= len(found.Path); depth++ {
		var words []string
		for _, rule := range node.XValidations {
			if rule.MessageExpression != "" || strings.Contains(found.Detail, strings.TrimSpace(rule.Rule)) ||
				rule.Message != "" && strings.Contains(found.Detail, strings.TrimSpace(rule.Message)) {
				words = append(words, celWord.FindAllString(strings.ReplaceAll(rule.Rule, "__", " "), -1)...)
			}
		}
		if value, _ := found.Path[:depth].Get(doc); words != nil {
			object.Walk(value, func(below object.Path, value any) {
				if !object.IsCollection(value) && isNamed(node, below, words) {
					paths = append(paths, found.Path[:depth].Join(below))
				}
			})
		}
		if depth < len(found.Path) {
			node, _ = schemaBelow(node, found.Path[depth])
		}
	}
	return paths
}

// isNamed reports whether each property on a path is among the words. Indices and the keys of maps need not be.
func isNamed(node *structuralschema.Structural, path object.Path, words []string) bool {
	for _, step := range path {
		var isProperty bool
		if node, isProperty = schemaBelow(node, step); isProperty && !slices.Contains(words, celWord.FindString(step.Key)) {
			return false
		}
	}
	return true
}

func schemaBelow(
	node *structuralschema.Structural, step object.PathStep,
) (_ *structuralschema.Structural, isProperty bool) {
	switch {
	case node == nil:
		return nil, !step.IsIndex
	case step.IsIndex:
		return node.Items, false
	case node.AdditionalProperties != nil:
		return node.AdditionalProperties.Structural, false
	}
	return new(node.Properties[step.Key]), true
}
