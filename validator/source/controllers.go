package source

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/argocd"
	"github.com/fleetvet/fleetvet/validator/source/flux"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A following puts what Flux and Argo CD apply in the place of the files and units that they make it from.
type following struct {
	*walker
	gitops.Tools
	ctx context.Context
	// homes stand for the groups that the input has without controllers.
	homes map[*Group]*gitops.Cluster
}

// A placement is where a controller's unit goes.
type placement struct {
	gitops.Unit
	// home is the group that its cluster stands for, or nil if only appliers name that.
	home *Group
}

// isAsInTwin reports whether a controller makes a unit from all the same in a base and in its input.
func (u *unit) isAsInTwin() bool {
	return u.goesTo != nil && u.twin != nil && u.twin.goesTo != nil && u.goesTo.IsSameAs(u.twin.goesTo.Unit)
}

func (w *walker) followControllers(ctx context.Context, overlays *kustomize.Renderer, charts *helm.Charts) {
	f := &following{walker: w, ctx: ctx, homes: map[*Group]*gitops.Cluster{}, Tools: gitops.Tools{
		Controllers: []gitops.Controller{&flux.Controller{}, argocd.Controller{}},
		Files:       w.tree, Fetcher: w.options.Fetcher, Kustomize: overlays, Charts: charts, Ignores: w.ignores,
		Target: targetOf(w.options.Release),
	}}
	if w.head != nil {
		f.Head, f.Differs = w.head.followed, w.differsIn
	}
	files, units := f.candidates()
	if w.isUnfollowed = f.IsApplier; len(files)+len(units) == 0 {
		return
	}
	w.regroup("")
	result := gitops.Follow(ctx, &f.Tools, f.items(files, units))
	w.followed, w.isUnfollowed = result, result.Missed
	w.controlled = result.Paths
	f.drop(result.Takes)
	f.add(result.Units)
	w.patched = map[string]bool{}
	for item, isPatched := range result.Patched {
		w.patched[item.File] = isPatched
	}
}

// candidates returns the files and units that may have an applier, or a source for one.
func (f *following) candidates() (files map[*file][]*object.Object, units []*unit) {
	byFile := f.objectsIn(f.mentioning(), gitops.Mentions)
	files = map[*file][]*object.Object{}
	for _, each := range f.files {
		if objects := byFile[each.File]; objects != nil && each.realPath != "" {
			files[each] = objects
		} else if slices.ContainsFunc(objects, f.IsApplier) {
			f.skip(each.Name, "what its Flux or Argo CD objects apply, since piped input is in no repository")
		}
	}
	mentioning, picked := f.Kustomize.Mentioning(gitops.Mentions), make([]bool, len(f.units))
	workqueue.ParallelizeUntil(f.ctx, 4*runtime.GOMAXPROCS(0), len(f.units), func(i int) {
		u := f.units[i]
		picked[i] = mentioning[u.Unit] || u.isChart && u.VariantOf == "" &&
			f.MayRenderAppliers(f.ctx, u.Name, f.givenFor(u.Name))
	})
	for i, u := range f.units {
		if picked[i] {
			units = append(units, u)
		}
	}
	return files, units
}

// mentioning spares splitting the files that a check beside a base may never read. It takes in more than it must.
func (f *following) mentioning() []*file {
	if f.options.Base == "" {
		return f.files
	}
	files := slices.Clone(f.files)
	workqueue.ParallelizeUntil(f.ctx, runtime.GOMAXPROCS(0), len(files), func(i int) {
		if files[i].realPath == "" {
			return
		}
		text, err := f.tree.ReadFile(files[i].Name, manifest.MaxObjectSize)
		if isUTF16 := bytes.IndexByte(text, 0) >= 0; err == nil && !isUTF16 && !gitops.Mentions(text) {
			files[i] = nil
		}
	})
	return slices.DeleteFunc(files, func(each *file) bool { return each == nil })
}

func (f *following) objectsIn(files []*file, picks func([]byte) bool) map[*manifest.File][]*object.Object {
	var mu sync.Mutex
	byFile := map[*manifest.File][]*object.Object{}
	r := manifest.NewReader(nil, func(obj *object.Object) {
		mu.Lock()
		defer mu.Unlock()
		byFile[manifest.FileOf(obj)] = append(byFile[manifest.FileOf(obj)], obj)
	})
	r.Wants = func(text []byte) bool { return picks(text) && !gitops.IsCRD(text) }
	_ = f.read(f.ctx, contents{files: files}, r) // a later reading sees the context's error too
	for _, objects := range byFile {
		slices.SortFunc(objects, func(a, b *object.Object) int { return a.Position().Compare(b.Position()) })
	}
	return byFile
}

