package karmada

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// podSpecPath is nil for the two built-in kinds whose pods Karmada does not know.
func podSpecPath(kind string) object.Path {
	if kind == "PodTemplate" || kind == "ReplicationController" {
		return nil
	}
	return object.PodSpecPath(kind)
}

func isBuiltInWorkload(ref object.Ref) bool {
	return podSpecPath(ref.Kind) != nil && slices.Contains([]string{"", "apps", "batch"}, ref.Group())
}

// containersPath returns where the image, command and args overriders look for containers, or nil.
// They go by the name of the kind alone, and do not know CronJob.
func containersPath(doc object.Document) object.Path {
	if kind := text(doc, "kind"); kind != "CronJob" && podSpecPath(kind) != nil {
		return podSpecPath(kind).Child("containers")
	}
	return nil
}

// unreachable is the effect of an image, command or args overrider on a kind that it does not know.
// A CronJob has containers that were surely meant; other kinds may be in a wide selection by the way.
func (s *Step) unreachable(doc object.Document, hint string) effect {
	kind := text(doc, "kind")
	note := s.Note(s.At, finding.IdleOverride.At(nil, "%s does nothing to a %s", s.At.Parent().Last().Key, kind).
		WithHint("%s", hint))
	if kind == "CronJob" {
		return effect{remarks: []func(object.Document) *Note{func(final object.Document) *Note {
			if !isSame(podSpecPath(kind).Child("containers"), doc, final) {
				return nil // another step sees to them
			}
			return note
		}}}
	}
	return effect{idle: note}
}

// decodeWorkload decodes doc into the built-in type of its kind's name, as Karmada does.
func decodeWorkload(doc object.Document) error {
	typed := map[string]runtime.Object{
		"Pod": &corev1.Pod{}, "Deployment": &appsv1.Deployment{}, "ReplicaSet": &appsv1.ReplicaSet{},
		"DaemonSet": &appsv1.DaemonSet{}, "StatefulSet": &appsv1.StatefulSet{}, "Job": &batchv1.Job{},
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(doc, typed[text(doc, "kind")])
}

// isSame reports whether two documents hold the same at path.
func isSame(path object.Path, a, b object.Document) bool {
	inA, _ := path.Get(a)
	inB, _ := path.Get(b)
	return reflect.DeepEqual(inA, inB)
}
