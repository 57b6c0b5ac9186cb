package structure

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// CheckConstraints stands in for the strategy of a kind of which a schema is all that there is.
func (s *Shape) CheckConstraints(kind *schemas.Kind) (findings []finding.Finding, gaps finding.Gaps) {
	doc := s.Corrected
	violations, err := kind.CheckConstraints(doc)
	if err != nil {
		gaps.Incomplete = []finding.Gap{{Source: kind.String(), Reason: "its schema could not be used: " + err.Error()}}
	}
	if kind.UnrunRules {
		const reason = "its CEL rules: a JSON Schema cannot run them, so give the CRD itself"
		gaps.Skipped = []finding.Gap{{Source: kind.String(), Reason: reason}}
	}
	for _, violation := range violations {
		path := object.PathIn(doc, violation.Keys)
		value, _ := path.Get(doc)
		switch {
		case path.Within(statusPath), value == "" && schemas.IsBuiltInGroup(kind.Group()):
			// The server ignores a new object's status, and takes an empty string as unset.
		case violation.Problem == schemas.MissingKey && kind.Abridged:
			reason := path.String() + " is required, unless its CRD has a default, which OpenAPI v2 does not tell: " +
				"give the CRD itself"
			gaps.Incomplete = []finding.Gap{{Source: object.RefOf(doc).String(), Reason: reason}}
		case violation.Problem == schemas.MissingKey:
			findings = append(findings, finding.MissingField.At(path, "%s is required", path.Name()))
		case violation.Problem == schemas.NotInEnum:
			choices := violation.Detail
			found := finding.UnsupportedValue.At(path, "%s must be one of %s", path.Name(), choices).
				ButIs(finding.Describe(doc, path, value))
			found.Choices = violation.Choices
			findings = append(findings, apiserver.SuggestValue(found, finding.Quote(value), choices))
		default:
			findings = append(findings, finding.InvalidValue.At(path, "%s is invalid: %s", path.Name(), violation.Detail))
		}
	}
	return append(findings, apiserver.MetadataFaults(doc)...), gaps
}

// IsNewerThanCatalog reports whether a document uses a built-in kind, field or value that the newest known
// release lacks.
func IsNewerThanCatalog(doc object.Document, kind *schemas.Kind) bool {
	known, _ := schemas.Catalog(schemas.Newest).Lookup(kind.APIVersion, kind.Kind)
	return kind.Custom == nil && (known == nil || countUnknown(doc, known) > countUnknown(doc, kind))
}

func countUnknown(doc object.Document, kind *schemas.Kind) (count int) {
	keys, _ := kind.Check(doc)
	values, _ := kind.CheckConstraints(doc)
	for _, violation := range slices.Concat(keys, values) {
		if violation.Problem == schemas.UnknownKey || violation.Problem == schemas.NotInEnum {
			count++
		}
	}
	return count
}
