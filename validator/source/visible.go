package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Visible takes objects of the input that bear on others, such as CRDs and Karmada's policies. The function that it
// returns gives those that reach a group, in the same order and one for each key: its own, or else the nearest.
// Nothing of one Cluster reaches another, nor does a policy reach a group that has a rival nearer to the policy.
// Groups that see the same objects get the very same slice. The function is safe for concurrent use.
func (in *Input) Visible(ctx context.Context, definitions []*object.Object) func(*Group) []*object.Object {
	v := in.newVisibility(ctx, definitions)
	var mu sync.Mutex
	return func(group *Group) []*object.Object {
		mu.Lock()
		defer mu.Unlock()
		if v.ofGroup[group] == nil && v.needsRivals {
			v.ofGroup[group] = v.asSibling(group)
		}
		if v.ofGroup[group] == nil {
			v.ofGroup[group] = v.alone(group)
		}
		return v.ofGroup[group].objects
	}
}

// IsAsNear reports whether only a guess has a group see one definition and not another of the same key.
func (in *Input) IsAsNear(group *Group, other, seen *object.Object) bool {
	above, a, b := group.above(), in.placeOf(other), in.placeOf(seen)
	sharedA, branchA := fork(a.folder, above)
	sharedB, branchB := fork(b.folder, above)
	return !group.IsNamed() && !slices.Contains(b.groups, group) && sharedA == sharedB &&
		(branchA == branchB || depth(a.folder) == depth(b.folder))
}

func (v *visibility) alone(group *Group) *view {
	return v.withoutRivals(v.nearest(group).with(v, v.own[group]), group)
}

func (in *Input) newVisibility(ctx context.Context, definitions []*object.Object) *visibility {
	v := &visibility{
		byKey: map[object.Key][]*definition{}, own: map[*Group]choice{}, below: map[string]choice{},
		views: map[string]*view{}, ofFolder: map[string]*view{}, ofGroup: map[*Group]*view{},
		outlooks: map[siblings]outlook{},
	}
	var policies []*definition
	for i, obj := range definitions {
		d := &definition{Object: obj, place: in.placeOf(obj), key: obj.Ref.Key(), index: i}
		d.size = sync.OnceValue(func() (values int) {
			object.Walk(obj.Content, func(object.Path, any) { values++ })
			return values
		})
		if v.add(d); d.isPolicy() {
			policies = append(policies, d)
		}
	}
	v.rivals = sync.OnceValue(func() *rivals { return in.findRivals(ctx, policies) })
	return v
}

type definition struct {
	*object.Object
	place
	key   object.Key
	index int
	size  func() int
}

// isPolicy reports whether it is a rule for other objects, as Karmada's policies, Namespaces and LimitRanges are.
func (d *definition) isPolicy() bool { return d.key.Group == "policy.karmada.io" || d.key.Group == "" }

// mayReach keeps what is in one Cluster from another.
func (d *definition) mayReach(group *Group) bool {
	return !group.IsCluster || len(d.groups) == 0 || !d.groups[0].IsCluster || slices.Contains(d.groups, group)
}

// beats chooses between definitions whose paths part from a group's at the same folder.
func (d *definition) beats(other *definition) bool {
	if other == nil {
		return true
	}
	order := cmp.Or(cmp.Compare(depth(other.folder), depth(d.folder)),
		cmp.Compare(min(len(other.Unit), 1), min(len(d.Unit), 1)))
	if order != 0 {
		return order > 0
	}
	return cmp.Or(cmp.Compare(d.size(), other.size()), cmp.Compare(d.index, other.index)) > 0
}

func depth(folder string) int {
	return strings.Count(strings.TrimSuffix(folder, string(filepath.Separator)), string(filepath.Separator))
}

// A choice has one definition for each key.
type choice map[object.Key]*definition

// A view is a choice that many groups may share.
type view struct {
	chosen   choice
	objects  []*object.Object
	policies []*definition
	// pruned holds what is left of it for groups with rivals, by the rivals' territory.
	pruned map[string]*view
}

type visibility struct {
	byKey map[object.Key][]*definition
	own   map[*Group]choice
	// below holds the best definitions in or below each folder.
	below map[string]choice
	// views holds each view once, by the indexes of its definitions.
	views, ofFolder map[string]*view
	ofGroup         map[*Group]*view
	outlooks        map[siblings]outlook
	rivals          func() *rivals
	// needsRivals is set once they have been found, which takes another reading of the input.
	needsRivals bool
}

