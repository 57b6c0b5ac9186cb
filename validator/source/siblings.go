package source

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Groups that each have a branch of one folder to themselves, and that have the same rivals, are siblings. They see
// the same but for what is in their own branches, so their rivals are gone through once and not once for each.
type siblings struct {
	parent string
	// contested lists the keys that they share with a rival.
	contested string
}

// An outlook is what a sibling with nothing in its branch would see, and where its rivals are.
type outlook struct {
	seen   *view
	theirs territory
}

// asSibling returns what withoutRivals would, or nil for a group that has no branch to itself.
func (v *visibility) asSibling(group *Group) *view {
	r := v.rivals()
	if len(group.folders) != 1 || group.IsCluster {
		return nil
	}
	own, parent := choice{}, group.folders[0]
	var branch []string
	for ; r.members[parent] == 1 && filepath.Dir(parent) != parent; parent = filepath.Dir(parent) {
		branch = append(branch, parent)
	}
	if branch == nil {
		return nil
	}
	for _, folder := range slices.Backward(branch) {
		maps.Copy(own, v.below[folder])
	}
	maps.Copy(own, v.own[group])

	contested := slices.DeleteFunc(slices.Clone(r.keys[group]), func(key object.Key) bool {
		return !slices.ContainsFunc(r.holders[key], func(holder *Group) bool { return holder != group })
	})
	names := make([]string, len(contested))
	for i, key := range contested {
		names[i] = fmt.Sprintf("%#v", key)
	}
	slices.Sort(names)
	family := siblings{parent, fmt.Sprint(names)}
	common, isKnown := v.outlooks[family]
	if !isKnown {
		stranger := &Group{folders: []string{filepath.Join(parent, rivalPrefix)}}
		r.keys[stranger] = contested
		common = outlook{v.withoutRivals(v.from(parent), stranger), r.territory(stranger, stranger.above())}
		v.outlooks[family] = common
	}
	above := group.above()
	reaches := common.theirs.lets(group, above)
	for key, d := range own {
		if d.isPolicy() && !reaches(d) {
			own[key] = v.nearestOf(key, above, reaches)
		}
	}
	return common.seen.with(v, own)
}
