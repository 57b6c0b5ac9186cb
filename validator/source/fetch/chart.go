package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/registry"
)

// A ChartRef is a chart as a dependency names it. Version may be a range, or empty for the newest.
type ChartRef struct {
	Repository, Name, Version string
	// IsTag says that Version is a registry's tag as it stands, which need not be a version.
	IsTag bool
	// IsRange says that a Version such as 1.2 is a range in a registry too, where Helm takes it for a tag.
	IsRange bool
	// TagFilter is a regular expression for the tags of a registry that a range looks at.
	TagFilter string
}

// A packed chart has the digest of its manifest, if it is from a registry.
type packed struct {
	archive []byte
	digest  string
}

// DigestOf returns the digest that a chart has in its registry, or zeros if it did not come from one.
func DigestOf(path string) string {
	if name := strings.TrimSuffix(filepath.Base(path), ".tgz"); len(name) == 2*sha256.Size && isPinned(name) {
		return name
	}
	return strings.Repeat("0", 2*sha256.Size)
}

func (c ChartRef) address() string { return strings.TrimSuffix(c.Repository, "/") + "/" + c.Name }

func (c ChartRef) isShortRange() bool {
	return c.IsRange && registry.IsOCI(c.Repository) && shortVersion.MatchString(c.Version)
}

// Chart returns the path of a chart's archive or folder.
func (f *Fetcher) Chart(ctx context.Context, chart ChartRef) (string, error) {
	if local, below, found := f.standInFor(chart.address(), chart.Version); found {
		return f.found.Try("local "+chart.address()+" "+chart.Version, func() (string, error) {
			return chart.within(local, below)
		})
	}
	into := func(ctx context.Context, folder string) (digest, path string, err error) {
		pull := f.fromRepository
		if registry.IsOCI(chart.Repository) {
			pull = fromRegistry
		}
		got, err := pull(ctx, chart)
		if err != nil {
			return "", "", err
		}
		return keepFile(folder, cmp.Or(got.digest, "chart")+".tgz", got.archive)
	}
	if strings.HasPrefix(chart.Repository, "@") || strings.HasPrefix(chart.Repository, "alias:") {
		named, err := f.accountFor(chart.Repository)
		if err != nil {
			return "", err
		}
		return f.Chart(ctx, ChartRef{Repository: named.URL, Name: chart.Name, Version: chart.Version})
	}
	key := "chart " + chart.address() + " " + chart.Version
	if chart.isShortRange() {
		key += ".x"
	}
	return f.get(ctx, download{
		key: withOptions(key, chart.TagFilter), isPinned: isPinned(chart.Version),
		into: into, address: chart.address(), version: chart.Version,
	})
}

// within finds the chart, in a version that it allows, in what stands in for it or for its repository.
func (c ChartRef) within(local standIn, below string) (string, error) {
	archives, _ := filepath.Glob(filepath.Join(local.path, below+"-*.tgz"))
	byVersion := map[string]string{}
	for _, path := range archives {
		version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), c.Name+"-"), ".tgz")
		if _, err := semver.NewVersion(version); err == nil {
			byVersion[version] = path
		}
	}
	if version, err := newest(c.Name, c.Version, slices.Collect(maps.Keys(byVersion))); err == nil {
		return byVersion[version], nil
	}
	for _, place := range []string{below, filepath.Join("charts", below), "."} {
		path := filepath.Join(local.path, place)
		held, isChart := metadataAt(path)
		if !isChart || place != below && place == "." && held.Name != c.Name {
			continue
		}
		if local.version != "" || c.allows(held.Version) {
			return path, nil
		}
		byVersion[held.Version] = path
	}
	if len(byVersion) > 0 {
		return "", local.otherVersion(strings.Join(slices.Sorted(maps.Keys(byVersion)), ", "), c.Version)
	}
	return "", fmt.Errorf("%s, which --source gives for it, holds no such chart", local.given)
}

// allows is true where that cannot be told: for a digest or a tag such as latest, and for a chart that is broken.
func (c ChartRef) allows(version string) bool {
	wanted, wantedErr := semver.NewConstraint(strings.ReplaceAll(c.Version, "_", "+"))
	held, heldErr := semver.NewVersion(version)
	return wantedErr != nil || heldErr != nil || wanted.Check(held)
}

// metadataAt reads a chart's folder or archive. Why one is broken is for Helm to say.
func metadataAt(path string) (metadata struct{ Name, Version string }, isChart bool) {
	text, err := os.ReadFile(filepath.Join(path, "Chart.yaml"))
	if packed, packedErr := os.ReadFile(path); packedErr == nil {
		files, _ := archive.LoadArchiveFiles(bytes.NewReader(packed))
		for _, file := range files {
			if file.Name == "Chart.yaml" {
				text = file.Data
			}
		}
		err = nil
	}
	_ = yaml.Unmarshal(text, &metadata)
	return metadata, err == nil
}
