package fetch

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/fleetvet/fleetvet/schemas"
)

var (
	userOfRegistry = regexp.MustCompile(`^oci://[^/]*@`)
	// beforeHost is all that may stand there in a URL, or in an address such as git@host:path.
	beforeHost = regexp.MustCompile(`(?i)^(git::)?([a-z]+://)?([^/]*@)?`)
	hostColon  = regexp.MustCompile(`^([^/:]+):(?:22(/)|(\D))`)
	separators = regexp.MustCompile(`(\.git)?(/+|$)`)
	atVersion  = regexp.MustCompile(`^(.*[^/]/[^/@]+)@([^/]+)$`)
	release    = regexp.MustCompile(`^(v?\d+\.\d+\.\d+([-+][\w.+-]+)?|[0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Shown returns a text without the parts of its URLs that may hold a password or a token: the user and the query.
func Shown(text string) string { return schemas.WithoutCredentials(text) }

// checkCredentials refuses an address whose password a client would quote in a form that Shown cannot know.
func checkCredentials(address string) error {
	if userOfRegistry.MatchString(address) {
		return errors.New("a registry's address takes no user: log in with Helm or Docker")
	}
	return schemas.CheckPassword(address)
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
