package karmada

import (
	"cmp"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Overridden returns the keys to each field of a template that some member's plaintext or labels overrider may write.
// The other overriders change only images, commands, annotations and the text within a string.
func (f *Fleet) Overridden(obj *object.Object) (fields [][]string) {
	namespace := cmp.Or(obj.Ref.Namespace, "default")
	doc := obj.Content
	if obj.Ref.Namespace == "" {
		doc = metadataPath.Child("namespace").Set(doc, namespace)
	}
	for _, tier := range []string{"", namespace} {
		for _, m := range f.overrides.matching(tier, doc, nil) {
			for _, r := range m.policy.rules {
				for _, step := range r.steps {
					if _, isMetadata := step.overrider.(metadataOverrider); isMetadata {
						fields = append(fields, []string{"metadata", "labels"})
					} else if step.Patch != nil {
						fields = append(fields, step.Patch.Tokens())
					}
				}
			}
		}
	}
	return fields
}
