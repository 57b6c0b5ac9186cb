package apply

import (
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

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
