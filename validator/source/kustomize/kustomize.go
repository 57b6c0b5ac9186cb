// Package kustomize builds overlays with Kustomize's own code, and finds where each built value was written.
package kustomize

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type renderer struct {
	// library has the claimed kustomizations and all that they refer to; neighbours has those near other files.
	library, neighbours *library
	claimed             []*kustomization
	overlays            map[render.Unit]*overlay
	// builtByFlux holds the real paths of the kustomizations that the input's Flux Kustomizations lead to.
	builtByFlux map[string]bool
	fluxOnce    sync.Once
	// users holds the overlays that each kustomization is a part of, and warnings what is idle in it.
	users    map[*kustomization][]*overlay
	warnings memo.Map[*kustomization, []finding.Finding]
}

// An overlay is a kustomization that is applied: one that the user has named, or that no other includes.
type overlay struct {
	name    string
	library *library
	// chain ends with the overlay's own kustomization.
	chain []*kustomization
	built func() (build, []error)
}

func newOverlay(k *kustomization) *overlay {
	o := &overlay{name: filepath.Dir(k.name), library: k.library, chain: k.chain()}
	o.built = sync.OnceValues(o.build)
	return o
}

func (o *overlay) root() *kustomization { return o.chain[len(o.chain)-1] }

// New returns a renderer whose units are overlays.
func New(files tree.FS) render.Renderer {
	return &renderer{
		library: newLibrary(files), neighbours: newLibrary(files), overlays: map[render.Unit]*overlay{},
		users: map[*kustomization][]*overlay{},
	}
}

func (r *renderer) Claims(path string) bool {
	if !isKustomizationName(path) || r.library.holdsObjects(path) {
		return false
	}
	r.claimed = append(r.claimed, r.library.load(path))
	return true
}

func (r *renderer) Units(isNamed func(string) bool) (units []render.Unit, skipped []finding.Gap) {
	built := map[*kustomization]bool{}
	add := func(k *kustomization) []*kustomization {
		o := newOverlay(k)
		unit := render.Unit{Name: o.name, File: k.name}
		units, r.overlays[unit] = append(units, unit), o
		for _, part := range o.chain {
			r.users[part] = append(r.users[part], o)
		}
		return o.chain
	}
	for _, k := range r.claimed {
		if k.spec.Kind != types.ComponentKind && (!k.included || isNamed(k.name) || isNamed(filepath.Dir(k.name))) {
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
	return units, skipped
}

func (r *renderer) Takes(path, realPath string, isNamed bool) (bool, string) {
	if isNamed && r.library.data[realPath] {
		return true, "a kustomization reads it as a generator's data"
	}
	if r.library.inputs[realPath] {
		return true, ""
	}
	reason := r.whyPatch(path, realPath, isNamed)
	if reason == "" {
		r.noteUnlisted(path, realPath)
	}
	return reason != "", reason
}

// whyPatch says why a file that no overlay of this run uses is all the same not to be validated as whole objects.
func (r *renderer) whyPatch(path, realPath string, isNamed bool) string {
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
		case r.neighbours.inputs[realPath]:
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

func (r *renderer) Render(unit render.Unit) render.Output {
	o := r.overlays[unit]
	built, faults := o.built()
	output := render.Output{Files: built.files, Err: errors.Join(faults...)}
	for _, each := range built.objects {
		source := func(obj *object.Object) object.Source { return newOverlaySource(o, each.origin, obj) }
		output.Objects = append(output.Objects, render.Object{JSON: each.text, Source: source})
	}
	output.Report = func(to *finding.Collector, input func(schema.GroupKind) []*object.Object) {
		if o.reportFaults(to, faults); faults == nil {
			o.reportMissedNames(to, built)
		}
		for _, k := range o.chain {
			to.Add(r.warnings.Get(k, func() []finding.Finding { return r.findIdle(k) })...)
		}
		o.reportPortability(to, func(k *kustomization) bool {
			r.fluxOnce.Do(func() { r.builtByFlux = newLibrary(r.library.FS).builtByFlux(input(fluxKustomization)) })
			return r.builtByFlux[r.library.RealPath(k.name)]
		})
	}
	return output
}

// findIdle returns the warnings about a kustomization's patches and files that come to nothing.
func (r *renderer) findIdle(k *kustomization) []finding.Finding {
	if k.spec.Kind == types.ComponentKind && !slices.Contains(r.claimed, k) {
		return nil // it is outside the input, as other overlays that use it may be
	}
	return append(k.unlistedManifests(), k.unmatchedPatches(r.users[k])...)
}
