package controller

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// HasEnded reports whether a stored object is a pod whose containers will not run again.
func HasEnded(doc object.Document) bool {
	phase := object.Field[string](doc, "status", "phase")
	return doc["kind"] == "Pod" && (phase == "Succeeded" || phase == "Failed")
}

// IsSpokenFor reports whether nobody would edit a stored object of a built-in kind: it is done or on its way out,
// or it is made from a template elsewhere. A Node owns the mirrors of its static pods.
func IsSpokenFor(doc object.Document) bool {
	if kind := object.Field[string](doc, "kind"); object.PodSpecPath(kind) == nil {
		return false
	}
	return IsRetired(doc) || HasEnded(doc) ||
		doc["kind"] == "Pod" && IsOwned(doc, "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job", "Node")
}

// IsRetired reports whether no pod is to come of a stored workload: it is done or on its way out,
// or it is itself the work of a Deployment or a CronJob, which has the template that counts.
func IsRetired(doc object.Document) bool {
	return IsOwned(doc, "Deployment", "CronJob") || object.Field[any](doc, "metadata", "deletionTimestamp") != nil ||
		doc["kind"] == "Job" && slices.ContainsFunc(object.Field[[]any](doc, "status", "conditions"), func(c any) bool {
			kind := object.Field[string](c, "type")
			return (kind == "Complete" || kind == "Failed") && object.Field[string](c, "status") == "True"
		})
}

// IsOwned reports whether an object's controller is of one of some kinds.
func IsOwned(doc object.Document, kinds ...string) bool {
	return slices.ContainsFunc(object.Field[[]any](doc, "metadata", "ownerReferences"), func(owner any) bool {
		return object.Field[bool](owner, "controller") && slices.Contains(kinds, object.Field[string](owner, "kind"))
	})
}
