// Package source turns paths into objects, and tells which of those share a cluster.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Options say how to read the paths given to Open.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// IgnoredPaths leave out the files and folders whose slash-separated path they match.
	IgnoredPaths []*regexp.Regexp
	// Edited holds texts to read in place of the files of those names.
	Edited map[string][]byte
	// Clusters say which of the input's paths are applied together. They add nothing to the input.
	Clusters []ClusterEntry
	// Live, if set, makes the whole input one group of that name, unless Only names another.
	Live string
	// Only, if set, is the one group that Each visits and reports.
	Only string
	// Base, if set, is what OpenBase is going to be given.
	Base string
	// Fetcher finds remote charts and bases. Without one, all of them are missing.
	Fetcher *fetch.Fetcher
	Helm    helm.Options
	// Release, if set, is what a chart is rendered for to see whether it has Flux or Argo CD apply more.
	Release schemas.Release
	// BetweenTasks, if set, is called by each worker of a reading whenever it has ended a task.
	BetweenTasks func()
}

// An Input is a set of files that can be read any number of times. It is safe for concurrent use.
type Input struct {
	paths   []string
	options Options
	tree    tree.FS
	// closer, if set, ends the git process behind the tree.
	closer io.Closer
	// charts has those that stand alone.
	charts   *helm.Renderer
	overlays *kustomize.Renderer
	contents
	cache manifest.Cache
	// kept holds the rendered objects given to Keep, by the *render.Object that they were decoded from.
	kept sync.Map
	grouping
	surroundings
	kinds kindCache
	// patched holds, by real path, the files and kustomizations that a controller outside the input may patch.
	patched map[string]bool
	// followed is what Flux and Argo CD make of it.
	followed gitops.Result
	// isUnfollowed picks the Flux and Argo CD objects that no unit stands for.
	isUnfollowed func(*object.Object) bool

	// head is set in a base: it is the input that this is the base of. differing remembers their files' comparisons.
	head                        *Input
	differing, differingFolders memo.Map[string, bool]
	// These hold git's answers, by revision and by the user's path.
	revisions  memo.Map[string, *git.Tree]
	gitIgnored memo.Map[string, map[string]bool]
}

// contents are all of an input, or a part of it.
type contents struct {
	files               []*file
	units               []*unit
	skipped, incomplete []finding.Gap
}

type file struct {
	*manifest.File
	// realPath is empty for a pipe.
	realPath string
	place
	// twin is the same file in the base, or in a base's input. Only a file with one has the digests of its documents.
	twin    *file
	digests func() map[manifest.Digest]bool
}

type unit struct {
	render.Unit
	place
	render  func(context.Context, render.Target) render.Output
	isChart bool
	// goesTo is set for what a controller applies.
	goesTo *placement
	// output is for all targets, and made holds what each of those has got.
	output func() render.Output
	made   []*render.Output
	// twin and digests are like a file's.
	twin    *unit
	digests func() map[manifest.Digest]bool
}

// Open finds the files under paths, and takes in standard input if one of them is "-".
// It fails for a path or a group that does not exist; what cannot be read is reported by Each.
func Open(paths []string, options Options) (*Input, error) {
	all := slices.Clone(paths)
	for _, cluster := range options.Clusters {
		if err := mustExist(cluster.Paths); err != nil {
			return nil, fmt.Errorf("cluster %s: %w", cluster.Name, err)
		}
	}
	if err := mustExist(slices.DeleteFunc(all, func(path string) bool { return path == "-" })); err != nil {
		return nil, err
	}
	if options.Fetcher == nil {
		options.Fetcher = fetch.New(fetch.Options{})
	}
	in := &Input{paths: paths, options: options, tree: tree.Disk{Edited: options.Edited}.Cached()}
	in.lookUpBase()
	if in.open(); options.Only != "" && in.only[0].folders == nil {
		return nil, in.unknownGroup()
	}
	if in.charts.Len() == 0 && (options.Helm.Values != nil || options.Helm.ReleaseName != "") {
		return nil, errors.New("--values, --set and --release-name are for a chart, and the input has none")
	}
	return in, nil
}

