package source

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A group whose files are as in the base can have no new finding, unless something that reaches it from another group
// has changed: a CRD, a Namespace, a LimitRange, or anything in a Karmada fleet.

// A narrowing compares an input with its base.
type narrowing struct {
	head, base *Input
	ctx        context.Context
}

// Narrow leaves a base and its input with only the groups that can have a new finding, and what bears on those.
// It reports whether it has left any out. Call it before either is read.
func (in *Input) Narrow(ctx context.Context) bool {
	n := &narrowing{head: in.head, base: in, ctx: ctx}
	if n.head.options.Live != "" || in.options.Live != "" || n.head.options.Helm.Values != nil {
		return false
	}
	hasLeftOut := n.leaveOutUnits()
	return n.leaveOutGroups() || hasLeftOut
}

func (n *narrowing) leaveOutGroups() bool {
	affected := n.affectedGroups()
	isAffected := func(group *Group) bool { return affected[group.Name] }
	if !slices.ContainsFunc(n.head.Groups(), func(group *Group) bool { return !isAffected(group) }) {
		return false
	}
	apiGroups, reachesOthers := n.inspect(isAffected)
	if reachesOthers {
		return false
	}
	bearing, isFleet := n.bearing(apiGroups)
	if isFleet {
		return false
	}
	for _, each := range []*Input{n.head, n.base} {
		own := each.selected.within(isAffected)
		each.only = slices.DeleteFunc(slices.Clone(each.Groups()), func(group *Group) bool { return !isAffected(group) })
		each.only, each.selected.files, each.selected.units = append([]*Group{}, each.only...), own.files, own.units
		each.files = slices.DeleteFunc(slices.Clone(each.files), func(f *file) bool {
			return !bearing[f.Name] && !slices.ContainsFunc(f.groups, isAffected)
		})
		each.units = slices.DeleteFunc(slices.Clone(each.units), func(u *unit) bool {
			return !bearing[u.Name] && !slices.ContainsFunc(u.groups, isAffected)
		})
	}
	return true
}

func (n *narrowing) affectedGroups() map[string]bool {
	var mu sync.Mutex
	affected := map[string]bool{}
	for _, in := range []*Input{n.head, n.base} {
		n.each(in, func(at place, f *file, u *unit) {
			if f != nil && (f.twin == nil || in == n.head && n.base.differs(f.Name)) ||
				u != nil && (u.twin == nil || in == n.head && n.differs(u)) {
				mu.Lock()
				defer mu.Unlock()
				for _, group := range at.groups {
					affected[group.Name] = true
				}
			}
		})
	}
	return affected
}

// each visits an input's files and units, side by side.
func (n *narrowing) each(in *Input, visit func(place, *file, *unit)) {
	workqueue.ParallelizeUntil(n.ctx, runtime.GOMAXPROCS(0), len(in.files)+len(in.units), func(i int) {
		if i < len(in.files) {
			visit(in.files[i].place, in.files[i], nil)
		} else {
			visit(in.units[i-len(in.files)].place, nil, in.units[i-len(in.files)])
		}
	})
}

// inputsOf returns the files and the folders that a unit is made of, if those can be told without rendering it.
func (n *narrowing) inputsOf(u *unit) (files, folders []string, areKnown bool) {
	if u.goesTo != nil {
		return nil, nil, false
	}
	if !u.isChart {
		return n.head.overlays.Inputs(u.Unit)
	}
	folder := cmp.Or(u.VariantOf, u.Name)
	folders, areKnown = []string{folder}, true
	err := tree.Walk(n.head.tree, folder, func(path string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			folders = append(folders, path)
			return true
		}
		if files = append(files, path); entry.Name() == "Chart.yaml" || entry.Name() == "requirements.yaml" {
			areKnown = areKnown && !bytes.Contains(n.textOf(path), []byte("file://"))
		}
		return false
	})
	return files, folders, areKnown && err == nil
}

func (n *narrowing) textOf(path string) []byte {
	text, _ := n.head.tree.ReadFile(path, manifest.MaxYAMLSize) // what cannot be read differs
	return text
}

func (n *narrowing) differs(u *unit) bool {
	files, folders, areKnown := n.inputsOf(u)
	return !areKnown || n.base.differsIn(render.Output{Files: files, Folders: folders})
}

// inspect returns the API groups of the custom resources in the touched groups, and whether a change there reaches
// other groups.
func (n *narrowing) inspect(isAffected func(*Group) bool) (apiGroups [][]byte, reachesOthers bool) {
	var mu sync.Mutex
	seen := map[string]bool{}
	for _, in := range []*Input{n.head, n.base} {
		_ = in.read(n.ctx, in.within(isAffected), manifest.NewReader(nil, func(obj *object.Object) { // the run sees it too
			reaches := (schemas.IsCRD(obj.Content) || obj.Ref.Kind == "Namespace" || obj.Ref.Kind == "LimitRange") &&
				!in.IsUnchanged(obj)
			mu.Lock()
			defer mu.Unlock()
			group := obj.Ref.Group()
			if reachesOthers = reachesOthers || reaches; !seen[group] && !schemas.IsBuiltInGroup(group) {
				seen[group], apiGroups = true, append(apiGroups, []byte(group))
			}
			reachesOthers = reachesOthers || strings.HasSuffix(group, "karmada.io")
		}))
	}
	return apiGroups, reachesOthers
}

// bearing returns, by name, the files and units that may hold a namespace's rules, or a CRD of one of the API groups.
func (n *narrowing) bearing(apiGroups [][]byte) (names map[string]bool, isFleet bool) {
	var mu sync.Mutex
	var bears memo.Map[string, bool]
	names = map[string]bool{}
	mayBear := func(path string) bool {
		return bears.Get(path, func() bool {
			text := n.textOf(path)
			has := func(word []byte) bool { return bytes.Contains(text, word) }
			if has([]byte("karmada.io")) {
				mu.Lock()
				defer mu.Unlock()
				isFleet = true
			}
			isOpaque := text == nil || bytes.IndexByte(text, 0) >= 0 || helm.IsArchive(path) ||
				filepath.Base(path) == "Chart.yaml" && has([]byte("dependencies"))
			return has([]byte("pod-security.kubernetes.io")) || has([]byte("LimitRange")) || isOpaque && apiGroups != nil ||
				has([]byte("CustomResourceDefinition")) && slices.ContainsFunc(apiGroups, has)
		})
	}
	n.each(n.head, func(_ place, f *file, u *unit) {
		name, files, areKnown := "", []string(nil), true
		if f != nil {
			name, files = f.Name, []string{f.Name}
		} else {
			name = u.Name
			files, _, areKnown = n.inputsOf(u)
		}
		if len(slices.DeleteFunc(files, func(path string) bool { return !mayBear(path) })) > 0 || !areKnown {
			mu.Lock()
			defer mu.Unlock()
			names[name] = true
		}
	})
	return names, isFleet
}
