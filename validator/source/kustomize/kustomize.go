// Package kustomize builds overlays with Kustomize's own code, and finds where each built value was written.
package kustomize

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A Renderer has overlays for its units. It also builds folders for controllers.
type Renderer struct {
	// IsMentioned, if set, reports by its real path whether a file is applied in some other way.
	IsMentioned func(string) bool
	// IsUnrestricted, if set, reports whether overlays are built with the load restrictor off.
	IsUnrestricted func(inArgoCD bool) bool

	// library has the claimed kustomizations and all that they refer to; neighbours has those near other files.
	library, neighbours *library
	libraries           memo.Map[*tree.Copied, *library]
	charts              *helm.Charts
	paths               []string
	claimed             []*kustomization
	overlays            map[render.Unit]*overlay

	// mu guards the loading into a library, and users: the overlays that each kustomization is a part of.
	mu    sync.Mutex
	users map[*kustomization][]*overlay
	// warnings holds what is idle in each kustomization, and idlePatches the same for all amendments.
	warnings    memo.Map[*kustomization, []finding.Finding]
	idlePatches func() map[*kustomization][]finding.Finding
}

// An overlay is a kustomization that is applied: one that the user has named, or that no other includes.
type overlay struct {
	name    string
	library *library
	// chain ends with the overlay's own kustomization.
	chain   []*kustomization
	built   func() (build, []error)
	isAlone bool
	// isTemplate says that some tool has yet to fill it in, and that nobody has named it.
	isTemplate bool
	// inflation is nil unless its charts have been rendered.
	inflation *inflation
	// entries holds the user's line for each download.
	entries func() map[string]object.Source
	origins func() map[kindAndName][]origin
	traced  func() map[resid.ResId]string
	ignores func() bool
}

func newOverlay(k *kustomization) *overlay {
	o := &overlay{name: filepath.Dir(k.name), library: k.library, chain: k.chain()}
	o.built, o.entries = sync.OnceValues(o.build), sync.OnceValue(o.findEntries)
	o.origins, o.traced, o.ignores = sync.OnceValue(o.findOrigins), sync.OnceValue(o.trace), sync.OnceValue(o.mayIgnore)
	return o
}

func (o *overlay) root() *kustomization { return o.chain[len(o.chain)-1] }

// New reads nothing until it is offered a file.
func New(ctx context.Context, files tree.FS, fetcher *fetch.Fetcher, charts *helm.Charts) *Renderer {
	r := &Renderer{
		library: newLibrary(ctx, files, fetcher), neighbours: newLibrary(ctx, files, nil), charts: charts,
		overlays: map[render.Unit]*overlay{}, users: map[*kustomization][]*overlay{},
	}
	r.neighbours.byContent = r.library.byContent
	r.idlePatches = sync.OnceValue(r.findIdleAmendments)
	return r
}

// ShareParsing has a base parse no kustomization or schema again that its input has too. Call it first.
func (r *Renderer) ShareParsing(input *Renderer) { r.library.byContent = input.library.byContent }

// With this many, some are likely to be built side by side.
const manyKustomizations = 8

// Claims takes kustomizations.
func (r *Renderer) Claims(path string) bool {
	if !isKustomizationName(path) || r.library.holdsObjects(path) {
		return false
	}
	if r.paths = append(r.paths, path); len(r.paths) == manyKustomizations {
		go func() { shareSchema()() }() // while the walk has a core to spare
	}
	return true
}

// use returns the overlay that a kustomization is the root of.
func (r *Renderer) use(k *kustomization) *overlay {
	o := newOverlay(k)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, part := range o.chain {
		r.users[part] = append(r.users[part], o)
	}
	return o
}

// Units returns the kustomizations that are named, or that no other includes.
func (r *Renderer) Units(isNamed func(string) bool) (units []render.Unit, skipped []finding.Gap) {
	for _, path := range r.paths {
		r.claimed = append(r.claimed, r.library.load(path))
	}
	built := map[*kustomization]bool{}
	isChosen := func(k *kustomization) bool { return isNamed(k.name) || isNamed(filepath.Dir(k.name)) }
	add := func(k *kustomization) []*kustomization {
		o := r.use(k)
		o.isTemplate = k.mayBeTemplate && !isChosen(k)
		unit := render.Unit{Name: o.name, File: k.name}
		units, r.overlays[unit] = append(units, unit), o
		return o.chain
	}
	for _, k := range r.claimed {
		if k.spec.Kind != types.ComponentKind && (!k.included || isChosen(k)) {
			for _, part := range add(k) {
				built[part] = true
			}
		}
	}
	for _, k := range r.claimed {
		switch {
		case built[k]:
		case k.spec.Kind == types.ComponentKind:
			reason := "a Kustomize Component that no overlay here includes"
			skipped = append(skipped, finding.Gap{Source: filepath.Dir(k.name), Reason: reason})
		default: // only a Component, or a loop, includes it
			add(k)
		}
	}
	if len(units) == 1 {
		r.overlays[units[0]].isAlone = true
	}
	return units, skipped
}