// Each calls visit with every object, from many goroutines at once and in no fixed order.
// As soon as all of a group have been visited it calls done, which may be nil.
// What reading itself finds goes to the collector, which may be nil. The only error is the context's.
func (in *Input) Each(ctx context.Context, to *finding.Collector, visit func(*object.Object), done func(*Group)) error {
	return in.readCounting(ctx, in.selected, manifest.NewReader(to, visit), in.newCountdown(done))
}

// Mentioning is a cheap and silent Each over all groups: it parses only the documents whose text holds one of words.
// It may visit other objects too, such as the rest of a small List.
func (in *Input) Mentioning(ctx context.Context, words []string, visit func(*object.Object)) error {
	r := manifest.NewReader(nil, visit)
	r.Wants = func(text []byte) bool { return manifest.Mentions(text, words...) }
	return in.read(ctx, in.contents, r)
}

// Keep has later readings give these objects the very same content, and not decode them again.
// They must be from an earlier reading.
func (in *Input) Keep(objects ...*object.Object) {
	for _, obj := range objects {
		if source, isRendered := obj.Source.(*renderedSource); isRendered {
			in.kept.Store(source.from, obj)
		} else {
			in.cache.Keep(obj)
		}
	}
}

// A renderedSource remembers which of a unit's objects it belongs to.
type renderedSource struct {
	object.Source
	from *render.Object
	// index is its place among them.
	index int
}

// Amend passes on what the renderer's source has to add.
func (s *renderedSource) Amend(found finding.Finding, path object.Path) finding.Finding {
	if amender, is := s.Source.(finding.Amender); is {
		return amender.Amend(found, path)
	}
	return found
}

// mostRenders bounds memory on a machine with many cores: a build of large CRDs takes hundreds of MiB.
const mostRenders = 4

func (in *Input) read(ctx context.Context, part contents, r *manifest.Reader) error {
	return in.readCounting(ctx, part, r, countdown{})
}

func (in *Input) readCounting(ctx context.Context, part contents, r *manifest.Reader, left countdown) error {
	r.Cache = &in.cache
	run, wait := in.startPool(ctx)
	for _, f := range part.files {
		r.Read(ctx, f.File, left.counting(f.groups, run))
		left.add(f.groups, -1)
	}
	workqueue.ParallelizeUntil(ctx, min(runtime.GOMAXPROCS(0), mostRenders), len(part.units), func(i int) {
		u := part.units[i]
		in.readUnit(u, r, left.counting(u.groups, run))
		left.add(u.groups, -1)
	})
	if wait(); r.To != nil && ctx.Err() == nil {
		in.report(ctx, part, r)
	}
	return ctx.Err()
}

func (in *Input) readUnit(u *unit, r *manifest.Reader, run func(func())) {
	objects := u.output().Objects
	for i := range objects {
		from := &objects[i]
		if !r.Wants(from.JSON) || r.Skips != nil && u.twin.has(from) {
			continue
		}
		run(func() {
			if kept, isKept := in.kept.Load(from); isKept {
				r.Visit(kept.(*object.Object))
				return
			}
			r.ReadRendered(u.Name, from.JSON, func(obj *object.Object) object.Source {
				return &renderedSource{from.Source(obj), from, i}
			})
		})
	}
}

// report adds what is known about files and units as a whole, once their objects have been read.
func (in *Input) report(ctx context.Context, part contents, r *manifest.Reader) {
	for _, gap := range part.skipped {
		r.To.Skip(gap.Source, gap.Reason)
	}
	for _, gap := range part.incomplete {
		r.To.Incomplete(gap.Source, gap.Reason)
	}
	run, wait := in.startPool(ctx)
	defer wait()
	for _, f := range part.files {
		r.ReportNonObjects(ctx, f.File, run)
	}
	for _, u := range part.units {
		var clusters []finding.TargetRef
		for _, group := range u.groups {
			if group.IsNamed() {
				clusters = append(clusters, finding.TargetRef{Cluster: group.Name})
			}
		}
		var owner object.Ref
		if u.goesTo != nil {
			owner = u.goesTo.Applier
		}
		r.To.On(clusters, u.Name, owner, u.output().Report)
		in.reportUnfollowed(u, r.To)
	}
}
