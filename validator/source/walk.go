package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A walker turns the user's paths into an Input.
type walker struct {
	*Input
	renderers []render.Renderer
	// seen holds real paths, so that a file with two names is read once and a loop of links ends.
	seen map[string]bool
	// named holds the real paths of the files and folders that the user has named.
	named map[string]bool
	// links wait until the rest is walked, so that a file goes by its own name where it has one.
	links []string
	// root is the user's path that is being walked.
	root string
	// leftOut holds, by real path, the folders that are not the repository's own.
	leftOut map[string]finding.Gap
	// controlled holds the real paths of what Flux and Argo CD apply.
	controlled []string
}

func (in *Input) open() {
	w := walker{Input: in, seen: map[string]bool{}, named: map[string]bool{}, leftOut: map[string]finding.Gap{}}
	charts := helm.NewCharts(in.tree, in.options.Fetcher)
	if in.charts = helm.NewRenderer(charts, in.options.Helm, w.ignores); in.head != nil {
		in.charts.RereadValues()
	}
	ctx := context.Background() // a download has a time limit of its own
	overlays := kustomize.New(ctx, in.tree, in.options.Fetcher, charts)
	overlays.IsMentioned, overlays.IsUnrestricted = in.isMentioned, in.liftsLoadRestrictor
	if in.head != nil {
		overlays.ShareParsing(in.head.overlays)
	}
	in.overlays, w.renderers = overlays, []render.Renderer{overlays, in.charts}
	for _, path := range in.paths {
		w.add(path)
	}
	w.addUnits(overlays)
	in.charts.Drop(overlays.UsesChart)
	w.addUnits(in.charts)
	w.followControllers(ctx, overlays, charts)
	w.listLeftOut()
	w.regroup(in.options.Live)
	in.RenderFor(ctx, func(*Group) []render.Target { return []render.Target{targetOf(in.options.Release)} })
}

func (w *walker) regroup(live string) {
	w.grouping = grouping{}
	w.group(live, func(folder string) bool { return w.seen[folder] })
}

func mustExist(paths []string) error {
	for _, path := range paths {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			message := fmt.Sprintf("%s: no such file or folder; %s", path, tree.DidYouMean(tree.Disk{}, path))
			return errors.New(strings.TrimSuffix(message, "; "))
		}
	}
	return nil
}

func (w *walker) add(path string) {
	if path == "-" {
		if w.options.Stdin != nil && w.first(manifest.StdinName) {
			w.spool(manifest.StdinName, w.options.Stdin)
		}
		return
	}
	w.named[w.tree.RealPath(path)], w.root = true, path
	w.follow(filepath.Clean(path), true)
	for len(w.links) > 0 {
		link := w.links[0]
		w.links = w.links[1:]
		w.follow(link, false)
	}
}

// addUnits puts a renderer's units in the place of the files that they are made from.
func (w *walker) addUnits(renderer render.Renderer) {
	named := maps.Clone(w.named)
	for _, cluster := range w.options.Clusters {
		for _, path := range cluster.Paths {
			named[w.tree.RealPath(path)] = true
		}
	}
	units, skipped := renderer.Units(func(path string) bool { return named[w.tree.RealPath(path)] })
	for _, u := range units {
		draw := func(ctx context.Context, target render.Target) render.Output { return renderer.Render(ctx, u, target) }
		w.units = append(w.units, &unit{Unit: u, render: draw, isChart: renderer == w.charts})
	}
	w.skipped = append(w.skipped, skipped...)
	w.files = slices.DeleteFunc(w.files, func(f *file) bool {
		if f.realPath == "" {
			return false
		}
		f.IsNamed = f.IsNamed || w.named[f.realPath] // a folder may have led to it first
		isTaken, reason := renderer.Takes(f.Name, f.realPath, f.IsNamed)
		if reason != "" {
			w.skip(f.Name, reason)
		}
		return isTaken
	})
}

// follow adds whatever is at path, which may be or go through a link.
func (w *walker) follow(path string, named bool) {
	if w.ignores(path) {
		if named {
			w.skip(path, "it matches --ignored-path-patterns")
		}
		return
	}
	info, err := w.tree.Stat(path)
	switch {
	case err != nil:
		w.fail(path, err) // a dangling link may have led to a folder, whatever its name
	case info.IsDir():
		w.folder(path, w.tree.RealPath(path))
	case info.Mode().IsRegular() && named && helm.IsArchive(path):
		if w.first(w.tree.RealPath(path)) {
			w.charts.Add(path, "")
		}
	case info.Mode().IsRegular() && (named || manifest.IsFileName(path)):
		w.file(path, w.tree.RealPath(path), info.Size())
	case named:
		w.pipe(path)
	case manifest.IsFileName(path):
		w.fail(path, limits.ErrNotRegular)
	}
}

// pipe adds a named pipe or a device, as the shell's <(command) gives.
func (w *walker) pipe(path string) {
	stream, err := w.tree.Open(path)
	if err != nil {
		w.fail(path, err)
		return
	}
	defer func() { _ = stream.Close() }()
	w.spool(path, stream)
}

func (w *walker) spool(name string, stream io.Reader) {
	if f, err := manifest.Spool(name, stream); err != nil {
		w.fail(name, err)
	} else {
		w.files = append(w.files, &file{File: f})
	}
}

func (w *walker) folder(path, resolved string) {
	if !w.first(resolved) {
		return
	}
	entries, err := w.tree.ReadDir(path)
	if err != nil {
		w.fail(path, err)
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" }) {
		w.charts.Add(path, w.root)
		return
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case entry.Name() == ".git" || w.ignores(child):
		case entry.Type()&fs.ModeSymlink != 0:
			w.links = append(w.links, child)
		case entry.IsDir():
			w.subfolder(child, filepath.Join(resolved, entry.Name()))
		case entry.Type().IsRegular() && manifest.IsFileName(child):
			if info, err := entry.Info(); err != nil {
				w.fail(child, err)
			} else {
				w.file(child, filepath.Join(resolved, entry.Name()), info.Size())
			}
		case manifest.IsFileName(child):
			w.fail(child, limits.ErrNotRegular)
		}
	}
}

func (w *walker) subfolder(path, resolved string) {
	if reason := w.whyNotOwn(resolved); reason != "" && !w.ignores(path+"/") {
		w.leftOut[resolved] = finding.Gap{Source: path, Reason: reason}
	} else {
		w.folder(path, resolved)
	}
}

func (w *walker) file(path, resolved string, size int64) {
	if !w.first(resolved) || slices.ContainsFunc(w.renderers, func(r render.Renderer) bool { return r.Claims(path) }) {
		return
	}
	files := w.tree
	f := manifest.NewFile(path, size, func() (io.ReadCloser, error) { return files.Open(path) })
	w.files = append(w.files, &file{File: f, realPath: resolved})
}

func (w *walker) skip(path, reason string) {
	w.skipped = append(w.skipped, finding.Gap{Source: path, Reason: reason})
}

func (w *walker) fail(path string, err error) {
	reason := manifest.Unreadable(err) + "; mend that, or leave it out with -i"
	w.incomplete = append(w.incomplete, finding.Gap{Source: path, Reason: reason})
}

func (w *walker) first(resolved string) bool {
	seen := w.seen[resolved]
	w.seen[resolved] = true
	return !seen
}

func (w *walker) ignores(path string) bool {
	return slices.ContainsFunc(w.options.IgnoredPaths, func(pattern *regexp.Regexp) bool {
		return pattern.MatchString(filepath.ToSlash(path))
	})
}
