package fetch

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/registry"
)

func fromRegistry(ctx context.Context, chart ChartRef) (packed, error) {
	reference := strings.TrimPrefix(chart.address(), "oci://")
	_, notOne := semver.NewVersion(chart.Version) // Helm takes 1.2 for a tag here, and for a range in an index
	switch {
	case strings.Contains(chart.Name, "@sha256:"):
		return pullReference(ctx, reference, nil)
	case strings.HasPrefix(chart.Version, "sha256:"):
		return pullReference(ctx, reference+"@"+chart.Version, nil)
	case chart.IsTag || isPinned(chart.Version) || notOne == nil && !chart.isShortRange():
		return pullReference(ctx, reference+":"+chart.Version, nil)
	}
	return pullReference(ctx, reference, func(tags []string) (string, error) {
		return newestTag(chart.Name, chart.Version, chart.TagFilter, tags)
	})
}

// pullReference pulls a chart with the user's logins of Helm and Docker. pick, if set, chooses among its tags.
// As Docker does, it takes plain HTTP only from a registry on this machine.
func pullReference(ctx context.Context, reference string, pick func(tags []string) (string, error)) (packed, error) {
	httpClient, err := newClient(ctx, account{})
	if err != nil {
		return packed{}, err
	}
	options := []registry.ClientOption{
		registry.ClientOptHTTPClient(httpClient), registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")),
	}
	got, err := pull(reference, pick, options)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(reference) {
		return pull(reference, pick, append(options, registry.ClientOptPlainHTTP()))
	}
	return got, err
}

func pull(reference string, pick func(tags []string) (string, error), options []registry.ClientOption) (packed, error) {
	client, err := registry.NewClient(options...)
	if err != nil {
		return packed{}, err
	}
	if pick != nil {
		tags, err := client.Tags(reference)
		if err != nil {
			return packed{}, err
		}
		tag, err := pick(tags)
		if err != nil {
			return packed{}, err
		}
		reference += ":" + tag
	}
	pulled, err := retried(func() (*registry.PullResult, error) { return client.Pull(reference) })
	if err != nil {
		return packed{}, err
	}
	return packed{pulled.Chart.Data, strings.TrimPrefix(pulled.Manifest.Digest, "sha256:")}, nil
}

func isLoopback(reference string) bool {
	address, err := url.Parse("//" + reference)
	return err == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
}
