package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// followsFromAnother reports whether a refusal is only the echo of another, and goes when that is mended.
func followsFromAnother(refusal *field.Error, all field.ErrorList) bool {
	another := func(matches func(*field.Error) bool) bool {
		return slices.ContainsFunc(all, func(other *field.Error) bool { return other != refusal && matches(other) })
	}
	under := func(parts ...string) bool {
		return another(func(other *field.Error) bool {
			return other.Field != refusal.Field && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(other.Field, part) })
		})
	}
	switch {
	case strings.Contains(refusal.Detail, "some validation rules were not checked"):
		return len(all) > 1
	case refusal.Type == field.ErrorTypeNotFound && strings.Contains(refusal.Field, ".volume"):
		return under("spec.volumes[") // the server forgets a volume that has any fault
	case strings.Contains(refusal.Detail, "`selector` does not match template"):
		return under("spec.selector", "template.labels", "template.metadata.labels")
	case refusal.Field == "spec.selector" && refusal.Type == field.ErrorTypeInvalid:
		return under("spec.selector.")
	case refusal.Field == "metadata.name":
		return under("metadata.generateName")
	case strings.HasPrefix(refusal.Field, "status."):
		return another(func(other *field.Error) bool { return !strings.HasPrefix(other.Field, "status.") })
	}
	// The server copies an object's name into labels, and a value into its defaults.
	bad, _ := plainValue(refusal.BadValue).(string)
	return bad != "" && strings.HasSuffix(refusal.Field, "labels") && another(func(other *field.Error) bool {
		return other.Field == "metadata.name" && plainValue(other.BadValue) == bad
	})
}

// Independent returns the findings that are mistakes of their own, and do not follow from the values
// at fault in earlier findings having been left out of doc.
func Independent(doc finding.Document, findings, earlier []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(found finding.Finding) bool {
		return slices.ContainsFunc(earlier, func(cause finding.Finding) bool {
			if found.Rule == finding.MissingField {
				return found.Path.Within(cause.Path.Parent()) || cause.Path.Within(found.Path) || !isSet(doc, found.Path.Parent())
			}
			value, _ := found.Path.Get(doc)
			return found.Path.Within(cause.Path) || value == nil || isCollection(value) || found.Rule == finding.MissingReference ||
				found.Path.Parent().Compare(cause.Path.Parent()) == 0 && found.Rule == finding.ForbiddenField
		})
	})
}

func isSet(doc finding.Document, path finding.Path) bool {
	value, _ := path.Get(doc)
	return value != nil
}
