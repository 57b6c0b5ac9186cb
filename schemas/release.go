package schemas

import (
	"fmt"
	"strconv"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// A Release is a Kubernetes minor release: 34 is 1.34. Zero means unknown.
type Release int

// The catalog holds every release from Oldest to Newest.
const (
	Oldest Release = 20
	Newest Release = 37
)

// OldestPublished is the oldest release that is downloaded.
const OldestPublished Release = 16

// ParseTarget is ParseRelease for a release that a user names, which may not be older than OldestPublished.
func ParseTarget(text string) (Release, error) {
	release, err := ParseRelease(text)
	if err != nil || release >= OldestPublished {
		return release, err
	}
	hint := fmt.Sprintf("%s to %s are built in", Oldest, Newest)
	if parts := utilversion.MustParseGeneric(text).Components(); len(parts) == 2 && (release * 10).InCatalog() {
		hint = fmt.Sprintf("did you mean %s? YAML drops its last zero unless it is in quotes", release*10)
	} else if meant := release*10 + Release(parts[len(parts)-1]); len(parts) == 3 && parts[2] < 10 && meant.InCatalog() {
		hint = fmt.Sprintf("did you mean %s?", meant)
	}
	return 0, fmt.Errorf("%q is Kubernetes %s, and the oldest that can be checked is %s: %s",
		text, release, OldestPublished, hint)
}

// ParseRelease reads "1.34", "v1.34.3" or "v1.22.16-gke.2000".
func ParseRelease(text string) (Release, error) {
	parsed, err := utilversion.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 || parsed.Minor() == 0 {
		return 0, fmt.Errorf("%q is not a Kubernetes release: write one like 1.34; %s to %s are built in", text, Oldest,
			Newest)
	}
	return Release(parsed.Minor()), nil
}

// ReleaseOf reads the release that a server behaves as. A server built from
// its Go module has no gitVersion, and vendors write the minor as "29+".
func ReleaseOf(info *version.Info) (Release, error) {
	for _, minor := range []string{info.EmulationMinor, info.Minor} {
		if number, err := strconv.Atoi(strings.TrimSuffix(minor, "+")); err == nil && number > 0 {
			return Release(number), nil
		}
	}
	return ParseRelease(info.GitVersion)
}

// String gives "1.34".
func (r Release) String() string { return "1." + strconv.Itoa(int(r)) }

// InCatalog reports whether the release's schemas are built in.
func (r Release) InCatalog() bool { return Oldest <= r && r <= Newest }

// MarshalText writes the release as String does.
func (r Release) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads the release as ParseRelease does.
func (r *Release) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRelease(string(text))
	return err
}
