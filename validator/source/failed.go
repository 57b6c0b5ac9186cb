package source

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Failed says why objects may be missing from a group of this input or, for a base, of the input that it is the
// base of. It knows of the text that a reading has parsed, so call it after one.
func (in *Input) Failed(group *Group) error { return in.FailedIn(group, "") }

// FailedIn is Failed for the objects of one namespace, or with "" for all.
func (in *Input) FailedIn(group *Group, namespace string) error {
	return in.failure(group, func(u *unit) bool {
		return namespace == "" || u.goesTo == nil || u.goesTo.Namespace == "" || u.goesTo.Namespace == namespace
	})
}

// MayHide says why an object of the other revision may be in a group of this one, though it was not read there.
// What a controller's unit lacks in both is taken to be its own.
func (in *Input) MayHide(group *Group, obj *object.Object, other *Input) error {
	owner := other.OwnerOf(obj)
	return in.failure(group, func(u *unit) bool {
		return u.goesTo == nil || u.goesTo.Applier.Key() == owner.Key() || u.twin == nil || u.twin.output().Err == nil
	})
}

func (in *Input) failure(group *Group, counts func(*unit) bool) error {
	for _, gap := range in.incomplete {
		path := in.tree.RealPath(gap.Source)
		if slices.ContainsFunc(group.folders, func(folder string) bool {
			_, isBelow := tree.Below(path, folder)
			return isBelow || folder == filepath.Dir(path)
		}) {
			return fmt.Errorf("%s %s", gap.Source, gap.Reason)
		}
	}
	own := in.members[group.Name]
	for _, f := range own.files {
		if err := f.Err(); err != nil {
			return err
		}
	}
	for _, u := range own.units {
		if err := u.output().Err; err != nil && counts(u) {
			return fmt.Errorf("%s does not build in full: %w", u.Name, err)
		}
	}
	return nil
}
