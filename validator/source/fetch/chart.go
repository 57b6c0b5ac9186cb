package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/registry"
)

// A ChartRef is a chart as a dependency names it. Version may be a range, or empty for the newest.
type ChartRef struct {
	Repository, Name, Version string
	// IsTag says that Version is a registry's tag as it stands, which need not be a version.
	IsTag bool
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

// Chart returns the path of a chart's archive or folder.
func (f *Fetcher) Chart(ctx context.Context, chart ChartRef) (string, error) {
	if path, below, found := f.standInFor(chart.address()); found {
		return chart.within(path, below)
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
	return f.get(ctx, download{
		key: "chart " + chart.address() + " " + chart.Version, isPinned: isPinned(chart.Version), into: into,
		shown: strings.TrimSpace(Shown(chart.address()) + " " + chart.Version),
	})
}

// within finds the chart in what stands in for it or for its repository.
func (c ChartRef) within(path, below string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	archives, _ := filepath.Glob(filepath.Join(path, below+"-*.tgz"))
	var versions []string
	for _, archive := range archives {
		versions = append(versions, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(archive), c.Name+"-"), ".tgz"))
	}
	if version, err := c.pick(versions); err == nil {
		return filepath.Join(path, below+"-"+version+".tgz"), nil
	}
	for _, folder := range []string{filepath.Join(path, below), filepath.Join(path, "charts", below), path} {
		var metadata struct{ Name string }
		text, err := os.ReadFile(filepath.Join(folder, "Chart.yaml"))
		if err == nil && (folder != path || below == "." || yaml.Unmarshal(text, &metadata) == nil &&
			metadata.Name == c.Name) {
			return folder, nil
		}
	}
	return "", fmt.Errorf("%s, which --source gives for it, holds no such chart", path)
}

// pick returns the newest of the versions that the chart allows.
func (c ChartRef) pick(versions []string) (string, error) {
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
	picked, err := registry.GetTagMatchingVersionOrConstraint(sorted, c.Version)
	if err != nil && len(sorted) > 0 {
		return "", fmt.Errorf("no version of %s is %s; the newest is %s", c.Name, c.Version, sorted[0])
	} else if err != nil {
		return "", fmt.Errorf("the repository has no chart %s", c.Name)
	}
	return picked, nil
}

// An index is what is needed of a chart repository's index.yaml.
type index struct {
	Entries map[string][]indexEntry
}

type indexEntry struct {
	Version, Digest string
	URLs            []string
}

func (f *Fetcher) fromRepository(ctx context.Context, chart ChartRef) (packed, error) {
	as, err := f.accountFor(chart.Repository)
	if err != nil {
		return packed{}, err
	}
	base, err := url.Parse(as.URL)
	if err != nil {
		return packed{}, err
	}
	address := base.JoinPath("index.yaml")
	listed, err := f.indexes.Try(address.String(), func() (*index, error) { return readIndex(ctx, as, address) })
	if err != nil {
		return packed{}, err
	}
	entries, versions := map[string]indexEntry{}, []string{}
	for _, entry := range slices.Backward(listed.Entries[chart.Name]) {
		if len(entry.URLs) > 0 {
			entries[entry.Version], versions = entry, append(versions, entry.Version)
		}
	}
	version, err := chart.pick(versions)
	if err != nil {
		return packed{}, err
	}
	return entries[version].read(ctx, as, address)
}

func readIndex(ctx context.Context, as account, address *url.URL) (*index, error) {
	text, err := read(ctx, as, address.String())
	if err != nil {
		return nil, err
	}
	listed := &index{}
	if yaml.Unmarshal(text, listed) != nil || listed.Entries == nil {
		return nil, fmt.Errorf("%s is not the index of a chart repository", address)
	}
	return listed, nil
}

// read returns the archive, if it is the one that the index at an address has the digest of.
func (e indexEntry) read(ctx context.Context, as account, index *url.URL) (packed, error) {
	address, err := index.Parse(e.URLs[0])
	if err != nil {
		return packed{}, err
	}
	if registry.IsOCI(e.URLs[0]) { // whose digests are those of manifests
		return pullReference(ctx, strings.TrimPrefix(e.URLs[0], "oci://"), nil)
	}
	archive, err := read(ctx, as, address.String())
	if wanted := strings.TrimPrefix(e.Digest, "sha256:"); err == nil && wanted != "" && wanted != digestOf(archive) {
		return packed{}, fmt.Errorf("%s does not have the digest that its index gives", address)
	}
	return packed{archive: archive}, err
}
