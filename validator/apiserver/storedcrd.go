package apiserver

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// ForStored returns a CRD under which creating an object says what holds of it once it is stored:
// its status is kept, and the rules that tell a create from an update are gone.
func ForStored(crd object.Document) object.Document {
	versionsPath := object.NewPath("spec", "versions")
	for i := range object.Field[[]any](crd, "spec", "versions") {
		crd = versionsPath.Item(i).Child("subresources", "status").Delete(crd)
	}
	return object.Field[object.Document](withoutCreateRules(crd))
}

func withoutCreateRules(node any) any {
	switch node := node.(type) {
	case object.Document:
		fields := make(object.Document, len(node))
		for key, child := range node {
			if rules, isList := child.([]any); isList && key == "x-kubernetes-validations" {
				fields[key] = slices.DeleteFunc(slices.Clone(rules), func(rule any) bool {
					return object.Field[bool](rule, "optionalOldSelf")
				})
			} else {
				fields[key] = withoutCreateRules(child)
			}
		}
		return fields
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			items[i] = withoutCreateRules(item)
		}
		return items
	}
	return node
}
