package schemas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"
)

// PublishedURL is where Kubernetes publishes each release's OpenAPI.
const PublishedURL = "https://raw.githubusercontent.com/kubernetes/kubernetes/" +
	"release-{release}/api/openapi-spec/swagger.json"

const (
	downloadTimeout = time.Minute
	maxDownload     = 128 << 20
	// betasOffSince is the release from which new beta APIs are off by default.
	betasOffSince Release = 24
)

// download returns a release that is outside the catalog.
func (s *Store) download(ctx context.Context, release Release) (*Set, error) {
	if release < OldestPublished {
		return nil, fmt.Errorf("the oldest Kubernetes that can be checked is %s, not %s", OldestPublished, release)
	}
	address := strings.ReplaceAll(s.PublishedURL, "{release}", release.String())
	snapshot, err := s.published(ctx, "kubernetes-"+release.String(), address)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no Kubernetes %s at %s; %s to %s are built in", release, shown(address), Oldest,
			Newest)
	} else if err != nil {
		return nil, fmt.Errorf("the schemas of Kubernetes %s are not built in, as %s to %s are, and could not be "+
			"downloaded: %w\n"+
			"If this machine is offline, save %s elsewhere and pass it with --schema-location", release, Oldest, Newest, err,
			shown(address))
	}
	snapshot.APIs = slices.DeleteFunc(snapshot.APIs, isRemovedButPublished)
	// The published document lists every API, whether or not it is on by default.
	for i, api := range snapshot.APIs {
		snapshot.APIs[i].OffByDefault = strings.Contains(api.Version(), "alpha") ||
			strings.Contains(api.Version(), "beta") && release >= betasOffSince
	}
	return newSet(release, snapshot.kinds(), karmadaKinds{}), nil
}

// isRemovedButPublished picks the APIs that 1.16 stopped serving, and that its OpenAPI and 1.17's still list.
func isRemovedButPublished(api API) bool {
	return api.APIVersion == "apps/v1beta1" || api.APIVersion == "apps/v1beta2" ||
		api.APIVersion == "extensions/v1beta1" && api.Kind != "Ingress"
}

func (s *Store) published(ctx context.Context, entry, address string) (*Snapshot, error) {
	if cached := s.Cache.find(entry); cached != nil {
		return cached, nil
	}
	text, err := fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	return s.Cache.keep(entry, text)
}

// shown returns a path or URL as a message may give it.
func shown(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	// A template's query may have spaces, which would end it in a text.
	return strings.ReplaceAll(WithoutCredentials(strings.ReplaceAll(address, " ", "\x00")), "\x00", " ")
}

// fetch returns what is at a URL. The error wraps [fs.ErrNotExist] if nothing is.
func fetch(ctx context.Context, address string) ([]byte, error) {
	if err := CheckPassword(address); err != nil {
		return nil, fmt.Errorf("%s: %w", shown(address), err)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	var response *http.Response
	if err == nil {
		response, err = http.DefaultClient.Do(request)
	}
	if err != nil {
		// a url.Error quotes the whole address
		return nil, fmt.Errorf("%s: %w", shown(address), cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDownload))
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", shown(address), fs.ErrNotExist)
	}
	return nil, fmt.Errorf("%s: %s", shown(address), response.Status)
}
