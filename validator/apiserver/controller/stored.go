package controller

import "github.com/fleetvet/fleetvet/validator/object"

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
