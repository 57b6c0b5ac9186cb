package fetch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/registry"
)

// shortVersion matches one that lacks its patch number, or more.
var shortVersion = regexp.MustCompile(`^v?\d+(\.\d+)?([-+][\w-]+)?$`)

// newest returns the newest of the versions of something that a range allows.
func newest(name, allowed string, versions []string) (string, error) {
	var parsed semver.Collection
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			parsed = append(parsed, version)
		}
	}
	slices.SortFunc(parsed, func(a, b *semver.Version) int { return b.Compare(a) })
	sorted := make([]string, len(parsed))
	for i, version := range parsed {
		sorted[i] = version.Original()
	}
	picked, err := registry.GetTagMatchingVersionOrConstraint(sorted, allowed)
	if err != nil && len(sorted) > 0 {
		return "", fmt.Errorf("no version of %s is %s; the newest is %s", name, allowed, sorted[0])
	} else if err != nil {
		return "", fmt.Errorf("the repository has no chart %s", name)
	}
	return picked, nil
}

// newestTag is newest among those of a registry's tags that a regular expression matches.
func newestTag(name, allowed, filter string, tags []string) (string, error) {
	pattern, err := regexp.Compile(filter)
	if err != nil {
		return "", err
	}
	return newest(name, allowed, slices.DeleteFunc(tags, func(tag string) bool {
		return !pattern.MatchString(strings.ReplaceAll(tag, "+", "_")) // Helm's client has turned it round
	}))
}
