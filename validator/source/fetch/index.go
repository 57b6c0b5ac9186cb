package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/registry"
)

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
	version, err := newest(chart.Name, chart.Version, versions)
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
	if err := cmp.Or(checkCredentials(e.URLs[0]), err); err != nil {
		return packed{}, err
	}
	if reference, _ := url.Parse(e.URLs[0]); !reference.IsAbs() { // as Helm does, for a token in the query
		address.RawQuery = index.RawQuery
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
