package karmada

import (
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var prunedMetadata = []string{
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "generation", "managedFields",
	"resourceVersion", "selfLink", "uid", "ownerReferences", "finalizers",
}

// finished returns the overridden object as Karmada sends it, less Karmada's own labels and annotations.
func finished(overridden object.Document) object.Document {
	doc := maps.Clone(overridden)
	delete(doc, "status")
	if metadata := maps.Clone(fields(doc, "metadata")); metadata != nil {
		for _, key := range prunedMetadata {
			delete(metadata, key)
		}
		for _, key := range []string{"labels", "annotations"} {
			if entries := unmarked(metadata[key]); len(entries) > 0 {
				metadata[key] = entries
			} else {
				delete(metadata, key)
			}
		}
		doc["metadata"] = metadata
	}
	for _, path := range prunedOfKind(doc) {
		doc = path.Delete(doc)
	}
	return doc
}

// unmarked returns labels or annotations as they are once Karmada has added its own, without those.
func unmarked(written any) object.Document {
	entries := make(object.Document, len(fields(written)))
	for key, value := range fields(written) {
		if !isText(value) {
			return nil
		}
		if !isMark(key) {
			entries[key] = text(value)
		}
	}
	return entries
}

func isText(value any) bool {
	_, isString := value.(string)
	return isString || value == nil
}

// prunedOfKind lists what Karmada removes from this kind in particular, in an order fit for deleting.
func prunedOfKind(doc object.Document) (paths []object.Path) {
	under := func(parent object.Path, keys ...string) {
		for _, key := range keys {
			paths = append(paths, parent.Child(key))
		}
	}
	switch text(doc, "kind") {
	case "Deployment":
		under(annotationsPath, "deployment.kubernetes.io/revision", "deployment.kubernetes.io/revision-history")
	case "PersistentVolumeClaim":
		under(annotationsPath, "volume.kubernetes.io/selected-node")
	case "Job":
		under(specPath, "ttlSecondsAfterFinished")
		if !object.Field[bool](doc, "spec", "manualSelector") {
			under(jobSelectorPath, jobUIDLabels...)
			under(podLabelsPath, slices.Concat(jobUIDLabels, jobNameLabels)...)
		}
	case "Service":
		if address, isSet := fields(doc, "spec")["clusterIP"].(string); isSet && address != "None" {
			under(specPath, "clusterIP", "clusterIPs")
		}
	case "Secret":
		if text(doc, "type") == "kubernetes.io/service-account-token" {
			under(nil, "data")
			under(annotationsPath, "kubernetes.io/service-account.uid")
		}
	case "ServiceAccount":
		for i, secret := range slices.Backward(items(doc, "secrets")) {
			if strings.HasPrefix(text(secret, "name"), text(doc, "metadata", "name")+"-token-") {
				paths = append(paths, object.NewPath("secrets").Item(i))
			}
		}
	}
	return paths
}

// unprunable returns the failure, if any, that Karmada meets as it reads an overridden Job in order to prune it.
func unprunable(job *Revision) (failure *Note, mistyped bool) {
	if err := decodeWorkload(job.Content); err != nil {
		return job.Blame(finding.OverrideFailed.At(nil, "Karmada cannot read the overridden Job: %v", err)), true
	}
	if object.Field[bool](job.Content, "spec", "manualSelector") {
		return nil, false
	}
	for _, labels := range []object.Path{jobSelectorPath, podLabelsPath} {
		entries, _ := labels.Get(job.Content)
		paths := []object.Path{labels}
		for _, key := range slices.Sorted(maps.Keys(fields(entries))) {
			paths = append(paths, labels.Child(key))
		}
		for _, path := range paths {
			if value, exists := path.Get(job.Content); exists && value == nil {
				found := finding.OverrideFailed.At(path, "Karmada cannot read the overridden Job: %s is null", path)
				return job.lastWrite(path).Blame(found.WithHint("give it a value, or use operator: remove")), false
			}
		}
	}
	return nil, false
}

// prunedAbove returns the field that Karmada removes from doc and that holds path, if there is one.
func prunedAbove(doc object.Document, path object.Path) (object.Path, bool) {
	switch {
	case len(path) > 0 && path[0].Key == "status":
		return path[:1], true
	case len(path) > 1 && path[0].Key == "metadata" && slices.Contains(prunedMetadata, path[1].Key):
		return path[:2], true
	}
	for _, pruned := range prunedOfKind(doc) {
		if path.Within(pruned) {
			return pruned, true
		}
	}
	return nil, false
}
