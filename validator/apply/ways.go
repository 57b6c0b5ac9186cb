package apply

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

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

func hasSyncOption(doc object.Document, option string) bool {
	options := strings.Split(annotation(doc, "argocd.argoproj.io/sync-options"), ",")
	return slices.ContainsFunc(options, func(given string) bool { return strings.TrimSpace(given) == option })
}

func isArgoHook(doc object.Document) bool { return annotation(doc, "argocd.argoproj.io/hook") != "" }

// waysOf returns the ways in which an object may be applied. Its own marks come before the scope's way.
func waysOf(way scope.Way, doc object.Document) []scope.Way {
	switch {
	case way == scope.Helm3 || way == scope.Helm4 || way == scope.Replace:
	case way == scope.Helm:
		return []scope.Way{scope.Helm3, scope.Helm4}
	case hasSyncOption(doc, "Replace=true"), isArgoHook(doc) && !hasName(doc):
		way = scope.Replace
	case hasSyncOption(doc, "ServerSideApply=true"):
		way = scope.ServerSide
	case way == "" && annotation(doc, "helm.sh/hook") != "":
		return []scope.Way{scope.Helm3, scope.Helm4}
	case way == "":
		return []scope.Way{scope.Create, scope.ClientSide, scope.Helm3, scope.ServerSide, scope.Helm4}
	}
	return []scope.Way{way}
}

// IsReplaced reports whether an object is marked to be deleted and made anew, or never to be updated.
func IsReplaced(doc object.Document) bool {
	flux := func(key string) string {
		key = "kustomize.toolkit.fluxcd.io/" + key
		return strings.ToLower(annotation(doc, key) + " " + object.Field[string](doc, "metadata", "labels", key))
	}
	return slices.Contains(strings.Fields(flux("force")), "enabled") ||
		slices.Contains(strings.Fields(flux("ssa")), "ifnotpresent") ||
		hasSyncOption(doc, "Replace=true") && hasSyncOption(doc, "Force=true") ||
		annotation(doc, "helm.sh/hook") != "" || isArgoHook(doc)
}

// limits returns what a way refuses before it merges anything.
func (c *check) limits(way scope.Way, isNew bool) (findings []finding.Finding) {
	doc := c.Object.Content
	refuse := func(key, message, hint string) {
		findings = append(findings, finding.ApplyRefused.At(metadataPath.Child(key), "%s", message).WithHint("%s", hint))
	}
	has := func(key string) bool { return isSet(object.Field[any](doc, "metadata", key)) }
	// Under any other policy, Helm deletes a hook by the name that is written.
	creates := way == scope.Create || way == scope.Replace ||
		way == scope.Helm3 && annotation(doc, "helm.sh/hook-delete-policy") == "hook-failed"
	if has("generateName") && !hasName(doc) && !creates {
		refuse("generateName", "generateName stands in place of a name", "give it a name")
	}
	if isServerSide(way) && has("managedFields") {
		refuse("managedFields", "managedFields is the server's to set", "delete it")
	}
	if isServerSide(way) && has("uid") && isNew {
		refuse("uid", "uid cannot be chosen for a new object", "delete it")
	}
	if way == scope.ClientSide && c.seen.mayBeTooLong() {
		size := 0
		for key, value := range object.Field[object.Document](withLastApplied(doc), "metadata", "annotations") {
			size += len(key) + len(object.Field[string](value))
		}
		if size > validation.TotalAnnotationSizeLimitB {
			findings = append(findings, finding.ApplyRefused.At(namePath,
				"with the copy of itself that kubectl adds, its annotations take %d bytes, and the limit is %d",
				size, validation.TotalAnnotationSizeLimitB).WithHint("apply it server-side"))
		}
	}
	if c.isValidatedByClient() && (way == scope.ClientSide || way == scope.Helm3) {
		violations, _ := c.Kind.CheckConstraints(doc) // the create has reported a schema that cannot be used
		for _, violation := range violations {
			if path := object.PathIn(doc, violation.Keys); violation.Problem == schemas.MissingKey {
				findings = append(findings, finding.ApplyRefused.At(path,
					"%s is required by the schema, which the client checks before Kubernetes 1.25", path.Name()).
					WithHint("write it out"))
			}
		}
	}
	return findings
}

// firstStrict is the first release that validates fields itself. Before it, kubectl and Helm 3 do so by its schema.
const firstStrict = 25

// isValidatedByClient is false where nothing says which way is used, since that check is too slow to make on a guess.
func (r Request) isValidatedByClient() bool {
	return r.Schemas.Release < firstStrict && r.Kind.Custom == nil &&
		(r.Scope.Way == scope.ClientSide || r.Scope.Way == scope.Helm3)
}

// Drops reports whether a finding is about a field that a way lets the server drop, where others have it refused.
func Drops(in *scope.Scope, release schemas.Release, found finding.Finding) bool {
	isHelm3 := (in.Way == scope.Helm3 || in.Way == scope.Helm) && release >= firstStrict
	return (isHelm3 || in.IsUnvalidated && !isServerSide(in.Way)) &&
		(found.Rule == finding.UnknownField || found.Rule == finding.RemovedField)
}

func isSet(value any) bool { return value != nil && value != "" }

// preconditions returns the errors of a dump that names another object or revision than the live one.
// What the base's would be is not known.
func (c *check) preconditions(old object.Document) (findings []finding.Finding) {
	for _, key := range []string{"uid", "resourceVersion"} {
		sent := object.Field[string](c.sent, "metadata", key)
		if c.Old.Source == nil && sent != "" && sent != object.Field[string](old, "metadata", key) {
			found := finding.ApplyRefused.At(metadataPath.Child(key), "%s is not that of the live object", key)
			findings = append(findings, found.WithHint("delete it"))
		}
	}
	return findings
}

// withLastApplied adds the annotation in which kubectl records a document.
func withLastApplied(doc object.Document) object.Document {
	doc = lastAppliedPath.Delete(doc)
	if object.Field[object.Document](doc, "metadata", "annotations") == nil {
		doc = annotationsPath.Set(doc, object.Document{})
	}
	return lastAppliedPath.Set(doc, string(encode(doc)))
}

func encode(doc object.Document) []byte {
	if doc == nil {
		return nil
	}
	text, _ := runtime.Encode(unstructured.UnstructuredJSONScheme, &unstructured.Unstructured{Object: doc})
	return text // a document holds only what JSON can
}

func (r Request) dropper() string {
	if r.Scope.IsUnvalidated {
		return "Validate=false"
	}
	return string(scope.Helm3)
}
