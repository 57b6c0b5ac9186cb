package helm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Charts reads each chart of one revision once, however many releases use it.
type Charts struct {
	files   tree.FS
	fetcher *fetch.Fetcher

	opened    memo.Map[string, *chart]
	originals memo.Map[worker.Origin, *manifest.Original]
	defaults  memo.Map[worker.Origin, []Layer]
	manifests memo.Map[manifestKey, *parsedManifest]
	apis      memo.Map[*schemas.Set, []string]
}

// NewCharts reads nothing yet.
func NewCharts(files tree.FS, fetcher *fetch.Fetcher) *Charts {
	return &Charts{files: files, fetcher: fetcher}
}

// A chart has its dependencies, as far as they can be had.
type chart struct {
	*worker.Chart
	worker.Summary
	root *worker.Files
	// parts holds the chart and each of its subcharts, by path.
	parts map[string]part
	// files and folders are all that was read.
	files, folders []string
	missing        []missingDependency
}

type part struct {
	*worker.Files
	// isRemote is set for what is in the cache, and parent for a subchart.
	isRemote bool
	parent   string
}

// hasLines reports whether the user can edit the part's files.
func (p part) hasLines() bool { return p.Files != nil && p.Archive == nil && !p.isRemote }

func (p part) file(name string) (text []byte, has bool) {
	if p.Files != nil {
		text, has = p.Loose[name]
	}
	return text, has
}

type missingDependency struct {
	worker.Dependency
	err error
}

// open takes the real paths of the charts that depend on this one.
func (c *Charts) open(ctx context.Context, path, root string, dependents []string) *chart {
	if dependents != nil { // which are being opened, and may be among its dependencies
		return c.assemble(ctx, path, root, dependents)
	}
	return c.opened.Get(filepath.Clean(path), func() *chart { return c.assemble(ctx, filepath.Clean(path), root, nil) })
}

// Inputs returns the files and folders of a chart's output without a rendering, and an error if those may not be all.
func (c *Charts) Inputs(ctx context.Context, path, root string) render.Output {
	opened := c.open(ctx, path, root, nil)
	inputs := render.Output{Files: opened.files, Folders: opened.folders}
	if opened.Failure != nil {
		inputs.Err = errors.New(opened.Failure.Message)
	}
	return inputs
}

func (c *Charts) assemble(ctx context.Context, path, root string, dependents []string) *chart {
	made, realPath := &chart{parts: map[string]part{}}, c.files.RealPath(path)
	r := &reader{FS: c.files, chart: made, root: c.rootOf(realPath, root), isRemote: c.fetcher.DownloadOf(realPath) != ""}
	var err error
	if made.root, err = r.read(path, ""); err != nil {
		made.Failure = &worker.Failure{Cause: worker.Unknown, Message: err.Error()}
		return made
	}
	made.Chart = worker.NewChart(made.root)
	if made.Summary = made.Summarize(ctx); len(made.Missing) == 0 || made.IsLibrary && dependents == nil {
		return made
	}

	found, errs := make([]*chart, len(made.Missing)), make([]error, len(made.Missing))
	var group sync.WaitGroup
	for i, wanted := range made.Missing {
		group.Go(func() { found[i], errs[i] = c.dependency(ctx, wanted, r, append(slices.Clip(dependents), realPath)) })
	}
	group.Wait()
	whole := *made.root
	for i, sub := range found {
		if errs[i] != nil {
			made.missing = append(made.missing, missingDependency{made.Missing[i], errs[i]})
		} else if !slices.ContainsFunc(whole.Subcharts, func(other *worker.Files) bool {
			return other.Path == sub.root.Path // under another alias
		}) {
			whole.Subcharts = append(slices.Clip(whole.Subcharts), sub.root)
			made.adopt(sub)
		}
	}
	made.root, made.Chart = &whole, worker.NewChart(&whole)
	return made
}

func (c *chart) adopt(sub *chart) {
	maps.Copy(c.parts, sub.parts)
	top := c.parts[sub.root.Path]
	top.parent = c.root.Path
	c.parts[sub.root.Path] = top
	c.files, c.folders = append(c.files, sub.files...), append(c.folders, sub.folders...)
	c.missing, c.Failure = append(c.missing, sub.missing...), cmp.Or(c.Failure, sub.Failure)
}

