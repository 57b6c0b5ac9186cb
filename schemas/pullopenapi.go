package schemas

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
)

const (
	documentsInFlight = 4
	shortestHash      = 64
)

func (p *puller) openAPI(ctx context.Context) error {
	var index struct {
		Paths map[string]struct {
			ServerRelativeURL string `json:"serverRelativeURL"`
		} `json:"paths"`
	}
	// Before 1.24 there is no index, or one of another shape, and v2 is all there is.
	if getJSON(ctx, p.request("/openapi/v3"), &index) != nil {
		index.Paths = nil
	}
	var group errgroup.Group
	group.SetLimit(documentsInFlight)
	for _, apiVersion := range p.undescribed() {
		if address := index.Paths[documentPath(apiVersion)].ServerRelativeURL; address != "" {
			group.Go(func() error { return p.describe(ctx, address) })
		}
	}
	// An aggregated API may publish v2 alone, so v2 gets a turn at whatever is left.
	err := group.Wait()
	if len(p.undescribed()) > 0 {
		err = cmp.Or(p.describe(ctx, "/openapi/v2"), err)
	}
	if err == nil {
		return nil
	}
	if len(p.snapshot.Definitions) == 0 || ctx.Err() != nil {
		return fmt.Errorf("read its OpenAPI: %w", err)
	}
	for _, apiVersion := range p.undescribed() {
		p.snapshot.Unread[apiVersion] = fmt.Errorf("the cluster's OpenAPI for %s could not be read: %w", apiVersion, err)
	}
	return nil
}

func documentPath(apiVersion string) string {
	if groupOf(apiVersion) == "" {
		return "api/" + apiVersion
	}
	return "apis/" + apiVersion
}

// undescribed lists the group versions with a kind that can be written and has no schema yet.
func (p *puller) undescribed() []string {
	custom := kindMap{}
	for _, crd := range p.snapshot.CRDs {
		custom.addCRD(crd)
	}
	pending := map[string]bool{}
	for _, api := range p.snapshot.APIs {
		if api.Definition == "" && slices.Contains(api.Verbs, "create") && custom[kindKey{api.APIVersion, api.Kind}] == nil {
			pending[api.APIVersion] = true
		}
	}
	return slices.Sorted(maps.Keys(pending))
}

// describe gives schemas from one document to the APIs that have none.
func (p *puller) describe(ctx context.Context, address string) error {
	var described *Snapshot
	err := retry.OnError(retry.DefaultBackoff, isCut, func() (err error) {
		described, err = p.document(ctx, address)
		return err
	})
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.absorb(described)
	return nil
}

// document is cached by the hash that its own answer gives. The one in the address may be out of date, or
// another server's in mid-upgrade. Sending it would then bring a redirect that leaves out any proxy's prefix.
func (p *puller) document(ctx context.Context, address string) (*Snapshot, error) {
	path, hash, _ := strings.Cut(address, "?hash=")
	promised := entryName(path, hash)
	if cached := p.cache.find(promised); cached != nil {
		return cached, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.request(path).URL().String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	answer, err := p.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Body.Close() }()
	if answer.StatusCode != http.StatusOK {
		return nil, apierrors.NewGenericServerResponse(answer.StatusCode, http.MethodGet, schema.GroupResource{}, "", path+" is refused", 0, false)
	}
	given := entryName(path, strings.Trim(strings.TrimPrefix(answer.Header.Get("ETag"), "W/"), `"`))
	if given != promised {
		if cached := p.cache.find(given); cached != nil {
			return cached, nil
		}
	}
	text, err := io.ReadAll(answer.Body)
	if err != nil {
		return nil, err
	}
	return p.cache.keep(given, text)
}

// entryName is empty for what is too short to be a hash: a proxy's counter or date says nothing across clusters.
func entryName(path, hash string) string {
	if len(hash) < shortestHash {
		return ""
	}
	return digest([]byte(path + " " + hash))
}

func (s *Snapshot) absorb(described *Snapshot) {
	// An aggregated server has its own copies of shared types, perhaps of another release. The cluster's own win.
	isOwn := slices.ContainsFunc(described.APIs, func(api API) bool { return IsBuiltInGroup(api.Group()) })
	for name, definition := range described.Definitions {
		if isOwn || s.Definitions[name] == nil {
			s.Definitions[name] = definition
		}
	}
	known := map[kindKey]API{}
	for _, api := range described.APIs {
		known[kindKey{api.APIVersion, api.Kind}] = api
	}
	for i, api := range s.APIs {
		if told := known[kindKey{api.APIVersion, api.Kind}]; api.Definition == "" {
			s.APIs[i].Definition, s.APIs[i].Abridged = told.Definition, told.Abridged
		}
	}
	// A CRD that was read comes later, and so wins over one that was rebuilt from its schema.
	s.CRDs = slices.Concat(described.CRDs, s.CRDs)
}