// givenFor returns the first of the user's paths that leads to a file or a folder.
func (f *following) givenFor(path string) string {
	for _, given := range f.paths {
		if _, isBelow := tree.Below(filepath.Clean(given), path); isBelow {
			return given
		}
	}
	return path
}

func (f *following) items(files map[*file][]*object.Object, units []*unit) (items []*gitops.Item) {
	for each, objects := range files {
		items = append(items, &gitops.Item{
			File: each.realPath, Given: f.givenFor(each.Name), Homes: f.homesOf(each.groups),
			Objects: func() []*object.Object { return objects },
		})
	}
	for _, u := range units {
		items = append(items, &gitops.Item{
			File: f.tree.RealPath(u.File), Given: f.givenFor(u.File), Homes: f.homesOf(u.groups),
			Objects: func() []*object.Object { return f.objectsOf(u, gitops.Mentions) },
		})
	}
	slices.SortFunc(items, func(a, b *gitops.Item) int { return cmp.Compare(a.File, b.File) })
	return items
}

func (f *following) objectsOf(u *unit, picks func([]byte) bool) []*object.Object {
	return gitops.ObjectsOf(u.Name, u.render(f.ctx, f.Target), picks)
}

func (f *following) homesOf(groups []*Group) (homes []*gitops.Cluster) {
	for _, group := range groups {
		if own := f.members[group.Name]; f.homes[group] == nil {
			loose := func() (objects []*object.Object) {
				byFile := f.objectsIn(own.files, gitops.IsInventoried)
				for _, each := range own.files {
					objects = append(objects, byFile[each.File]...)
				}
				for _, u := range own.units {
					objects = append(objects, f.objectsOf(u, gitops.IsInventoried)...)
				}
				return objects
			}
			f.homes[group] = &gitops.Cluster{Name: group.Name, IsNamed: group.IsCluster, Loose: sync.OnceValue(loose)}
		}
		homes = append(homes, f.homes[group])
	}
	return homes
}

func (f *following) drop(takes func(realPath string) bool) {
	isTaken := func(path string) bool { return takes(f.tree.RealPath(path)) }
	f.files = slices.DeleteFunc(f.files, func(each *file) bool { return each.realPath != "" && takes(each.realPath) })
	f.units = slices.DeleteFunc(f.units, func(u *unit) bool {
		if !isTaken(u.File) && !isTaken(u.Name) {
			return false
		}
		f.Kustomize.Drop(u.Unit)
		return true
	})
	f.skipped = slices.DeleteFunc(f.skipped, func(gap finding.Gap) bool {
		return isTaken(gap.Source) || isTaken(kustomize.FileIn(f.tree, gap.Source))
	})
}

func (f *following) add(units []gitops.Unit) {
	groups := map[*gitops.Cluster]*Group{}
	for group, cluster := range f.homes {
		groups[cluster] = group
	}
	others := f.otherClusters(units)
	f.dropClusters(others)
	for _, u := range units {
		if !others[u.Cluster] {
			f.units = append(f.units, &unit{
				Unit: render.Unit{Name: u.Name, File: u.Root.File}, render: u.Render,
				goesTo: &placement{u, groups[u.Cluster]},
			})
		}
	}
}

// reportUnfollowed lists the appliers that a chart has only with the values and the cluster that it is rendered for.
func (in *Input) reportUnfollowed(u *unit, to *finding.Collector) {
	if u.goesTo == nil && (!u.isChart || u.VariantOf != "") {
		return
	}
	for _, obj := range gitops.ObjectsOf(u.Name, u.output(), gitops.MayApply) {
		if in.isUnfollowed(obj) {
			const reason = "what it applies is not checked: its chart gives it only for this cluster or these values, " +
				"so check the output of fleetvet render too"
			to.AddGaps(finding.Gaps{Incomplete: []finding.Gap{
				{Source: obj.Ref.String(), Reason: reason, Files: []string{obj.File()}, Object: obj.Ref},
			}})
		}
	}
}
