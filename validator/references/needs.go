package references

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Need is an object without which a workload's pods do not start, and the field that names it.
type Need struct {
	object.Ref
	Path object.Path
}

// Needs returns each ConfigMap, Secret, claim and ServiceAccount that a workload cannot do without, once.
func Needs(obj *object.Object) (needs []Need) {
	if object.PodSpecPath(obj.Ref.Kind) == nil {
		return nil
	}
	eachReference(obj, func(r reference, path object.Path) {
		ref := object.Ref{APIVersion: "v1", Kind: r.kind, Namespace: r.namespace, Name: r.name}
		if !r.isOptional && !r.isPart() && isName(r.name) && !alwaysThere(r.address) &&
			!slices.ContainsFunc(needs, func(need Need) bool { return need.Ref == ref }) {
			needs = append(needs, Need{ref, slices.Clone(path)})
		}
	})
	return needs
}
