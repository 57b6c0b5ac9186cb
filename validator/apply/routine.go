package apply

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// isRoutine reports whether the object is known, without a merge, to be accepted over the base's in every way.
func (c *check) isRoutine() bool {
	if c.Old == nil || c.Old.Source == nil || c.Old != c.Object && len(c.undropped()) > 0 {
		return false
	}
	if c.Old == c.Object {
		return true
	}
	changes := object.Changes(c.Old.Content, c.Object.Content)
	if len(changes) == 0 {
		return true
	}
	// Old servers take it for an address that is being cleared, though it has not changed.
	if c.Kind.Kind == "Service" && object.Field[any](c.Object.Content, "spec", "clusterIP") == "" {
		return false
	}
	before := inspect(c.Old.Content, c.seen.isCustom)
	ambiguous := slices.Concat(before.ambiguous, c.seen.ambiguous)
	needsMerge := func(change object.FieldChange) bool {
		return c.mayKeepOldValue(change) || slices.ContainsFunc(ambiguous, change.Path.Within)
	}
	if c.Scope.Way == scope.Create || c.seen.needsMerge() || before.needsMerge() ||
		slices.ContainsFunc(changes, needsMerge) {
		return false
	}
	// If that cannot be told, the merge is run.
	replaces, _ := c.Outcome.Replaces(c.Old.Content, changes, int(c.Schemas.Release))
	return replaces
}

// undropped returns the gated fields that reach the server's validation all the same, since this is an update.
// Where a release does not know such a field at all, the object is refused for that.
func (c *check) undropped() []object.Path {
	paths := c.Outcome.Strategy().Undropped(c.Object.Content, int(c.Schemas.Release))
	return slices.DeleteFunc(paths, func(path object.Path) bool {
		return !slices.ContainsFunc(c.Findings, func(found finding.Finding) bool {
			return found.Rule == finding.DroppedField && slices.Equal(found.Path, path)
		})
	})
}

// mayKeepOldValue is false for the changes whose merge is accepted if the new object, put in the old one's place, is.
// Others may leave a default that was derived from an old value, or that lay below one.
func (c *check) mayKeepOldValue(change object.FieldChange) bool {
	path := change.Path
	switch kind := c.Kind.Kind; {
	case path[0].Key == "apiVersion":
		return true
	case c.seen.isCustom:
		// Its defaults are fixed values, but server-side apply makes null of a map that loses its last field.
		return object.IsCollection(change.Old) || isEmptyMap(c.Object.Content, path.Parent())
	case slices.Contains([]string{"metadata", "data", "stringData"}, path[0].Key):
		return false
	case kind == "Service":
		return path.Last().Key != "targetPort" && !path.Within(object.NewPath("spec", "selector"))
	case slices.Contains(derivingKinds, kind), path.Last().Key == "type", path.Last().Key == "kind":
		return true
	case change.Old != nil && change.New != nil:
		return path.Last().Key == "volumes" && slices.ContainsFunc(object.Field[[]any](change.Old), lacksSource)
	}
	// In a pod, only a volume has a default that a new field clashes with.
	pod := object.PodSpecPath(c.Kind.Kind)
	return pod == nil || !path.Within(pod.Parent()) || path.Within(pod.Child("volumes")) && len(path) > len(pod)+1 ||
		len(object.Field[object.Document](change.Old)) > 0
}

func lacksSource(volume any) bool { return len(object.Field[object.Document](volume)) < 2 }

// derivingKinds fill in many of their fields from others.
var derivingKinds = []string{"CustomResourceDefinition", "Job", "PersistentVolumeClaim", "Pod", "ReplicationController"}
