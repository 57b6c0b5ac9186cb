package gitops

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Appliers as they are written give only a guess at what is applied. It serves to order the work, to tell that an
// applier may be patched by one that is out of view, and to tell what a failed unit would have led to.

// scan returns, by real path, the folders that the appliers in a file or a folder name, each with their files.
func (w *walk) scan(root, path string) map[string][]string {
	named := map[string][]string{}
	read := func(path string) {
		text, err := w.Files.ReadFile(path, manifest.MaxObjectSize)
		if err != nil || !MayApply(text) || IsCRD(text) {
			return
		}
		for _, obj := range manifest.Parse(path, text, nil) {
			for _, folder := range w.pathsOf(obj) {
				if folder = filepath.Join(".", folder); folder != "." && filepath.IsLocal(folder) {
					folder = w.Files.RealPath(filepath.Join(root, folder))
					named[folder] = append(named[folder], w.Files.RealPath(path))
				}
			}
		}
	}
	read(path)
	_ = tree.Walk(w.Files, path, func(path string, entry fs.DirEntry) bool { // what cannot be read names nothing
		if entry.Type().IsRegular() && manifest.IsFileName(path) {
			read(path)
		}
		return !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" && entry.Name() != "vendor"
	})
	return named
}

func (w *walk) pathsOf(obj *object.Object) []string {
	if controller := w.controllerOf(obj); controller != nil {
		return controller.Paths(obj)
	}
	return nil
}

// isNamed reports whether an item is in a folder that an applier from elsewhere names.
func (w *walk) isNamed(item *Item) bool { return w.namers(item) != nil }

// namers returns the files of those appliers.
func (w *walk) namers(item *Item) (files []string) {
	own, appliers := filepath.Dir(item.File), w.repositoryOf(item).appliers()
	for folder := range tree.Up(own) {
		for _, file := range appliers[folder] {
			if _, isOwn := tree.Below(own, file); !isOwn {
				files = append(files, file)
			}
		}
	}
	return files
}

// mayBePatched reports whether one of them may add fields to what an item holds.
func (w *walk) mayBePatched(item *Item) bool {
	return slices.ContainsFunc(w.namers(item), func(file string) bool {
		return w.patchers.Get(file, func() bool {
			text, _ := w.Files.ReadFile(file, manifest.MaxObjectSize) // it has been read before
			return manifest.Mentions(text, "patches", "components")
		})
	})
}

// behind returns the folders that a failed step, or its files, lead to. Alone, they would lack what their appliers add.
func (w *walk) behind(n *node) (folders []string) {
	root, seen := w.repositoryOf(n.root).root, map[string]bool{}
	for _, path := range w.pathsOf(n.obj) {
		folder := w.Files.RealPath(filepath.Join(root, path))
		_, holdsItsRoot := tree.Below(folder, n.root.File)
		if filepath.IsLocal(filepath.Join(".", path)) && !holdsItsRoot && n.step.parts == nil {
			folders = append(folders, folder)
		}
	}
	for paths := slices.Concat(n.step.files, folders); len(paths) > 0; paths = paths[1:] {
		for folder := range w.scan(root, paths[0]) {
			if !seen[folder] {
				seen[folder], paths, folders = true, append(paths, folder), append(folders, folder)
			}
		}
	}
	return folders
}
