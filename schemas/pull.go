package schemas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const (
	documentsInFlight = 4
	shortestHash      = 64
	crdsPerPage       = "100"
)

// Pull reads the kinds that a cluster serves and their schemas, with GET requests only. A group
// version that does not answer is listed in Unread; the error is for a cluster that tells nothing.
func Pull(ctx context.Context, config *rest.Config, cache Cache) (*Snapshot, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the requests in flight are bounded instead
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	p := &puller{client: client, http: httpClient, cache: cache}
	p.snapshot = Snapshot{Definitions: map[string]json.RawMessage{}, Unread: map[string]error{}}
	for _, step := range []func(context.Context) error{p.release, p.discover, p.crds, p.openAPI} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &p.snapshot, nil
}

// LiveSet returns the kinds of a snapshot that was just pulled, and so is known to be whole.
func (s *Snapshot) LiveSet() *Set {
	set := s.Set()
	set.Live = true
	return set
}

type puller struct {
	client *discovery.DiscoveryClient
	http   *http.Client
	cache  Cache

	mu       sync.Mutex
	snapshot Snapshot
}

func (p *puller) get(ctx context.Context, address string) ([]byte, error) {
	request := p.client.RESTClient().Get().SetHeader("Accept", "application/json")
	address, query, _ := strings.Cut(address, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	for name := range values {
		request.Param(name, values.Get(name))
	}
	answer := request.AbsPath(address).Do(ctx)
	text, _ := answer.Raw()
	return text, answer.Error()
}

func (p *puller) getJSON(ctx context.Context, address string, into any) error {
	text, err := p.get(ctx, address)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(text, into)
}

func (p *puller) release(ctx context.Context) (err error) {
	var info version.Info
	if err := p.getJSON(ctx, "/version", &info); err != nil {
		return fmt.Errorf("ask for its version: %w", err)
	}
	p.snapshot.Release, err = releaseOf(&info)
	return err
}

func (p *puller) discover(ctx context.Context) error {
	_, lists, err := p.client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for groupVersion, cause := range partial.Groups {
			p.snapshot.Unread[groupVersion.String()] = fmt.Errorf("the cluster's %s API does not answer: %w", groupVersion, cause)
		}
	} else if err != nil {
		return fmt.Errorf("discover its APIs: %w", err)
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				p.snapshot.APIs = append(p.snapshot.APIs, API{
					APIVersion: list.GroupVersion, Kind: resource.Kind, Resource: resource.Name,
					Namespaced: resource.Namespaced, Verbs: slices.Sorted(slices.Values(resource.Verbs)),
				})
			}
		}
	}
	return nil
}

// crds reads the CRDs if it can. Where it cannot, the OpenAPI documents stand in for them.
func (p *puller) crds(ctx context.Context) error {
	var all []map[string]any
	for query := (url.Values{"limit": {crdsPerPage}}); ; {
		var page struct {
			Metadata struct {
				Continue string `json:"continue"`
			} `json:"metadata"`
			Items []map[string]any `json:"items"`
		}
		if p.getJSON(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?"+query.Encode(), &page) != nil {
			return ctx.Err()
		}
		for _, crd := range page.Items {
			all = append(all, trimCRD(crd))
		}
		if page.Metadata.Continue == "" {
			p.snapshot.CRDs = all
			return nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
}

func (p *puller) openAPI(ctx context.Context) error {
	var index struct {
		Paths map[string]struct {
			ServerRelativeURL string `json:"serverRelativeURL"`
		} `json:"paths"`
	}
	// Before 1.24 there is no index, or one of another shape, and v2 is all there is.
	if p.getJSON(ctx, "/openapi/v3", &index) != nil {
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
		err = errors.Join(err, p.describe(ctx, "/openapi/v2"))
	}
	if err != nil && (len(p.snapshot.Definitions) == 0 || ctx.Err() != nil) {
		return fmt.Errorf("read its OpenAPI: %w", err)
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
	described, err := p.document(ctx, address)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.absorb(described)
	return nil
}

// document caches by the server's hash: the one in the address, or else the ETag of the answer.
func (p *puller) document(ctx context.Context, address string) (*Snapshot, error) {
	if strings.Contains(address, "hash=") {
		return p.cache.load(digest([]byte(address)), func() (*Snapshot, error) {
			text, err := p.get(ctx, address)
			if err != nil {
				return nil, err
			}
			return readOpenAPI(text)
		})
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.client.RESTClient().Get().AbsPath(address).URL().String(), http.NoBody)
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
		return nil, apierrors.NewGenericServerResponse(answer.StatusCode, http.MethodGet, schema.GroupResource{}, "", address+" is refused", 0, false)
	}
	cache, hash := p.cache, answer.Header.Get("ETag")
	if len(hash) < shortestHash {
		cache = Cache{} // a proxy's counter or date says nothing across clusters
	}
	return cache.load(digest([]byte(address+hash)), func() (*Snapshot, error) {
		text, err := io.ReadAll(answer.Body)
		if err != nil {
			return nil, err
		}
		return readOpenAPI(text)
	})
}

func (s *Snapshot) absorb(described *Snapshot) {
	// An aggregated server has its own copies of shared types, perhaps of another release. The cluster's own win.
	isOwn := slices.ContainsFunc(described.APIs, func(api API) bool { return IsBuiltInGroup(api.Group()) })
	for name, definition := range described.Definitions {
		if isOwn || s.Definitions[name] == nil {
			s.Definitions[name] = definition
		}
	}
	names := map[kindKey]string{}
	for _, api := range described.APIs {
		names[kindKey{api.APIVersion, api.Kind}] = api.Definition
	}
	for i, api := range s.APIs {
		s.APIs[i].Definition = cmp.Or(api.Definition, names[kindKey{api.APIVersion, api.Kind}])
	}
	// A CRD that was read comes later, and so wins over one that was rebuilt from its schema.
	s.CRDs = slices.Concat(described.CRDs, s.CRDs)
}
