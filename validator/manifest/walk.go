package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// StdinName is what findings call standard input.
const StdinName = "<stdin>"

// A walker turns the user's paths into an Input.
type walker struct {
	options Options
	input   *Input
	// seen holds real paths, so that a file with two names is read once and a loop of links ends.
	seen map[string]bool
	// named holds the real paths of the files and folders that the user has named.
	named map[string]bool
	// links wait until the rest is walked, so that a file goes by its own name where it has one.
	links   []string
	library *library
	// kustomizations are those that the user's paths hold; the library also has those that they refer to.
	kustomizations []*kustomization
}

func (w *walker) add(path string) error {
	if path == "-" {
		if w.options.Stdin != nil && w.first(StdinName) {
			f, err := spool(StdinName, w.options.Stdin)
			w.addFile(StdinName, f, err)
		}
		return nil
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: no such file or folder%s", path, nearbyName(path))
	}
	w.named[realPath(path)] = true
	w.follow(filepath.Clean(path), true)
	for len(w.links) > 0 {
		link := w.links[0]
		w.links = w.links[1:]
		w.follow(link, false)
	}
	return nil
}

// nearbyName suggests what a path that does not exist was meant to be.
func nearbyName(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if name := finding.Closest(filepath.Base(path), names); name != "" && name != filepath.Base(path) {
		return "; did you mean " + filepath.Join(filepath.Dir(path), name) + "?"
	}
	return ""
}

// follow adds whatever is at path, which may be or go through a link.
func (w *walker) follow(path string, named bool) {
	if w.ignores(path) {
		if named {
			w.skip(path, "it matches --ignored-path-patterns")
		}
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		w.addFile(path, nil, err) // a dangling link may have led to a folder, whatever its name
	case info.IsDir():
		w.folder(path, realPath(path))
	case info.Mode().IsRegular() && (named || isManifestName(path)):
		w.file(path, realPath(path), info.Size(), named)
	case named:
		w.pipe(path)
	case isManifestName(path):
		w.addFile(path, nil, limits.ErrNotRegular)
	}
}

// pipe adds a named pipe or a device, as the shell's <(command) gives.
func (w *walker) pipe(path string) {
	stream, err := os.Open(path)
	if err != nil {
		w.addFile(path, nil, err)
		return
	}
	defer func() { _ = stream.Close() }()
	f, err := spool(path, stream)
	w.addFile(path, f, err)
}

func (w *walker) folder(path, resolved string) {
	if !w.first(resolved) {
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		w.addFile(path, nil, err)
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" }) {
		w.skip(path, "a Helm chart: pipe `helm template` in")
		return
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case entry.Name() == ".git" || w.ignores(child):
		case entry.Type()&fs.ModeSymlink != 0:
			w.links = append(w.links, child)
		case entry.IsDir():
			w.folder(child, filepath.Join(resolved, entry.Name()))
		case entry.Type().IsRegular() && isManifestName(child):
			if info, err := entry.Info(); err != nil {
				w.addFile(child, nil, err)
			} else {
				w.file(child, filepath.Join(resolved, entry.Name()), info.Size(), false)
			}
		case isManifestName(child):
			w.addFile(child, nil, limits.ErrNotRegular)
		}
	}
}

func (w *walker) file(path, resolved string, size int64, named bool) {
	switch {
	case !w.first(resolved):
	case isKustomizationName(path) && !w.library.holdsObjects(path):
		w.kustomizations = append(w.kustomizations, w.library.load(path))
	default:
		f := editedOrDiskFile(path, size, w.options.Edited)
		f.named, f.resolved = named, resolved
		w.addFile(path, f, nil)
	}
}

func (w *walker) addFile(path string, f *file, err error) {
	if err != nil {
		w.input.incomplete = append(w.input.incomplete, finding.Gap{Source: path, Reason: unreadable(err)})
		return
	}
	w.input.files = append(w.input.files, f)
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

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || isKustomizationName(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// realPath returns the one absolute name of the file at path, as far as it can be told.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func unreadable(err error) string {
	if pathError, isAboutPath := err.(*fs.PathError); isAboutPath { //nolint:errorlint // A wrapped one is about another path.
		err = pathError.Err
	}
	return "cannot be read: " + err.Error()
}
