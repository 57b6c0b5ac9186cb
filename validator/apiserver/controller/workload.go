package controller

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Replicas returns how many pods a workload keeps. It reports false if that is up to nodes, or to a Job's progress.
func Replicas(doc object.Document) (replicas int64, isFixed bool) {
	if kind := doc["kind"]; kind == "DaemonSet" || kind == "Job" || kind == "CronJob" {
		return 1, false
	}
	replicas, isSet := object.Field[any](doc, "spec", "replicas").(int64)
	if !isSet {
		return 1, true
	}
	return replicas, true
}

// Surge returns how many pods more than its replicas a Deployment, with its defaults, asks for during a rollout.
func Surge(stored object.Document, replicas int64) int64 {
	strategy := object.Field[object.Document](stored, "spec", "strategy")
	if strategy["type"] != string(appsv1.RollingUpdateDeploymentStrategyType) {
		return 0
	}
	most := intstr.FromInt32(int32(object.Field[int64](strategy, "rollingUpdate", "maxSurge")))
	if percent := object.Field[string](strategy, "rollingUpdate", "maxSurge"); percent != "" {
		most = intstr.FromString(percent)
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&most, int(replicas), true) // the server has read it
	return min(int64(surge), replicas)
}

// Idle says when a workload that asks for no pod as it stands will do so. It is empty for all others.
func Idle(doc object.Document) string {
	spec := object.Field[object.Document](doc, "spec")
	job := spec
	if doc["kind"] == "CronJob" {
		job = object.Field[object.Document](spec, "jobTemplate", "spec")
	}
	switch zero := int64(0); {
	case spec["replicas"] == zero, job["parallelism"] == zero, job["completions"] == zero:
		return "once it is scaled up"
	case spec["suspend"] == true, job["suspend"] == true, spec["paused"] == true:
		return "once it is resumed"
	}
	return ""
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

// LongestPlainName leaves room, in a label's value, for whatever a controller adds to a name.
const LongestPlainName = content.LabelValueMaxLength - 1 - len(standInHash)

// IsPlain reports whether the validation of a faultless workload has covered all that its children's would.
// It looks for what a controller adds, and for the rules and defaults that pods have and templates lack.
func IsPlain(doc object.Document) bool {
	ref := object.RefOf(doc)
	specPath := object.PodSpecPath(ref.Kind)
	template, _ := specPath.Parent().Get(doc)
	spec := object.Field[object.Document](template, "spec")
	if len(ref.Name) > LongestPlainName || object.Field[string](doc, "metadata", "name") == "" ||
		strings.Contains(ref.Name, ".") || !hasPlainMetadata(template) ||
		hasAny(spec, "nodeName", "resources") || mentions(spec["affinity"], "matchLabelKeys", "mismatchLabelKeys") ||
		slices.ContainsFunc(object.Field[[]any](spec, "topologySpreadConstraints"), mayRepeatKey) {
		return false
	}
	hostPorts := map[int64]bool{}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range object.Field[[]any](spec, list) {
			if image := object.Field[string](container, "image"); image != strings.TrimSpace(image) {
				return false
			}
			// On the host's network, each port of a pod becomes a host port.
			for _, port := range object.Field[[]any](container, "ports") {
				number := object.Field[int64](port, "containerPort")
				if spec["hostNetwork"] == true && hostPorts[number] {
					return false
				}
				hostPorts[number] = true
			}
		}
	}
	job := object.Field[object.Document](doc, "spec", "jobTemplate")
	if job != nil && (!hasPlainMetadata(job) || !hasValidLabels(job) || mentions(
		object.Field[any](template, "metadata", "labels"), "job-name", "controller-uid",
		"batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid")) {
		return false
	}
	return !hasAny(object.Field[object.Document](job, "spec"), "completionMode", "podFailurePolicy") &&
		!slices.ContainsFunc(object.Field[[]any](doc, "spec", "volumeClaimTemplates"), func(claim any) bool {
			return !hasPlainMetadata(claim) || !hasValidLabels(claim)
		})
}

// mayRepeatKey is for a constraint whose matchLabelKeys the server adds to the selector of a pod.
func mayRepeatKey(constraint any) bool {
	keys, selector := object.Field[[]any](constraint, "matchLabelKeys"), object.Field[any](constraint, "labelSelector")
	return len(keys) > 1 || len(keys) == 1 && (object.Field[any](selector, "matchExpressions") != nil ||
		object.Field[any](selector, "matchLabels", object.Field[string](keys[0])) != nil)
}

// hasPlainMetadata is false for finalizers, and for the annotations that the server reads.
func hasPlainMetadata(template any) bool {
	for key := range object.Field[object.Document](template, "metadata", "annotations") {
		if key == corev1.MirrorPodAnnotationKey || strings.Contains(key, ".security.") ||
			len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			return false
		}
	}
	return object.Field[any](template, "metadata", "finalizers") == nil
}

func hasValidLabels(template any) bool {
	for key, value := range object.Field[object.Document](template, "metadata", "labels") {
		if len(content.IsLabelKey(key))+len(content.IsLabelValue(object.Field[string](value))) > 0 {
			return false
		}
	}
	return true
}

func hasAny(fields object.Document, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return fields[key] != nil })
}

func mentions(value any, keys ...string) (found bool) {
	if value == nil {
		return false
	}
	object.Walk(value, func(path object.Path, _ any) { found = found || slices.Contains(keys, path.Last().Key) })
	return found
}
