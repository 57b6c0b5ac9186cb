package kustomize

import (
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

var fluxKustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}

// reportPortability reports what only Flux builds, unless Flux does, and what Kustomize silently drops.
func (o *overlay) reportPortability(to *finding.Collector, isBuiltByFlux func(*kustomization) bool) {
	for _, k := range o.chain {
		for _, name := range k.cutShort {
			k.report(to, k.pathOf(name), finding.UnreadText.At(nil,
				"%s is UTF-16, of which Kustomize reads only the first document", finding.Quote(name)).
				WithHint("save it as UTF-8"))
		}
		if len(k.outside) == 0 && !k.isEmpty || isBuiltByFlux(k) {
			continue
		}
		if k.isEmpty && k == o.root() {
			k.report(to, nil, finding.BuildFailed.At(nil, "Kustomize cannot build this: the kustomization is empty").
				WithHint("list its resources, or write resources: []"))
		}
		for _, name := range k.outside {
			k.report(to, k.pathOf(name), finding.FileOutsideKustomization.At(nil,
				"%s is outside the kustomization's folder, so kubectl and kustomize refuse to read it", finding.Quote(name)).
				WithHint("move the file into the folder, or into a base with a kustomization of its own"))
		}
	}
}

// builtByFlux returns the real paths of the kustomizations that Flux Kustomizations lead to.
func (l *library) builtByFlux(objects []*object.Object) map[string]bool {
	built, seen := map[string]bool{}, map[string]bool{}
	var add func(folder string)
	add = func(folder string) {
		if seen[folder] {
			return
		}
		seen[folder] = true
		if file, found := l.kustomizationIn(folder); found {
			for _, k := range l.load(file).chain() {
				built[l.RealPath(k.name)] = true
			}
			return
		}
		// For a folder with no kustomization, Flux generates one that lists those below.
		entries, _ := l.ReadDir(folder)
		for _, entry := range entries {
			if entry.IsDir() {
				add(filepath.Join(folder, entry.Name()))
			}
		}
	}
	for _, obj := range objects {
		folder := l.fluxFolder(obj)
		add(folder)
		for _, component := range object.Field[[]any](obj.Content, "spec", "components") {
			add(filepath.Join(folder, object.Field[string](component)))
		}
	}
	return built
}

// fluxFolder returns the folder that a Flux Kustomization builds. Its path counts from the top of a repository:
// the nearest folder above the object from which the path exists, or else the working folder.
func (l *library) fluxFolder(obj *object.Object) string {
	path := filepath.Join(".", object.Field[string](obj.Content, "spec", "path"))
	for top := range tree.Up(filepath.Dir(l.RealPath(obj.File()))) {
		_, err := l.Stat(filepath.Join(top, ".git"))
		if err == nil || path != "." && top != filepath.Dir(top) && tree.IsFolder(l, filepath.Join(top, path)) {
			return l.RealPath(filepath.Join(top, path))
		}
	}
	return l.RealPath(path)
}
