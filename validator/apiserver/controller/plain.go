package controller

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/fleetvet/fleetvet/validator/object"
)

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
