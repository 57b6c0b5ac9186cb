package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// references returns the changes that move Karmada's selectors, and autoscalers' targets, along with their objects.
func references(now *state) (changes []change) {
	for _, object := range now.objects(func(*manifest.Object) bool { return true }, "resourceSelectors", "scaleTargetRef") {
		reading := editor{doc: object.Content}
		var paths []finding.Path
		switch {
		case object.Ref.Group() == "policy.karmada.io":
			paths = reading.items(spec.Child("resourceSelectors"))
		case object.Ref.Group() == "autoscaling":
			paths = []finding.Path{spec.Child("scaleTargetRef")}
		}
		for _, path := range paths {
			old := finding.ObjectOf(finding.Field[finding.Document](reading.get(path)))
			if !now.isOld(old) {
				continue
			}
			successor, err := now.follower(object, old)
			follow := func(e *editor, path finding.Path) {
				if e.leave(err); path.Last().Key != "apiVersion" || e.get(path) != old.APIVersion {
					e.leave(errGenerated)
				}
				e.set(successor, path)
			}
			changes = append(changes, fieldChange(object, path.Child("apiVersion"), fieldName(object.Ref, path), follow))
		}
	}
	return changes
}

func (s *state) isOld(api finding.Object) bool {
	lifecycle := upgrade.LifecycleOf(api.APIVersion, api.Kind)
	since := cmp.Or(lifecycle.Deprecated, lifecycle.Removed)
	return since != 0 && slices.ContainsFunc(s.sets, func(set *schemas.Set) bool { return set.Release >= since })
}

// follower returns the version to which an object's reference to an old API can move.
func (s *state) follower(object *manifest.Object, old finding.Object) (string, error) {
	successor, err := s.successor(old.APIVersion, old.Kind)
	if err != nil {
		return "", err
	}
	for _, found := range s.result.Findings {
		if isOldAPI(found) && found.Object.APIVersion == old.APIVersion && found.Object.Kind == old.Kind {
			return "", fmt.Errorf("%s is still written as %s", found.Object, old.APIVersion)
		}
	}
	kind, _ := s.sets[0].Lookup(successor, old.Kind)
	root, err := kind.Schema()
	if err != nil {
		return "", err
	}
	overriders := []any{finding.Field[any](object.Content, "spec", "overriders")}
	for _, rule := range finding.Field[[]any](object.Content, "spec", "overrideRules") {
		overriders = append(overriders, finding.Field[any](rule, "overriders"))
	}
	for _, overrider := range overriders {
		for _, step := range finding.Field[[]any](overrider, "plaintext") {
			if pointer := finding.Field[string](step, "path"); !hasPlace(root.At(finding.PointerKeys(pointer)...), finding.Field[any](step, "value")) {
				return "", fmt.Errorf("its override of %s writes a field that %s does not have there: rewrite that, then run fix again", pointer, successor)
			}
		}
	}
	return successor, nil
}

// hasPlace reports whether a schema has every key of a value.
func hasPlace(schema *schemas.Schema, value any) bool {
	if schema == nil {
		return false
	}
	for key, child := range finding.Field[finding.Document](value) {
		if !hasPlace(schema.Field(key), child) {
			return false
		}
	}
	return !slices.ContainsFunc(finding.Field[[]any](value), func(item any) bool { return !hasPlace(schema.Item(), item) })
}
