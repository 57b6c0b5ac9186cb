package manifest

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// sortOutKustomize puts the overlays in the place of the files that they are built from.
func (w *walker) sortOutKustomize() {
	var parts []*kustomization
	for _, k := range w.kustomizations {
		isNamed := w.named[realPath(k.name)] || w.named[realPath(filepath.Dir(k.name))]
		if k.included && !isNamed || k.spec.Kind == types.ComponentKind {
			parts = append(parts, k)
		} else {
			w.input.overlays = append(w.input.overlays, newOverlay(w.library, k))
		}
	}
	built := map[*kustomization]bool{}
	for _, o := range w.input.overlays {
		for _, k := range o.chain {
			built[k] = true
		}
	}
	for _, k := range parts {
		switch {
		case built[k]:
		case k.spec.Kind == types.ComponentKind:
			w.skip(filepath.Dir(k.name), "a Kustomize Component that no overlay here includes")
		default: // only a Component, or a loop, includes it
			w.input.overlays = append(w.input.overlays, newOverlay(w.library, k))
		}
	}
	neighbours := newLibrary(nil)
	w.input.files = slices.DeleteFunc(w.input.files, func(f *file) bool {
		f.named = f.named || w.named[f.resolved] // a folder may have led to it first
		if w.library.inputs[f.resolved] {
			if f.named && w.library.data[f.resolved] {
				w.skip(f.name, "a kustomization reads it as a generator's data")
			}
			return true
		}
		reason := w.whyPatch(f, neighbours)
		if reason != "" {
			w.skip(f.name, reason)
		}
		return reason != ""
	})
}

// whyPatch says why a file that no overlay of this run uses is all the same not to be judged as whole objects.
func (w *walker) whyPatch(f *file, neighbours *library) string {
	if !f.named && filepath.Base(filepath.Dir(f.name)) == "patches" {
		return "it is in a folder of patches, and no kustomization uses it"
	}
	if f.resolved == "" || isKustomizationName(f.name) || !f.named && len(w.kustomizations) == 0 {
		return ""
	}
	for folder, depth := filepath.Dir(f.resolved), 0; depth < 3; folder, depth = filepath.Dir(folder), depth+1 {
		path, found := kustomizationIn(folder)
		if !found {
			continue
		}
		k, name := neighbours.load(path), filepath.ToSlash(strings.TrimPrefix(f.resolved, folder+string(filepath.Separator)))
		isResource := slices.ContainsFunc(k.spec.Resources, func(resource string) bool { return filepath.Clean(resource) == filepath.Clean(name) })
		switch {
		case isResource:
			return ""
		case neighbours.inputs[f.resolved]:
			return "a patch or other part of a kustomization: check its folder"
		case !f.named && strings.Contains(strings.ReplaceAll(strings.ToLower(name), "dispatch", ""), "patch"):
			return "it looks like a Kustomize patch, and no kustomization uses it"
		case !f.named && (bytes.Contains(k.text, []byte("- "+name)) || bytes.Contains(k.text, []byte("path: "+name))):
			return "its kustomization has it commented out"
		}
	}
	return ""
}

func (w *walker) skip(source, reason string) {
	w.input.skipped = append(w.input.skipped, finding.Gap{Source: source, Reason: reason})
}
