package schemas

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	documentsInFlight = 4
	shortestHash      = 64
)

// A Getter sends a GET to an API server, and passes a 200 answer to read. It may do so again if the answer is cut.
type Getter func(ctx context.Context, path string, read func(*http.Response) error) error

// JSON decodes the answer at path.
func (get Getter) JSON(ctx context.Context, path string, into any) error {
	return get(ctx, path, func(answer *http.Response) error { return json.NewDecoder(answer.Body).Decode(into) })
}

// AddCRD keeps the part of a stored CRD that validation needs.
func (s *Snapshot) AddCRD(crd map[string]any) { s.CRDs = append(s.CRDs, trimCRD(crd)) }

// DropCRDs lists the kinds that CRDs define as unread.
func (s *Snapshot) DropCRDs(cause error) {
	s.CRDs = nil
	s.APIs = slices.DeleteFunc(s.APIs, func(api API) bool {
		if api.isFromCRD() {
			s.Unread[api.APIVersion] = cause
		}
		return api.isFromCRD()
	})
}

// ReadOpenAPI gives a schema to each of the snapshot's APIs that no CRD defines. A group version
// that cannot be read is listed in Unread; the error is for a server that tells nothing.
func (s *Snapshot) ReadOpenAPI(ctx context.Context, get Getter, cache Cache) error {
	var mu sync.Mutex
	describe := func(address string) error {
		described, err := readDocument(ctx, get, cache, address)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			s.absorb(described)
		}
		return err
	}
	var index struct {
		Paths map[string]struct {
			ServerRelativeURL string `json:"serverRelativeURL"`
		} `json:"paths"`
	}
	// Before 1.24 there is no index, or one of another shape, and v2 is all there is.
	if get.JSON(ctx, "/openapi/v3", &index) != nil {
		index.Paths = nil
	}
	var group errgroup.Group
	group.SetLimit(documentsInFlight)
	for _, apiVersion := range s.undescribed() {
		if address := index.Paths[documentPath(apiVersion)].ServerRelativeURL; address != "" {
			group.Go(func() error { return describe(address) })
		}
	}
	// An aggregated API may publish v2 alone, so v2 gets a turn at whatever is left.
	err := group.Wait()
	if len(s.undescribed()) > 0 {
		err = cmp.Or(describe("/openapi/v2"), err)
	}
	if err == nil {
		return nil
	}
	if len(s.Definitions) == 0 || ctx.Err() != nil {
		return fmt.Errorf("read its OpenAPI: %w", err)
	}
	for _, apiVersion := range s.undescribed() {
		s.Unread[apiVersion] = fmt.Errorf("the cluster's OpenAPI for %s could not be read: %w", apiVersion, err)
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
func (s *Snapshot) undescribed() []string {
	custom, pending := customKinds(s.CRDs), map[string]bool{}
	for _, api := range s.APIs {
		if api.Definition == "" && slices.Contains(api.Verbs, "create") && custom[api.GroupVersionKind()] == nil {
			pending[api.APIVersion] = true
		}
	}
	return slices.Sorted(maps.Keys(pending))
}

// readDocument caches by the hash that its own answer gives. The one in the address may be out of date, or
// another server's in mid-upgrade. Sending it would then bring a redirect that leaves out any proxy's prefix.
func readDocument(ctx context.Context, get Getter, cache Cache, address string) (described *Snapshot, err error) {
	path, hash, _ := strings.Cut(address, "?hash=")
	promised := entryName(path, hash)
	if described = cache.find(promised); described != nil {
		return described, nil
	}
	err = get(ctx, path, func(answer *http.Response) error {
		given := entryName(path, strings.Trim(strings.TrimPrefix(answer.Header.Get("ETag"), "W/"), `"`))
		if given != promised {
			if described = cache.find(given); described != nil {
				return nil
			}
		}
		text, err := io.ReadAll(answer.Body)
		if err == nil {
			described, err = cache.keep(given, text)
		}
		return err
	})
	return described, err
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
	known := map[schema.GroupVersionKind]API{}
	for _, api := range described.APIs {
		known[api.GroupVersionKind()] = api
	}
	for i, api := range s.APIs {
		if told := known[api.GroupVersionKind()]; api.Definition == "" {
			s.APIs[i].Definition, s.APIs[i].Abridged = told.Definition, told.Abridged
		}
	}
	// A CRD that was read comes later, and so wins over one that was rebuilt from its schema.
	s.CRDs = slices.Concat(described.CRDs, s.CRDs)
}
