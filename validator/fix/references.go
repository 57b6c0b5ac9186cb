package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// references returns the changes that move Karmada's selectors, and autoscalers' targets, along with their objects.
func references(now *state) (changes []change) {
	for _, obj := range now.objects(func(*object.Object) bool { return true }, "resourceSelectors", "scaleTargetRef") {
		reading := editor{doc: obj.Content}
		var paths []object.Path
		switch {
		case obj.Ref.Group() == "policy.karmada.io":
			paths = reading.items(spec.Child("resourceSelectors"))
		case obj.Ref.Group() == "autoscaling":
			paths = []object.Path{spec.Child("scaleTargetRef")}
		}
		for _, path := range paths {
			old := object.RefOf(object.Field[object.Document](reading.get(path)))
			if !now.isOld(old) {
				continue
			}
			successor, err := now.follower(obj, old)
			follow := func(e *editor, path object.Path) {
				if e.leave(err); path.Last().Key != "apiVersion" || e.get(path) != old.APIVersion {
					e.leave(errGenerated)
				}
				e.set(successor, path)
			}
			changes = append(changes, fieldChange(obj, path.Child("apiVersion"), fieldName(obj.Ref, path), follow))
		}
	}
	return changes
}

func (s *state) isOld(api object.Ref) bool {
	lifecycle := upgrade.LifecycleOf(api.APIVersion, api.Kind)
	since := cmp.Or(lifecycle.Deprecated, lifecycle.Removed)
	return since != 0 && slices.ContainsFunc(s.sets, func(set *schemas.Set) bool { return set.Release >= since })
}

// follower returns the version to which an object's reference to an old API can move.
func (s *state) follower(obj *object.Object, old object.Ref) (string, error) {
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
	overriders := []any{object.Field[any](obj.Content, "spec", "overriders")}
	for _, rule := range object.Field[[]any](obj.Content, "spec", "overrideRules") {
		overriders = append(overriders, object.Field[any](rule, "overriders"))
	}
	for _, overrider := range overriders {
		for _, step := range object.Field[[]any](overrider, "plaintext") {
			if pointer := object.Field[string](step, "path"); !hasPlace(root.At(object.PointerKeys(pointer)...),
				object.Field[any](step, "value")) {
				return "", fmt.Errorf("its override of %s writes a field that %s does not have there: rewrite "+
					"that, then run fix again", pointer, successor)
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
	for key, child := range object.Field[object.Document](value) {
		if !hasPlace(schema.Field(key), child) {
			return false
		}
	}
	return !slices.ContainsFunc(object.Field[[]any](value), func(item any) bool { return !hasPlace(schema.Item(), item) })
}
