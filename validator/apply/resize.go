package apply

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// resizeErrors is the admission, on by default, that lets a claim grow only if its class allows that.
// A base's claim that names no class has the cluster's default, which is not known.
func (c *check) resizeErrors(merged, old object.Document) []finding.Finding {
	if c.Object.Ref.GroupKind() != claimKind {
		return nil
	}
	path := object.NewPath("spec", "resources", "requests", "storage")
	size := func(doc object.Document) *resource.Quantity {
		value, _ := path.Get(doc)
		quantity, _ := resource.ParseQuantity(cmp.Or(object.Field[string](value), finding.Quote(value))) // it is valid
		return &quantity
	}
	if size(merged).Cmp(*size(old)) <= 0 {
		return nil
	}
	written, isNamed := object.Field[any](old, "spec", "storageClassName").(string)
	name, reason := cmp.Or(annotation(old, corev1.BetaStorageClassAnnotation), written), ""
	switch {
	case name != "":
		ref := object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: name}
		class := c.find(ref, c.Scope.Desired, c.Scope.Current, c.Scope.Base)
		if class == nil || isSet(class.Content["allowVolumeExpansion"]) && class.Content["allowVolumeExpansion"] != false {
			return nil
		}
		reason = "the StorageClass " + name + " does not set allowVolumeExpansion"
	case isNamed || c.Old.Source == nil:
		reason = "the claim has no StorageClass"
	default:
		return nil
	}
	found := finding.ImmutableField.At(path, "storage cannot grow from %s to %s: %s", size(old), size(merged), reason)
	return []finding.Finding{found.WithHint("undo the change, or copy the data to a new claim")}
}
