package source

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// CreatedNamespaces returns those that the tools of a group's units create.
func (in *Input) CreatedNamespaces(group *Group) (names []string) {
	for _, u := range in.members[group.Name].units {
		names = append(names, u.output().CreatedNamespaces...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Prunes reports whether a tool deletes an object of this base once the input lacks it.
// The input's unit decides, or the base's if that is gone too.
func (in *Input) Prunes(removed *object.Object) bool {
	u := in.byUnit[removed.Unit]
	if u != nil && u.twin != nil {
		u = u.twin
	}
	return u != nil && u.output().Prunes && !IsNeverDeleted(removed)
}

// Unrendered counts the units of a group of which some objects are missing.
func (in *Input) Unrendered(group *Group) (count int) {
	for _, u := range in.members[group.Name].units {
		if u.output().Err != nil {
			count++
		}
	}
	return count
}

// OwnerOf returns the Flux or Argo CD object that applies an object, or a zero Ref.
func (in *Input) OwnerOf(obj *object.Object) object.Ref {
	if u := in.byUnit[obj.Unit]; u != nil && u.goesTo != nil {
		return u.goesTo.Applier
	}
	return object.Ref{}
}

// MayBePatched reports whether a Flux or Argo CD object that is not in the input may add to an object.
func (in *Input) MayBePatched(obj *object.Object) bool {
	if len(in.patched) == 0 {
		return false
	}
	if u := in.byUnit[obj.Unit]; u != nil {
		return in.patched[in.tree.RealPath(u.File)]
	}
	f := in.byFile[manifest.FileOf(obj)]
	return f != nil && in.patched[f.realPath]
}