// mostDependents bounds charts that name each other by file://, each of which is read for each way to it.
const mostDependents = 6

// dependency does what helm dependency build does.
func (c *Charts) dependency(ctx context.Context, wanted worker.Dependency, of *reader, dependents []string) (
	sub *chart, err error,
) {
	path, isLocal := strings.CutPrefix(wanted.Repository, "file://")
	root := of.root
	switch {
	case wanted.Repository == "":
		return nil, errors.New("it is not in charts/, and Chart.yaml names no repository for it")
	case !isLocal:
		path, err = c.fetcher.Chart(ctx, fetch.ChartRef{
			Repository: wanted.Repository, Name: wanted.Name, Version: wanted.Version,
		})
		root = ""
	case !filepath.IsAbs(path):
		path = filepath.Join(of.chart.root.Path, path)
		fallthrough
	default:
		err = of.confine(path)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(dependents, c.files.RealPath(path)) || len(dependents) > mostDependents {
		return nil, errors.New("it depends on itself, or lies too deep")
	}
	if sub = c.open(ctx, path, root, dependents); sub.Failure != nil && sub.Failure.Cause == worker.Unknown {
		return nil, errors.New(sub.Failure.Message)
	}
	return sub, nil
}

// rootOf returns the top of the download or the git checkout that a path is in, or else the folder given for it.
func (c *Charts) rootOf(realPath, given string) string {
	if download := c.fetcher.DownloadOf(realPath); download != "" {
		return download
	}
	if top := git.Top(realPath); top != "" {
		return top
	}
	if given == "" {
		return realPath
	}
	return c.files.RealPath(given)
}

func (c *chart) releaseName() string {
	if chartutil.ValidateReleaseName(c.Name) != nil {
		return "release-name"
	}
	return c.Name
}

// original returns a file that is YAML as it stands, or nil if the user cannot edit it.
func (r *rendering) original(file worker.Origin) *manifest.Original {
	p := r.chart.parts[file.Path]
	if !p.hasLines() || p.Loose[file.Name] == nil {
		return nil
	}
	return r.charts.originals.Get(file, func() *manifest.Original {
		return manifest.NewOriginal(filepath.Join(file.Path, file.Name), manifest.AsUTF8(p.Loose[file.Name]))
	})
}

// locate returns a position as a line that the user can edit. If it is not one itself, that is the line
// that brings its chart in, and inner says where in the chart it is.
func (r *rendering) locate(at worker.Position) (location object.Location, inner string) {
	p := r.chart.parts[at.Path]
	if _, has := p.file(at.Name); has && p.hasLines() {
		return object.Location{File: filepath.Join(at.Path, at.Name), Line: max(at.Line, 1), Column: max(at.Column, 1)}, ""
	}
	if inner = at.Name; at.Line > 0 {
		inner += ":" + strconv.Itoa(at.Line)
	}
	for p.parent != "" && !r.chart.parts[p.parent].hasLines() {
		p = r.chart.parts[p.parent]
	}
	if p.parent == "" {
		top := object.Location{File: r.Chart, Line: 1, Column: 1}
		if r.chart.root != nil && r.chart.root.Loose[chartutil.ChartfileName] != nil {
			top.File = filepath.Join(r.Chart, chartutil.ChartfileName)
		}
		return cmp.Or(r.At, top), inner
	}
	return r.declarationOf(p), inner
}

// declarationOf returns the entry of a Chart.yaml that is for a subchart.
func (r *rendering) declarationOf(sub part) object.Location {
	name := r.result.Names[sub.Path]
	for _, file := range []string{"requirements.yaml", chartutil.ChartfileName} {
		for _, doc := range valuesOf(r.original(worker.Origin{Path: sub.parent, Name: file})) {
			for i, entry := range object.Field[[]any](doc.Content, "dependencies") {
				if object.Field[string](entry, "name") == name {
					return doc.Source.Locate(object.NewPath("dependencies").Item(i))
				}
			}
		}
	}
	return object.Location{File: filepath.Join(sub.parent, chartutil.ChartfileName), Line: 1, Column: 1}
}

func valuesOf(file *manifest.Original) []manifest.Value {
	if file == nil {
		return nil
	}
	return file.Values()
}
