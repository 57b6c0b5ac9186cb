package karmada

import (
	"maps"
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

// unreachable is the effect of an image, command or args overrider on a kind that it does not know. Containers in
// such an object were surely meant; one with none may be in a wide selection by the way. The hint is told which it is.
func (s *OverrideStep) unreachable(doc, stored object.Document, hint func(containers object.Path) string) effect {
	containers := findContainers(specPath, doc["spec"])
	note := s.Note(s.At, s.passesOver(text(doc, "kind")).WithHint("%s", hint(containers)))
	if containers == nil {
		return effect{idle: note}
	}
	return effect{remarks: []func(object.Document) *Note{func(final object.Document) *Note {
		if !isSame(containers, stored, final) {
			return nil // another step sees to them
		}
		return note
	}}}
}

func (s *OverrideStep) passesOver(kind string) finding.Finding {
	return finding.IdleOverride.At(nil, "%s does nothing to a %s", s.At.Parent().Last().Key, kind)
}

// findContainers returns the first list of containers with images below a value, or nil.
func findContainers(path object.Path, value any) object.Path {
	if list := items(value, "containers"); len(list) > 0 && text(list[0], "image") != "" {
		return path.Child("containers")
	}
	for _, key := range slices.Sorted(maps.Keys(fields(value))) {
		if child := fields(value, key); child != nil {
			if found := findContainers(path.Child(key), child); found != nil {
				return found
			}
		}
	}
	return nil
}

// PassesOver returns the notes on the policy's image overriders that do not know a kind, which has containers.
func (p *Policy) PassesOver(kind string) (notes []Note) {
	if containersPath(object.Document{"kind": kind}) != nil {
		return nil
	}
	for _, step := range p.steps {
		if image, isImage := step.overrider.(imageOverrider); isImage && image.Predicate == nil {
			found := step.passesOver(kind).WithHint("select it in a policy of its own, and give the overrider a " +
				"predicate with the path of the image")
			found.Object = p.Object.Ref
			notes = append(notes, *step.Note(step.At, found))
		}
	}
	return notes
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
	return object.Equal(inA, inB)
}
