package fetch

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

var (
	userInURL  = regexp.MustCompile(`//[^/\s]*@`)
	queryInURL = regexp.MustCompile(`\?[^\s"']*`)
	// beforeHost is all that may stand there in a URL, or in an address such as git@host:path.
	beforeHost = regexp.MustCompile(`(?i)^(git::)?([a-z]+://)?([^/]*@)?`)
	hostColon  = regexp.MustCompile(`^([^/:]+):(\D)`)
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

// canonical returns an address as "host/path/", the same for each way to write it.
func canonical(address string) string {
	address, _, _ = strings.Cut(address, "?")
	address = hostColon.ReplaceAllString(beforeHost.ReplaceAllString(address, ""), "$1/$2")
	host, path, _ := strings.Cut(separators.ReplaceAllString(address, "/"), "/")
	return strings.ToLower(host) + "/" + path
}

// A standIn is a local path in place of all that lies at or below an address.
type standIn struct{ address, path string }

// standIns puts the longest address first.
func standIns(local map[string]string) (all []standIn) {
	for _, address := range slices.Sorted(maps.Keys(local)) {
		all = append(all, standIn{canonical(address), tree.Disk{}.RealPath(local[address])})
	}
	slices.SortStableFunc(all, func(a, b standIn) int { return cmp.Compare(len(b.address), len(a.address)) })
	return all
}

// standInFor returns the user's path for an address or for one above it, and the way down from there.
func (f *Fetcher) standInFor(address string) (path, below string, found bool) {
	for _, local := range f.local {
		if rest, isBelow := strings.CutPrefix(canonical(address), local.address); isBelow {
			below = filepath.Clean(filepath.FromSlash(rest))
			return local.path, below, filepath.IsLocal(below)
		}
	}
	return "", "", false
}
