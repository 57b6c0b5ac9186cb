package apply

import (
	"regexp"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/object"
)

// isStatus matches the types that only controllers write.
var isStatus = regexp.MustCompile(`Status|UncountedTerminatedPods|PodVolumeHealth|apiserverinternal`)

func TestListKeysAreThoseOfTheMergeSchema(t *testing.T) {
	for apiVersion, kind := range map[string]string{"v1": "Pod", "apiextensions.k8s.io/v1": "CustomResourceDefinition"} {
		manager, err := apiserver.BuiltIn(apiVersion, kind).FieldManager()
		if err != nil {
			t.Fatal(err)
		}
		value, err := manager.Typed(object.Document{})
		if err != nil {
			t.Fatal(err)
		}
		for _, definition := range value.Schema().Types {
			if definition.Map == nil || isStatus.MatchString(definition.Name) {
				continue
			}
			for _, field := range definition.Fields {
				list := field.Type.Inlined.List
				if list == nil || list.ElementRelationship != "associative" {
					continue
				}
				keys, isKnown := listKeys[field.Name]
				if !isKnown || slices.ContainsFunc(list.Keys, func(key string) bool { return !slices.Contains(keys, key) }) {
					t.Errorf("%s.%s has the keys %q, and listKeys gives %q", definition.Name, field.Name, list.Keys, keys)
				}
			}
		}
	}
}

func TestCounterpartFollowsAnItemByItsKey(t *testing.T) {
	env := func(names ...string) object.Document {
		var items []any
		for _, name := range names {
			items = append(items, object.Document{"name": name})
		}
		return object.Document{"env": items}
	}
	for index, want := range []string{"env", "env[1].value", "env[0].value"} {
		path := object.NewPath("env").Item(index).Child("value")
		if got := counterpart(path, env("INJECTED", "B", "A"), env("A", "B")).String(); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
