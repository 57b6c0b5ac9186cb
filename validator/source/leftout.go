package source

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// whyNotOwn says why a folder that a walk comes to is not the repository's own, or returns "".
func (w *walker) whyNotOwn(realPath string) string {
	if slices.ContainsFunc(w.options.Clusters, func(cluster ClusterEntry) bool {
		return slices.ContainsFunc(cluster.Paths, func(path string) bool {
			_, isBelow := tree.Below(realPath, w.tree.RealPath(path))
			return isBelow
		})
	}) {
		return ""
	}
	if isVendored(realPath) {
		return "a vendored folder: name it to check it"
	}
	if name := filepath.Base(realPath); name == "testdata" || name == ".chainsaw-test" || w.holdsTestCase(realPath) ||
		w.holdsExpectedOutput(realPath) {
		return "the fixtures of tests: name it to check it"
	}
	ignored := cmp.Or(w.head, w.Input).gitIgnored.Get(w.root, func() map[string]bool {
		return git.IgnoredFolders(context.Background(), tree.Disk{}.RealPath(w.root))
	})
	if ignored[realPath] {
		return "git ignores it: name it to check it"
	}
	return ""
}

// testCaseFile matches what marks a case of Chainsaw or KUTTL, whose manifests are mostly parts of objects to look for.
var testCaseFile = regexp.MustCompile(`^(chainsaw-test|\d+-assert)\.ya?ml$`)

func (w *walker) holdsTestCase(folder string) bool {
	entries, _ := w.tree.ReadDir(folder) // the walk tells of an error
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.Contains(entry.Name(), "-") && testCaseFile.MatchString(entry.Name())
	})
}

var testFolder = regexp.MustCompile(`(^|/)(tests?|e2e[\w-]*)/`)

// holdsExpectedOutput reports whether a folder has what tests compare with, less the fields that vary.
func (w *walker) holdsExpectedOutput(folder string) bool {
	if !slices.Contains([]string{"compare", "expected", "golden"}, filepath.Base(folder)) {
		return false
	}
	below, _ := tree.Below(w.tree.RealPath(w.root), folder)
	return testFolder.MatchString(filepath.ToSlash(below))
}

func isVendored(folder string) bool {
	return filepath.Base(folder) == "vendor" || filepath.Base(folder) == "node_modules"
}

// listLeftOut lists the folders that were left out, less those that were named too or that something includes from.
func (w *walker) listLeftOut() {
	if len(w.leftOut) == 0 {
		return
	}
	used := append(w.overlays.Files(), w.controlled...)
	for path := range w.named {
		used = append(used, path)
	}
	for _, path := range used {
		for folder := range tree.Up(path) {
			delete(w.leftOut, folder)
		}
	}
	for _, gap := range w.leftOut {
		w.skipped = append(w.skipped, gap)
	}
}
