package apiserver

import (
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A fault is one of the server's errors, found in the document.
type fault struct {
	*field.Error
	path object.Path
	// written is what the document has at path, and bad is the scalar that the server objects to. Either may be nil.
	written, bad any
	// isKey says that bad is the last key of path, not its value.
	isKey bool
}

// references pair the text of an error with the list whose faults cause it: the server forgets an entry that has one.
var references = map[string]string{
	"must be the name of a request":      "devices.requests",
	"container or initContainer names":   "ontainers[",
	"container not found":                "ontainers",
	"names in pod.spec.resourceClaims":   "spec.resourceClaims[",
	"compilation failed":                 "spec.variables[",
	"`selector` does not match template": "spec.selector",
	"requires indexed completion mode":   "spec.completionMode",
	"externally-accessible services":     "spec.type",
}

// followsFrom reports whether a fault is only a consequence of another, and goes when that is fixed.
func (f fault) followsFrom(cause fault, causeIsEarlier bool) bool {
	if slices.Equal(f.path, cause.path) {
		// Each CEL rule of a map or list is a mistake of its own.
		isOneMistake := !hasEntries(f.written) || f.Detail == cause.Detail || f.Field == "spec.versions"
		return causeIsEarlier && isOneMistake
	}
	for text, list := range references {
		if strings.Contains(f.Detail, text) && strings.Contains(cause.Field, list) && !strings.Contains(cause.Detail, text) {
			return true
		}
	}
	isSibling := slices.Equal(f.path.Parent(), cause.path.Parent())
	switch {
	case f.isNotice():
		return true
	case f.Type == field.ErrorTypeNotFound && strings.Contains(f.Field, "olume"):
		return strings.Contains(cause.Field, "spec.volumes[")
	case strings.Contains(f.Detail, "`selector` does not match template"):
		return strings.Contains(cause.Field, "template.labels") || strings.Contains(cause.Field, "template.metadata.labels")
	case f.Field == "metadata.name" && cause.Field == "metadata.generateName":
		return true
	case strings.HasPrefix(f.Field, "status."):
		return !strings.HasPrefix(cause.Field, "status.")
	case strings.Contains(cause.Detail, "must validate "): // a failed oneOf or anyOf also tells how one choice failed
		return f.path.Within(cause.path)
	case f.isDuplicate() && cause.isDuplicate() && itemOf(f.path) != nil:
		return itemOf(f.path).Within(itemOf(cause.path)) && itemOf(cause.path) != nil &&
			(causeIsEarlier || !slices.Equal(itemOf(f.path), itemOf(cause.path)))
	case cause.path.Within(f.path) && f.Type == field.ErrorTypeInvalid &&
		(f.Field == "spec.selector" || isList(site{value: f.written}) && len(cause.path) == len(f.path)+1):
		return true
	case isSibling && cause.path.Last().Key == "type" &&
		(f.Type == field.ErrorTypeForbidden || f.Field == "spec.ports" && f.Type == field.ErrorTypeRequired):
		return true
	}
	return f.isCopyOf(cause) || f.mentions(cause) && !cause.mentions(f)
}

// isNotice recognises the error that only says that other faults kept CEL rules from running.
func (f fault) isNotice() bool {
	return strings.Contains(f.Detail, "some validation rules were not checked")
}

// missesWrittenVolume recognises a mount of a volume that is there, and that the server has forgotten for a fault of
// its own.
func (f fault) missesWrittenVolume(doc object.Document) bool {
	return f.Type == field.ErrorTypeNotFound && referenceTarget(f.path) == "volumes" &&
		site{doc: doc}.volume(object.Field[string](f.bad)) != nil
}

func (f fault) isDuplicate() bool {
	return f.Type == field.ErrorTypeDuplicate || f.Detail == "must be unique"
}

// itemOf returns the path to the innermost list item on a path, or nil.
func itemOf(path object.Path) object.Path {
	for len(path) > 0 && !path.Last().IsIndex {
		path = path.Parent()
	}
	if len(path) == 0 {
		return nil
	}
	return path
}

// isCopyOf recognises a value that the server made from a faulty one: a default, or a label from the name.
func (f fault) isCopyOf(cause fault) bool {
	switch {
	case f.written != nil && !object.IsCollection(f.written) && !f.isKey:
		return false
	case strings.HasSuffix(f.Field, "labels"):
		return cause.Field == "metadata.name" && f.bad == cause.bad
	case f.Field == "spec.names.listKind" || f.Field == "spec.names.singular":
		return cause.Field == "spec.names.kind"
	case f.written == nil && f.Type == field.ErrorTypeDuplicate && f.path.Last().Key == "nodePort":
		return true
	case f.written != nil || f.Detail != cause.Detail || f.bad != cause.bad:
		return false
	case strings.HasPrefix(f.Field, "spec.dataSource") &&
		strings.HasPrefix(cause.Field, "spec.dataSource"), f.path.Last().Key == "targetPort":
		return true
	}
	return cause.written != nil && f.Type != field.ErrorTypeRequired && cause.path.Within(f.path.Parent().Parent())
}

// mentions reports whether a fault's text names the field of another, as a rule that compares two fields does.
func (f fault) mentions(other fault) bool {
	key := other.path.Last().Key
	if strings.Contains(other.Field, ".") && strings.Contains(f.Detail, other.Field) {
		return true
	}
	if !f.path.Within(other.path.Parent()) || key == f.path.Last().Key ||
		slices.Contains([]string{"", "name", "key", "value", "values", "path"}, key) {
		return false
	}
	return slices.Contains(strings.FieldsFunc(f.Detail, func(r rune) bool { return !unicode.IsLetter(r) }), key) &&
		!strings.Contains(f.Detail, "failed rule")
}

// isCascading reports whether faults[i] follows from another. Of two that follow from each other, the first stays.
func isCascading(faults []fault, i int) bool {
	for k, cause := range faults {
		if k != i && faults[i].followsFrom(cause, k < i) && (k < i || !cause.followsFrom(faults[i], true)) {
			return true
		}
	}
	return false
}

// gap returns the outermost map on a path that is absent or empty, or nil.
func gap(doc object.Document, path object.Path) object.Path {
	for i := range path {
		if value, _ := path[:i+1].Get(doc); value == nil || object.IsCollection(value) && !hasEntries(value) {
			return path[:i+1]
		}
	}
	return nil
}

// Independent returns the findings that are mistakes of their own, and do not follow from the values
// at fault in earlier findings having been left out of doc. One that is ignored holds back only its own field.
func Independent(doc object.Document, findings, earlier []finding.Finding, ignores Ignores) []finding.Finding {
	return slices.DeleteFunc(findings, func(found finding.Finding) bool {
		return slices.ContainsFunc(earlier, func(cause finding.Finding) bool {
			if ignores != nil && ignores(cause) {
				return found.Path.Within(cause.Path)
			}
			if found.Rule == finding.MissingField {
				return found.Path.Within(cause.Path.Parent()) || cause.Path.Within(found.Path) || !isSet(doc, found.Path.Parent())
			}
			// A fault in a list's item, such as a container, does not reach beyond that list.
			reach := cause.Path[:max(slices.IndexFunc(cause.Path, func(step object.PathStep) bool { return step.IsIndex }), 0)]
			isNear := found.Path.Within(reach) || reach.Within(found.Path)
			value, _ := found.Path.Get(doc)
			return found.Path.Within(cause.Path) || isNear && (value == nil || object.IsCollection(value)) ||
				found.Rule == finding.MissingReference ||
				found.Path.Parent().Compare(cause.Path.Parent()) == 0 && found.Rule == finding.ForbiddenField
		})
	})
}

func isSet(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	return value != nil
}
