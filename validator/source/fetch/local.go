package fetch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A standIn is a local path in place of all that lies at or below an address.
type standIn struct {
	address string
	// version, if set, is the only one that it stands for, whatever it holds.
	version string
	// path is a real path, and given the same as the user has written it.
	path, given string
}

// standIns puts the longest address first, and one with a version before the same without.
func standIns(local map[string]string) (all []standIn) {
	for _, address := range slices.Sorted(maps.Keys(local)) {
		made := standIn{address: Canonical(address), path: tree.Disk{}.RealPath(local[address]), given: local[address]}
		if parts := atVersion.FindStringSubmatch(address); parts != nil {
			made.address, made.version = Canonical(parts[1]), parts[2]
		}
		all = append(all, made)
	}
	slices.SortStableFunc(all, func(a, b standIn) int {
		return cmp.Or(len(b.address)-len(a.address), len(b.version)-len(a.version))
	})
	return all
}

// standInFor returns what the user has given for an address or for one above it, and the way down from there.
func (f *Fetcher) standInFor(address, version string) (_ standIn, below string, found bool) {
	for _, local := range f.local {
		rest, isBelow := strings.CutPrefix(Canonical(address), local.address)
		if isBelow && (local.version == "" || local.version == version) {
			rest = spelled(address)[len(spelled(address))-len(rest):]
			below = filepath.Clean(filepath.FromSlash(rest))
			return local, below, filepath.IsLocal(below)
		}
	}
	return standIn{}, "", false
}

// Local returns the real path that the user has given for an address that has no versions.
func (f *Fetcher) Local(address string) (path string, isGiven bool) {
	local, below, isGiven := f.standInFor(address, "")
	return filepath.Join(local.path, below), isGiven
}

// LocalAt is Local for a revision of a repository. The error is for a checkout that is not at the tag or the commit
// that is asked for. Any revision will do for a branch, which the user may be about to change.
func (f *Fetcher) LocalAt(ctx context.Context, address, revision string) (path string, isGiven bool, err error) {
	local, below, isGiven := f.standInFor(address, revision)
	if isGiven && local.version == "" && isPinned(strings.TrimPrefix(revision, "refs/tags/")) {
		_, err = f.found.Try("checkout "+local.path+" "+revision, func() (string, error) {
			return "", local.mustBeAt(ctx, revision)
		})
	}
	return filepath.Join(local.path, below), isGiven, err
}

func (s standIn) mustBeAt(ctx context.Context, revision string) error {
	if _, err := os.Stat(filepath.Join(s.path, ".git")); err != nil || strings.Contains(revision, "sha256:") {
		return nil //nolint:nilerr // Nothing tells which revision a plain folder or an artifact is.
	}
	output, _ := runGit(ctx, s.path, []string{"rev-parse", "HEAD", revision + "^{commit}"}) // it may not have that
	if head, wanted, _ := strings.Cut(output, "\n"); head == wanted {
		return nil
	}
	return s.otherVersion("another revision", revision)
}

func (s standIn) otherVersion(held, wanted string) error {
	return fmt.Errorf("%s, which --source gives for it, holds %s: give a copy of %s, or write --source URL@%[3]s=PATH "+
		"to use this one", s.given, held, wanted)
}

// Named returns a real path as the user would write it, if it is in one of the local copies.
func (f *Fetcher) Named(path string) string {
	for _, local := range f.local {
		if below, isInside := tree.Below(local.path, path); isInside {
			return filepath.Join(local.given, below)
		}
	}
	return path
}

// Over returns files, which may be those of another revision, with the local copies of remote sources among them.
func (f *Fetcher) Over(files tree.FS) tree.FS {
	var folders []string
	if f.cache.dir != "" {
		folders = append(folders, f.cache.dir)
	}
	for _, local := range f.local {
		if _, err := files.Stat(local.path); err != nil {
			folders = append(folders, local.path)
		}
	}
	return tree.Mounted(files, folders...)
}

// TopOf returns the folder of the download, or of the user's local copy, that a real path lies in.
func (f *Fetcher) TopOf(path string) string {
	for _, local := range slices.Backward(f.local) {
		if _, isInside := tree.Below(local.path, path); isInside {
			return local.path
		}
	}
	return f.DownloadOf(path)
}
