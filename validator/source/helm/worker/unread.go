package worker

import (
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// unread lists the user's values that no template reads. Of the chart's own, it lists those for its subcharts,
// and those that are a typo for one that is read and not set.
func (r *rendering) unread() (all []UnreadValue) {
	if r.IsTraced || r.Draw > 0 {
		return nil
	}
	root := r.analyze()
	walkUnread([]*read{root}, r.given, nil, func(path object.Path, known []string) {
		all = append(all, UnreadValue{path, meant(root, path, known)})
	})
	walkUnread([]*read{root}, r.root.Values, nil, func(path object.Path, known []string) {
		if _, isGiven := path.Get(r.given); isGiven {
			return
		}
		unset := slices.DeleteFunc(slices.Clone(known), func(key string) bool {
			_, isSet := path.Parent().Child(key).Get(r.values)
			return isSet || len(key) < 3 || !finding.IsTypo(path.Last().Key, key)
		})
		isSubcharts := slices.ContainsFunc(r.Charts[1:], func(sub Subchart) bool { return path.Within(sub.Prefix) })
		if len(unset) > 0 {
			all = append(all, UnreadValue{path, unset[0]})
		} else if len(path) > 1 && isSubcharts {
			all = append(all, UnreadValue{path, meant(root, path, known)})
		}
	})
	return all
}

// walkUnread visits the outermost keys that are not read, with those beside them that are.
func walkUnread(reads []*read, value any, path object.Path, visit func(path object.Path, known []string)) {
	if slices.ContainsFunc(reads, func(r *read) bool { return r.isWhole }) {
		return
	}
	below := func(key string) (children []*read) {
		for _, r := range reads {
			children = append(children, r.children[key], r.children[anyKey])
		}
		return slices.DeleteFunc(children, func(r *read) bool { return r == nil })
	}
	fields := object.Field[map[string]any](value)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if children := below(key); len(children) > 0 {
			walkUnread(children, fields[key], path.Child(key), visit)
		} else if fields[key] != nil { // null takes a default away
			var known []string
			for _, r := range reads {
				known = slices.AppendSeq(known, maps.Keys(r.children))
			}
			slices.Sort(known)
			visit(path.Child(key), known)
		}
	}
	for i, item := range object.Field[[]any](value) {
		if children := below(anyKey); len(children) > 0 {
			walkUnread(children, item, path.Item(i), visit)
		}
	}
}

// meant returns a key that is read beside the one at path and is nearly it, or else a path that is: the same key
// with its dots as levels, or one level further in or out.
func meant(root *read, path object.Path, known []string) string {
	key := path.Last().Key
	if near := finding.Closest(key, known); near != "" && !strings.Contains(key, ".") {
		return near
	}
	candidates := []object.Path{path.Parent().Child(strings.Split(key, ".")...), path.Parent().Parent().Child(key)}
	for _, sibling := range known {
		candidates = append(candidates, path.Parent().Child(sibling, key))
	}
	candidates = slices.DeleteFunc(candidates, func(candidate object.Path) bool {
		at := root
		for i := 0; i < len(candidate) && at != nil; i++ {
			if at = at.children[candidate[i].Key]; at != nil && at.isWhole && strings.Contains(key, ".") {
				return false
			}
		}
		return at == nil
	})
	if len(candidates) == 1 || len(candidates) > 0 && strings.Contains(key, ".") {
		return candidates[0].String()
	}
	return ""
}