// Drop takes back a unit, if it is one of the renderer's, since a controller applies it.
func (r *Renderer) Drop(unit render.Unit) {
	if o := r.overlays[unit]; o != nil {
		for _, k := range o.chain {
			r.users[k] = slices.DeleteFunc(r.users[k], func(user *overlay) bool { return user == o })
		}
	}
}

// Takes takes what a kustomization uses, and what looks like a patch.
func (r *Renderer) Takes(path, realPath string, isNamed bool) (bool, string) {
	if isNamed && r.library.data.at(realPath) {
		return true, "a kustomization reads it as a generator's data"
	}
	if r.library.inputs.at(realPath) {
		return true, ""
	}
	reason := r.whyPatch(path, realPath, isNamed)
	if reason == "" {
		r.noteUnlisted(path, realPath)
	}
	return reason != "", reason
}

// whyPatch says why a file that no overlay of this run uses is all the same not to be validated as whole objects.
func (r *Renderer) whyPatch(path, realPath string, isNamed bool) string {
	if !isNamed && filepath.Base(filepath.Dir(path)) == "patches" {
		return "it is in a folder of patches, and no kustomization uses it"
	}
	if isKustomizationName(path) || !isNamed && len(r.claimed) == 0 {
		return ""
	}
	for folder, depth := filepath.Dir(realPath), 0; depth < 3; folder, depth = filepath.Dir(folder), depth+1 {
		file, found := r.neighbours.kustomizationIn(folder)
		if !found {
			continue
		}
		relative, _ := tree.Below(folder, realPath)
		k, name := r.neighbours.load(file), filepath.ToSlash(relative)
		switch {
		case slices.ContainsFunc(k.spec.Resources, func(entry string) bool { return filepath.Clean(entry) == relative }):
			return ""
		case r.neighbours.inputs.at(realPath):
			return "a patch or other part of a kustomization: check its folder"
		case isNamed:
		case strings.Contains(strings.ReplaceAll(strings.ToLower(name), "dispatch", ""), "patch"):
			return "it looks like a Kustomize patch, and no kustomization uses it"
		case bytes.Contains(k.text, []byte("- "+name)) || bytes.Contains(k.text, []byte("path: "+name)):
			return "its kustomization has it commented out"
		}
	}
	return ""
}

// Render builds an overlay.
func (r *Renderer) Render(ctx context.Context, unit render.Unit, target render.Target) render.Output {
	return r.renderFor(ctx, r.overlays[unit], target)
}

func (r *Renderer) outputOf(o *overlay) render.Output {
	built, faults := o.built()
	output := render.Output{Files: o.files(built), Err: errors.Join(faults...)}
	for _, k := range o.chain {
		output.Folders = append(output.Folders, filepath.Dir(k.name)) // for what it does not list
	}
	for _, each := range built.objects {
		made, _ := o.renderedAt(each.origin) // which keeps what its own renderer has said
		made.JSON, made.Source = each.text, func(obj *object.Object) object.Source { return o.sourceOf(each, obj) }
		output.Objects = append(output.Objects, made)
	}
	output.Report = func(to *finding.Collector) {
		if o.reportFaults(to, built, faults); faults == nil {
			o.reportMissedNames(to, built)
		}
		for _, k := range o.chain {
			to.Add(r.warnings.Get(k, func() []finding.Finding { return r.findIdle(k) })...)
			k.reportOverlooked(to)
		}
		o.reportPortability(to, r.IsUnrestricted)
	}
	return output
}

// Files returns the real paths of all that kustomizations use.
func (r *Renderer) Files() (paths []string) {
	for path := range r.library.inputs.values.Range {
		paths = append(paths, path.(string))
	}
	return paths
}

// Inputs returns the files and folders that decide what a unit builds and reports, if those show without a build.
func (r *Renderer) Inputs(unit render.Unit) (files, folders []string, areKnown bool) {
	for _, k := range r.overlays[unit].chain {
		if k.readsMore || hasCharts(k) || len(k.copies) > 0 {
			return nil, nil, false
		}
		files, folders = append(append(files, k.name), k.unlisted...), append(folders, filepath.Dir(k.name))
		for _, name := range k.named {
			if path := k.pathTo(name); r.library.inputs.at(r.library.RealPath(path)) {
				files = append(files, path)
			}
		}
	}
	return files, folders, true
}

// files returns what a build has read, and what it would have read had it not failed.
func (o *overlay) files(built build) []string {
	var paths []string
	for _, k := range o.chain {
		if k.amendment == nil {
			paths = append(paths, k.name)
		}
		for _, name := range k.named {
			if o.library.partAt(k.pathTo(name)) != nil {
				paths = append(paths, k.pathTo(name))
			}
		}
	}
	paths = append(paths, built.files...)
	for i, path := range paths {
		paths[i] = tree.Origin(o.library.FS, o.library.RealPath(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// findIdle returns the warnings about a kustomization's patches and files that come to nothing.
func (r *Renderer) findIdle(k *kustomization) []finding.Finding {
	if k.amendment != nil {
		return r.idlePatches()[k]
	}
	if k.download() != "" || k.spec.Kind == types.ComponentKind && !slices.Contains(r.claimed, k) {
		return nil // it is outside the input, as other overlays that use it may be
	}
	return append(k.unlistedManifests(r.IsMentioned), k.unmatchedPatches(r.users[k])...)
}
