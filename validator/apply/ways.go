package apply

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

var (
	metadataPath    = object.NewPath("metadata")
	namePath        = metadataPath.Child("name")
	annotationsPath = metadataPath.Child("annotations")
	lastAppliedPath = annotationsPath.Child(corev1.LastAppliedConfigAnnotation)
	managedPath     = metadataPath.Child("managedFields")
)

func isServerSide(way scope.Way) bool { return way == scope.ServerSide || way == scope.Helm4 }

func hasName(doc object.Document) bool { return object.Field[string](doc, "metadata", "name") != "" }

func annotation(doc object.Document, key string) string {
	return object.Field[string](doc, "metadata", "annotations", key)
}

// waysOf returns the ways in which an object may be applied. Its own marks come before the scope's way.
func waysOf(way scope.Way, doc object.Document) []scope.Way {
	switch {
	case way == scope.Helm3 || way == scope.Helm4 || way == scope.Replace:
	case way == scope.Helm:
		return []scope.Way{scope.Helm3, scope.Helm4}
	case object.HasSyncOption(doc, "Replace=true"), annotation(doc, object.ArgoHook) != "" && !hasName(doc):
		way = scope.Replace
	case object.HasSyncOption(doc, "ServerSideApply=true"):
		way = scope.ServerSide
	case way == "" && annotation(doc, object.HelmHook) != "":
		return []scope.Way{scope.Helm3, scope.Helm4}
	case way == "":
		return []scope.Way{scope.Create, scope.ClientSide, scope.Helm3, scope.ServerSide, scope.Helm4}
	}
	return []scope.Way{way}
}

// IsReplaced reports whether an object is marked to be deleted and made anew, or never to be updated.
func IsReplaced(doc object.Document) bool {
	return object.HasFluxMark(doc, "force", "enabled") || object.HasFluxMark(doc, "ssa", "IfNotPresent") ||
		object.HasSyncOption(doc, "Replace=true") && object.HasSyncOption(doc, "Force=true") ||
		object.IsHook(doc)
}

// Drops reports whether a finding is about a field that a way lets the server drop, where others have it refused.
func Drops(in *scope.Scope, release schemas.Release, found finding.Finding) bool {
	isHelm3 := (in.Way == scope.Helm3 || in.Way == scope.Helm) && release >= firstStrict
	return (isHelm3 || in.IsUnvalidated && !isServerSide(in.Way)) &&
		(found.Rule == finding.UnknownField || found.Rule == finding.RemovedField)
}

func (r Request) dropper() string {
	if r.Scope.IsUnvalidated {
		return "Validate=false"
	}
	return string(scope.Helm3)
}

func isSet(value any) bool { return value != nil && value != "" }
