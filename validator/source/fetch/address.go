package fetch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

var (
	userInURL  = regexp.MustCompile(`//[^/\s]*@`)
	queryInURL = regexp.MustCompile(`\?[^\s"']*`)
	// beforeHost is all that may stand there in a URL, or in an address such as git@host:path.
	beforeHost = regexp.MustCompile(`(?i)^(git::)?([a-z]+://)?([^/]*@)?`)
	hostColon  = regexp.MustCompile(`^([^/:]+):(?:22(/)|(\D))`)
	separators = regexp.MustCompile(`(\.git)?(/+|$)`)
	atVersion  = regexp.MustCompile(`^(.*[^/]/[^/@]+)@([^/]+)$`)
	release    = regexp.MustCompile(`^(v?\d+\.\d+\.\d+([-+][\w.+-]+)?|[0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Shown returns a text without the parts of its URLs that may hold a password or a token: the user and the query.
func Shown(text string) string {
	return queryInURL.ReplaceAllString(userInURL.ReplaceAllString(text, "//"), "")
}

// isPinned reports whether a version is a commit, a digest or one whole release, none of which is meant to move.
func isPinned(version string) bool {
	return release.MatchString(version) || strings.Contains(version, "sha256:")
}

// Canonical returns an address as "host/path/", the same for each way to write it.
func Canonical(address string) string { return strings.Map(lowerASCII, spelled(address)) }

func lowerASCII(c rune) rune {
	if c > unicode.MaxASCII {
		return c
	}
	return unicode.ToLower(c)
}

// spelled is Canonical with the capitals left in, which a folder's name needs.
func spelled(address string) string {
	address, _, _ = strings.Cut(strings.ToValidUTF8(address, ""), "?")
	address = hostColon.ReplaceAllString(beforeHost.ReplaceAllString(address, ""), "$1/$2$3")
	return separators.ReplaceAllString(address, "/")
}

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
