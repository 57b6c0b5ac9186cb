package interpreter

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// writtenIn returns all the scripts of a customization, for any operation.
func writtenIn(customization *object.Object) (scripts []*script) {
	written := object.Field[object.Document](customization.Content, customizationsPath.Keys()...)
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if text := object.Field[string](written, key, "luaScript"); strings.TrimSpace(text) != "" {
			scripts = append(scripts, &script{text: text, source: customization, at: customizationsPath.Child(key, "luaScript")})
		}
	}
	return scripts
}

// SyntaxErrors returns the scripts of a customization that do not compile, for which Karmada's admission refuses it.
func SyntaxErrors(customization *object.Object) (failures []*Failure) {
	for _, each := range writtenIn(customization) {
		if _, failure := each.run(call{}); failure != nil && !failure.IsUnknown {
			failures = append(failures, failure)
		}
	}
	return failures
}

// admit takes the configs in the order of their creation, and leaves out each customization that Karmada refuses
// since an earlier one has a script for the same kind and operation.
func admit(configs []*object.Object) (admitted []*object.Object, conflicts []*Failure) {
	type job struct {
		kind schema.GroupVersionKind
		key  string
	}
	holders := map[job]*object.Object{}
	for _, config := range configs {
		jobs, earlier := []job(nil), len(conflicts)
		for _, each := range writtenIn(config) {
			wanted := job{targetOf(config), each.at.Parent().Last().Key}
			if holder := holders[wanted]; holder != nil && wanted.key != scriptKeys[GetDependencies] {
				reason := holder.Ref.String() + " has a " + wanted.key + " script for this kind already"
				conflicts = append(conflicts, &Failure{Reason: reason, Source: config, At: each.at})
			}
			jobs = append(jobs, wanted)
		}
		if len(conflicts) > earlier {
			continue
		}
		admitted = append(admitted, config)
		for _, each := range jobs {
			holders[each] = config
		}
	}
	return admitted, conflicts
}
