package apply

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// MayPatch reports whether objects are applied in the way that Argo CD documents for a part of a live one.
func MayPatch(in *scope.Scope) bool { return in.IsUnvalidated && in.Way == scope.ServerSide }

// IsPatch reports whether a document is such a part, going by the findings of its create.
func IsPatch(in *scope.Scope, doc object.Document, findings []finding.Finding) bool {
	return MayPatch(in) && slices.ContainsFunc(findings, func(found finding.Finding) bool {
		_, isWritten := found.Path.Get(doc)
		return found.IsError() && !isWritten
	})
}

// OfPatch keeps the findings that hold whatever the rest of the object is.
func OfPatch(doc object.Document, findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(found finding.Finding) bool {
		value, isWritten := found.Path.Get(doc)
		isOfShape := found.Rule == finding.UnknownField || found.Rule == finding.WrongType
		return !isOfShape && (!isWritten || object.IsCollection(value) || found.Rule == finding.MissingReference)
	})
}
