package source

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Two groups are rivals if they define the same namespaced object: they are meant for different clusters.
// Only the rivals that are nearer to a policy than some other group is are of interest.
type rivals struct {
	// holders are the groups near a policy that define each key, and keys those of the keys that each group defines.
	holders map[object.Key][]*Group
	keys    map[*Group][]object.Key
	// hasPolicy holds the folders with a policy in or below them, and owners the groups with one.
	hasPolicy map[string]bool
	owners    map[*Group]bool
	// members counts the groups in or below each folder.
	members map[string]int
}

// clusterScoped matches the usual kinds that have no namespace, since no schema is at hand to say.
var clusterScoped = regexp.MustCompile(`^Cluster|(Class|WebhookConfiguration|AdmissionPolicy(Binding)?)$|` +
	`^(Namespace|CustomResourceDefinition|PersistentVolume|APIService|CSIDriver|Node|PodSecurityPolicy|FlowSchema)$`)

func (in *Input) findRivals(ctx context.Context, policies []*definition) *rivals {
	r := &rivals{
		holders: map[object.Key][]*Group{}, keys: map[*Group][]object.Key{},
		hasPolicy: map[string]bool{}, owners: map[*Group]bool{}, members: map[string]int{},
	}
	for _, policy := range policies {
		for folder := range tree.Up(policy.folder) {
			r.hasPolicy[folder] = true
		}
		for _, group := range policy.groups {
			r.owners[group] = true
		}
	}
	near := r.nearPolicies(in.groups)
	isNear, words := func(group *Group) bool { return near[group] }, map[string]bool{}
	in.eachKey(ctx, isNear, func([]byte) bool { return true }, func(group *Group, key object.Key) {
		r.holders[key], r.keys[group] = append(r.holders[key], group), append(r.keys[group], key)
		for word := range strings.FieldsFuncSeq(key.Name, endsWord) {
			words[word] = true
			break
		}
	})
	if len(words) == 0 {
		return r
	}
	mentionsOne := func(text []byte) bool {
		for word := range bytes.FieldsFuncSeq(text, endsWord) {
			if words[string(word)] {
				return true
			}
		}
		return false
	}
	in.eachKey(ctx, func(group *Group) bool { return !near[group] }, mentionsOne, func(group *Group, key object.Key) {
		if r.holders[key] != nil {
			r.keys[group] = append(r.keys[group], key)
		}
	})
	return r
}

func endsWord(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' }

// nearPolicies returns the groups that have a policy, or share a folder with one that not all groups are in.
func (r *rivals) nearPolicies(groups []*Group) map[*Group]bool {
	near := map[*Group]bool{}
	for _, group := range groups {
		for folder := range group.above() {
			r.members[folder]++
		}
	}
	for _, group := range groups {
		for folder := range group.above() {
			near[group] = near[group] || r.owners[group] || r.hasPolicy[folder] && r.members[folder] < len(groups)
		}
	}
	return near
}

// eachKey visits, one at a time, the namespaced objects of some groups, Karmada's own aside.
func (in *Input) eachKey(ctx context.Context, of func(*Group) bool, wants func([]byte) bool,
	visit func(*Group, object.Key),
) {
	var mu sync.Mutex
	reader := manifest.NewReader(nil, func(obj *object.Object) {
		key := obj.Ref.Key()
		if strings.HasSuffix(key.Group, ".karmada.io") || clusterScoped.MatchString(key.Kind) ||
			object.Field[string](obj.Content, "metadata", "name") == "" {
			return
		}
		key.Namespace = cmp.Or(key.Namespace, "default")
		mu.Lock()
		defer mu.Unlock()
		for _, group := range in.placeOf(obj).groups {
			if of(group) {
				visit(group, key)
			}
		}
	})
	reader.Wants = wants
	_ = in.read(ctx, in.within(of), reader) // the caller sees the context's error too
}

// A territory is where a group's rivals are nearer than it is: the folders that lead to one of them and not
// to the group, and the names of the rivals that no such folder holds.
type territory map[string]bool

const rivalPrefix = "\x00" // which no path has

func (r *rivals) territory(group *Group, above map[string]bool) territory {
	theirs, seen := territory{}, map[*Group]bool{group: true}
	for _, key := range r.keys[group] {
		for _, rival := range r.holders[key] {
			if seen[rival] {
				continue
			}
			seen[rival] = true
			for _, folder := range rival.folders {
				if _, branch := fork(folder, above); r.hasPolicy[branch] {
					theirs[branch] = true
				} else if branch == "" && r.owners[rival] {
					theirs[rivalPrefix+rival.Name] = true
				}
			}
		}
	}
	return theirs
}

// lets returns whether a policy reaches a group whose rivals have this territory.
func (t territory) lets(group *Group, above map[string]bool) func(*definition) bool {
	return func(d *definition) bool {
		return slices.Contains(d.groups, group) || d.mayReach(group) && !t.holds(d, above)
	}
}

func (t territory) holds(policy *definition, above map[string]bool) bool {
	_, branch := fork(policy.folder, above)
	return t[branch] || slices.ContainsFunc(policy.groups, func(owner *Group) bool { return t[rivalPrefix+owner.Name] })
}
