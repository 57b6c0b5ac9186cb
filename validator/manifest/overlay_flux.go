package manifest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const fluxGroup = "kustomize.toolkit.fluxcd.io"

// needsFlux reports whether Flux builds the kustomization where kubectl and kustomize refuse to.
func (k *kustomization) needsFlux() bool { return len(k.outside) > 0 || k.isEmpty }

// checkPortability reports what only Flux builds, unless Flux does, and what Kustomize silently drops.
func (r *reader) checkPortability(ctx context.Context, in *Input) {
	builtByFlux := sync.OnceValue(func() map[string]bool { return in.builtByFlux(ctx) })
	for _, o := range in.overlays {
		for _, k := range o.chain {
			for _, name := range k.cutShort {
				r.reportIn(k, k.pathOf(name), finding.UnreadText.At(nil,
					"%s is UTF-16, of which Kustomize reads only the first document", finding.Quote(name)).
					WithHint("save it as UTF-8"))
			}
			if !k.needsFlux() || builtByFlux()[realPath(k.name)] {
				continue
			}
			if k.isEmpty && k == o.root() {
				r.reportIn(k, nil, finding.BuildFailed.At(nil, "Kustomize cannot build this: the kustomization is empty").
					WithHint("list its resources, or write resources: []"))
			}
			for _, name := range k.outside {
				r.reportIn(k, k.pathOf(name), finding.FileOutsideKustomization.At(nil,
					"%s is outside the kustomization's folder, so kubectl and kustomize refuse to read it", finding.Quote(name)).
					WithHint("move the file into the folder, or into a base with a kustomization of its own"))
			}
		}
	}
}

// builtByFlux returns the real paths of the kustomizations that the input's Flux Kustomizations lead to.
func (in *Input) builtByFlux(ctx context.Context) map[string]bool {
	var mu sync.Mutex
	var folders []string
	_ = in.Mentioning(ctx, []string{fluxGroup}, func(obj *object.Object) { // the caller sees the context's error too
		if obj.Ref.Group() == fluxGroup && obj.Ref.Kind == "Kustomization" {
			mu.Lock()
			defer mu.Unlock()
			folders = append(folders, fluxFolders(obj)...)
		}
	})
	built, others := map[string]bool{}, newLibrary(nil)
	add := func(path string) {
		for _, k := range others.load(path).chain() {
			built[realPath(k.name)] = true
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		_ = filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil //nolint:nilerr // Flux builds nothing from what is not there.
			}
			// For a folder with no kustomization, Flux generates one that lists those below.
			if file, found := kustomizationIn(path); found {
				add(file)
				return filepath.SkipDir
			}
			return nil
		})
	}
	return built
}

// fluxFolders returns the folders that a Flux Kustomization builds. Its path counts from the top of a repository:
// the nearest folder above the object from which the path exists, or else the working folder.
func fluxFolders(obj *object.Object) []string {
	path := filepath.Join(".", object.Field[string](obj.Content, "spec", "path"))
	folder := realPath(path)
	for top := filepath.Dir(realPath(obj.Source.Start().File)); top != filepath.Dir(top); top = filepath.Dir(top) {
		_, err := os.Stat(filepath.Join(top, ".git"))
		if err == nil || path != "." && isFolder(filepath.Join(top, path)) {
			folder = realPath(filepath.Join(top, path))
			break
		}
	}
	folders := []string{folder}
	for _, component := range object.Field[[]any](obj.Content, "spec", "components") {
		folders = append(folders, filepath.Join(folder, object.Field[string](component)))
	}
	return folders
}

func isWithin(path, folder string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator))
}
