package karmada

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A Template is an object on the control plane that Karmada may send to members.
type Template struct {
	// Stored is the object as the control plane keeps it: in the preferred version, with defaults.
	Stored object.Document
	// Allocated lists the fields of Stored that hold stand-ins for what the server picks, such as a node port.
	Allocated []object.Path
	// Written is what the user wrote, which tells their values from defaults. Nil if unknown.
	Written       object.Document
	ClusterScoped bool
	// Way, for a template from a file, is how it gets to the control plane. Empty stands for any.
	Way scope.Way
	// IsFromFile says that Stored lacks what the client adds as it applies the template.
	IsFromFile bool
	// Lacking holds the members that do not serve the template's apiVersion and kind.
	Lacking MemberSet
	// RequiredOn holds the members that get the template as a dependency: see [Fleet.Dependencies].
	RequiredOn MemberSet
	// Binding, if set, is the template's ResourceBinding or ClusterResourceBinding on a live
	// control plane. It then decides the placement alone.
	Binding object.Document
	// Outdated is the binding that the template has before a change that is left to the policies to place.
	Outdated object.Document
}

// Ref names the template as the control plane does: a namespaced one with no namespace is in "default".
func (t Template) Ref() object.Ref {
	ref := object.RefOf(t.Stored)
	if ref.Namespace = cmp.Or(ref.Namespace, defaultNamespace); t.ClusterScoped {
		ref.Namespace = ""
	}
	return ref
}

// madeUp stands for an identifier that no file can know.
const madeUp = "00000000-0000-0000-0000-000000000000"

var (
	metadataPath    = object.NewPath("metadata")
	labelsPath      = metadataPath.Child("labels")
	annotationsPath = metadataPath.Child("annotations")
	podLabelsPath   = specPath.Child("template", "metadata", "labels")
	jobSelectorPath = specPath.Child("selector", "matchLabels")

	jobUIDLabels = []string{"controller-uid", "batch.kubernetes.io/controller-uid"}
)

// content returns the stored template in the namespace that it ends up in.
func (t Template) content() object.Document {
	switch path, namespace := metadataPath.Child("namespace"), t.Ref().Namespace; namespace {
	case text(t.Stored, "metadata", "namespace"):
		return t.Stored
	case "":
		return path.Delete(t.Stored)
	default:
		return path.Set(t.Stored, namespace)
	}
}

// asApplied returns the content with the maps that its client's own labels and annotations bring along.
// Where the way is not known it has annotations, since kubectl apply and Helm both add some.
func (t Template) asApplied() object.Document {
	doc := t.content()
	if !t.IsFromFile || t.Way == scope.Create || t.Way == scope.ServerSide {
		return doc
	}
	for _, path := range []object.Path{annotationsPath, labelsPath} {
		if entries, _ := path.Get(doc); entries == nil {
			doc = path.Set(doc, object.Document{})
		}
		if t.Way != scope.Helm3 && t.Way != scope.Helm4 && t.Way != scope.Helm {
			break
		}
	}
	return doc
}

// withoutAllocated returns a delivery's content less the stand-ins that no override has replaced.
func (t Template) withoutAllocated(doc object.Document) object.Document {
	paths := slices.Clone(t.Allocated)
	if t.Written != nil && text(t.Written, "metadata", "uid") == "" && text(t.Stored, "kind") == "Job" {
		// A Job with no labels of its own takes its pods', which hold its UID.
		for _, key := range jobUIDLabels {
			if text(t.Stored, "metadata", "labels", key) == text(t.Stored, "metadata", "uid") {
				paths = append(paths, labelsPath.Child(key))
			}
		}
	}
	if t.Written != nil && text(t.Written, "metadata", "name") == "" {
		paths = append(paths, metadataPath.Child("name")) // made from generateName
	}
	for _, path := range paths {
		if isSame(path, doc, t.Stored) {
			doc = path.Delete(doc)
		}
	}
	return doc
}

// claimed marks the template as taken by the policy, which gives it both labels and annotations.
// The marks serve only for that: see [unmarked].
func claimed(doc object.Document, policy object.Ref) object.Document {
	prefix := markPrefix(policy)
	marks := map[string]object.Document{
		"labels":      {prefix + "permanent-id": madeUp},
		"annotations": {prefix + "name": policy.Name},
	}
	if policy.Namespace != "" {
		marks["annotations"][prefix+"namespace"] = policy.Namespace
	}
	metadata := maps.Clone(fields(doc, "metadata"))
	for key, entries := range marks {
		maps.Copy(entries, fields(metadata, key))
		metadata[key] = entries
	}
	return metadataPath.Set(doc, metadata)
}

// isClaimedBy reports whether the template has every mark of a claim by the policy.
func isClaimedBy(doc object.Document, policy object.Ref) bool {
	annotations := fields(doc, "metadata", "annotations")
	if len(annotations) == 0 {
		return false
	}
	prefix := markPrefix(policy)
	return text(annotations, prefix+"name") == policy.Name && text(annotations, prefix+"namespace") == policy.Namespace &&
		text(doc, "metadata", "labels", prefix+"permanent-id") != ""
}

func markPrefix(policy object.Ref) string { return strings.ToLower(policy.Kind) + ".karmada.io/" }

func isMark(key string) bool {
	return strings.HasPrefix(strings.TrimPrefix(key, "cluster"), "propagationpolicy.karmada.io/")
}