func (v *visibility) add(d *definition) {
	v.byKey[d.key] = append(v.byKey[d.key], d)
	for _, group := range d.groups {
		if v.own[group] == nil {
			v.own[group] = choice{}
		}
		v.own[group][d.key] = d // the last to be applied
	}
	for folder := range tree.Up(d.folder) {
		if v.below[folder] == nil {
			v.below[folder] = choice{}
		}
		if d.beats(v.below[folder][d.key]) {
			v.below[folder][d.key] = d
		}
	}
}

func (v *visibility) viewOf(chosen choice) *view {
	made := &view{chosen: chosen, pruned: map[string]*view{}}
	var id []byte
	for _, d := range slices.SortedFunc(maps.Values(chosen), func(a, b *definition) int { return a.index - b.index }) {
		id, made.objects = fmt.Append(id, d.index, ","), append(made.objects, d.Object)
		if d.isPolicy() {
			made.policies = append(made.policies, d)
		}
	}
	if v.views[string(id)] == nil {
		made.objects = slices.Clip(made.objects)
		v.views[string(id)] = made
	}
	return v.views[string(id)]
}

// with returns the view with other definitions for some keys, or none for a nil one.
// Its cost goes by their number unless they change something, which keeps thousands of folders cheap.
func (w *view) with(v *visibility, changes choice) *view {
	for key, d := range changes {
		if w.chosen[key] != d {
			chosen := maps.Clone(w.chosen)
			maps.Copy(chosen, changes)
			maps.DeleteFunc(chosen, func(_ object.Key, d *definition) bool { return d == nil })
			return v.viewOf(chosen)
		}
	}
	return w
}

func (v *visibility) nearest(group *Group) *view {
	if len(group.folders) == 1 && !group.IsCluster {
		return v.from(group.folders[0])
	}
	chosen, above := choice{}, group.above()
	for key := range v.byKey {
		if d := v.nearestOf(key, above, func(d *definition) bool { return d.mayReach(group) }); d != nil {
			chosen[key] = d
		}
	}
	return v.viewOf(chosen)
}

// from returns what a folder sees: what is below it, and for other keys what its parent sees.
func (v *visibility) from(folder string) *view {
	if v.ofFolder[folder] == nil {
		outer := v.viewOf(choice{})
		if parent := filepath.Dir(folder); parent != folder {
			outer = v.from(parent)
		}
		v.ofFolder[folder] = outer.with(v, v.below[folder])
	}
	return v.ofFolder[folder]
}

// nearestOf returns the allowed definition that shares the deepest folder with a group, or nil.
func (v *visibility) nearestOf(key object.Key, above map[string]bool, isAllowed func(*definition) bool) *definition {
	var best *definition
	deepest := -1
	for _, d := range v.byKey[key] {
		shared, _ := fork(d.folder, above)
		if at := depth(shared); (at > deepest || at == deepest && d.beats(best)) && isAllowed(d) {
			best, deepest = d, at
		}
	}
	return best
}

// above returns the group's folders and all that hold them.
func (g *Group) above() map[string]bool {
	above := map[string]bool{}
	for _, start := range g.folders {
		for folder := range tree.Up(start) {
			above[folder] = true
		}
	}
	return above
}

// fork returns the deepest of above that holds folder, and its child on the way there: "" if it is folder itself.
func fork(folder string, above map[string]bool) (shared, branch string) {
	for shared = range tree.Up(folder) {
		if above[shared] {
			break
		}
		branch = shared
	}
	return shared, branch
}

// withoutRivals takes out the policies that are nearer to a rival, for the next nearest of their key if there is one.
func (v *visibility) withoutRivals(seen *view, group *Group) *view {
	isOthers := func(d *definition) bool { return !slices.Contains(d.groups, group) }
	if !slices.ContainsFunc(seen.policies, isOthers) {
		return seen
	}
	v.needsRivals = true
	above := group.above()
	theirs := v.rivals().territory(group, above)
	if len(theirs) == 0 {
		return seen
	}
	reaches := theirs.lets(group, above)
	id := fmt.Sprintf("%q", slices.Sorted(maps.Keys(theirs)))
	if seen.pruned[id] != nil && len(group.folders) == 1 && !group.IsCluster {
		return seen.pruned[id]
	}
	changes, isShared := choice{}, len(group.folders) == 1 && !group.IsCluster
	for _, d := range seen.policies {
		if !reaches(d) {
			changes[d.key] = v.nearestOf(d.key, above, reaches)
			isShared = isShared && changes[d.key] == nil // the next nearest is not the same from everywhere
		}
	}
	pruned := seen.with(v, changes)
	if isShared {
		seen.pruned[id] = pruned
	}
	return pruned
}
