package karmada

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// isAlwaysThere reports whether a control plane has, or itself makes, the object that a selector asks for.
func isAlwaysThere(wanted object.Ref) bool {
	name := wanted.Name
	switch wanted.APIVersion + " " + wanted.Kind {
	case "apiextensions.k8s.io/v1 CustomResourceDefinition":
		return strings.HasSuffix(name, ".karmada.io") ||
			name == "serviceexports.multicluster.x-k8s.io" || name == "serviceimports.multicluster.x-k8s.io"
	case "v1 Service":
		return strings.HasPrefix(name, "derived-") // of a ServiceImport
	case "v1 ServiceAccount":
		return name == "default"
	case "v1 ConfigMap":
		return name == "kube-root-ca.crt"
	case "v1 Namespace":
		return name == defaultNamespace
	case "rbac.authorization.k8s.io/v1 ClusterRole":
		return slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, name) || strings.HasPrefix(name, "system:")
	case "scheduling.k8s.io/v1 PriorityClass":
		return name == "system-cluster-critical" || name == "system-node-critical"
	}
	return false
}

// isOftenGenerated reports whether controllers make such objects as a rule, so that files need not hold them.
func isOftenGenerated(wanted object.Ref) bool {
	switch wanted.APIVersion + " " + wanted.Kind {
	case "v1 Secret", "v1 Endpoints", "discovery.k8s.io/v1 EndpointSlice", "apps/v1 ControllerRevision":
		return true
	case "v1 Pod", "apps/v1 ReplicaSet", "batch/v1 Job", "v1 PersistentVolumeClaim":
		return wanted.Name == "" // theirs are generated too
	}
	return false
}
