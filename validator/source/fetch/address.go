package fetch

import (
	"cmp"
	"maps"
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
	// path is a real path, and given the same as the user has written it.
	path, given string
}

// standIns puts the longest address first.
func standIns(local map[string]string) (all []standIn) {
	for _, address := range slices.Sorted(maps.Keys(local)) {
		all = append(all, standIn{Canonical(address), tree.Disk{}.RealPath(local[address]), local[address]})
	}
	slices.SortStableFunc(all, func(a, b standIn) int { return cmp.Compare(len(b.address), len(a.address)) })
	return all
}

// standInFor returns the user's path for an address or for one above it, and the way down from there.
func (f *Fetcher) standInFor(address string) (path, below string, found bool) {
	for _, local := range f.local {
		if rest, isBelow := strings.CutPrefix(Canonical(address), local.address); isBelow {
			rest = spelled(address)[len(spelled(address))-len(rest):]
			below = filepath.Clean(filepath.FromSlash(rest))
			return local.path, below, filepath.IsLocal(below)
		}
	}
	return "", "", false
}

// Local returns the real path that the user has given for a repository.
func (f *Fetcher) Local(address string) (path string, isGiven bool) {
	path, below, isGiven := f.standInFor(address)
	return filepath.Join(path, below), isGiven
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
