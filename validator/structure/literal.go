package structure

import (
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// ExplainLiteral tells, where it is the cause of a finding about doc, that the text at path in source is a template,
// or that YAML has read it as something else. The source is that of doc, or else a policy that has overridden it.
func ExplainLiteral(
	found finding.Finding, doc object.Document, source *object.Object, path object.Path,
) finding.Finding {
	value, _ := path.Get(source.Content)
	if source.Source == nil || !found.IsError() || value == nil || object.IsCollection(value) ||
		finding.IsSecret(doc, found.Path) {
		return found
	}
	if text, isText := value.(string); isText {
		if strings.Contains(text, "{{") && strings.Contains(text, "}}") && found.Rule != finding.UnknownField {
			found.Hint = "a {{ }} template was left unrendered here: render the file first"
		}
		return found
	}
	text, isUnquoted := source.Source.Literal(path)
	if isUnquoted && found.Fix != nil && found.Fix.Action == finding.QuoteValue {
		found.Hint += ": " + finding.Quote(text)
	}
	if isUnquoted && text != finding.Quote(value) {
		reading := "YAML reads the unquoted " + text + " as " + finding.Describe(doc, found.Path, value)
		found.Hint = strings.TrimSuffix(reading+"; "+found.Hint, "; ")
	}
	return found
}
