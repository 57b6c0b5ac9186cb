package schemas

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/util"

	"github.com/fleetvet/fleetvet/validator/object"
)

const kindsExtension = "x-kubernetes-group-version-kind"

var celMarker = []byte(`"x-kubernetes-validations"`)

// openAPIDocument holds what we read of an OpenAPI document, v2 or v3.
type openAPIDocument struct {
	Info struct {
		Version string `json:"version"`
	} `json:"info"`
	Paths map[string]struct {
		Get, Post *struct {
			Kind schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
	} `json:"paths"`
	Definitions map[string]json.RawMessage `json:"definitions"`
	Components  struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
	} `json:"components"`
}

// readOpenAPI converts an OpenAPI document. Its release is zero unless the document tells it.
func readOpenAPI(text []byte) (*Snapshot, error) {
	var doc openAPIDocument
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, fmt.Errorf("not an OpenAPI document: %w", err)
	}
	published := doc.Definitions
	if published == nil {
		published = doc.Components.Schemas
	}
	if published == nil && doc.Paths == nil {
		return nil, errors.New("not an OpenAPI document: it has no paths and no definitions")
	}
	snapshot := &Snapshot{Definitions: map[string]json.RawMessage{}}
	snapshot.Release, _ = ParseRelease(doc.Info.Version) // "unversioned" in the published files
	routes := doc.routes()
	for _, name := range slices.Sorted(maps.Keys(published)) {
		var node map[string]any
		err := json.Unmarshal(published[name], &node)
		if err == nil {
			snapshot.Definitions[name], err = json.Marshal(convertDefinition(name, node, publishedDialect))
		}
		if err != nil {
			return nil, fmt.Errorf("definition %s: %w", name, err)
		}
		for _, api := range apisIn(node) {
			route, routed := routes[api.GroupVersionKind()]
			if !routed && len(routes) > 0 {
				continue // a list, an options type or a subresource
			}
			api.Resource, api.Namespaced, api.Definition = route.resource, route.namespaced, name
			api.Abridged = doc.Definitions != nil && api.isFromCRD()
			snapshot.APIs = append(snapshot.APIs, api)
			// With no properties, the CRD has no schema, and anything goes.
			if doc.Definitions == nil && routed && api.isFromCRD() && node["properties"] != nil {
				var exact map[string]any // the server's code reads a bound only as an int64
				if err := utiljson.Unmarshal(published[name], &exact); err != nil {
					return nil, fmt.Errorf("definition %s: %w", name, err)
				}
				snapshot.CRDs = append(snapshot.CRDs, crdOf(api, exact, route.hasStatus))
			}
		}
	}
	return snapshot, nil
}

// isFromCRD tells a CRD's definition, which is named for its group, from an aggregated API's, which is named for its Go
// package.
func (a API) isFromCRD() bool {
	return a.Definition == util.ToRESTFriendlyName(a.APIVersion+"."+a.Kind)
}

func apisIn(definition map[string]any) (apis []API) {
	for _, kind := range object.Field[[]any](definition, kindsExtension) {
		of := func(key string) string { return object.Field[string](kind, key) }
		version := schema.GroupVersion{Group: of("group"), Version: of("version")}
		apis = append(apis, API{APIVersion: version.String(), Kind: of("kind")})
	}
	return apis
}

type route struct {
	resource              string
	namespaced, hasStatus bool
}

// routes finds each kind's collection among the paths.
func (doc openAPIDocument) routes() map[schema.GroupVersionKind]route {
	routes := map[schema.GroupVersionKind]route{}
	for address, item := range doc.Paths {
		operation := cmp.Or(item.Post, item.Get)
		if operation == nil || operation.Kind.Kind == "" || strings.Contains(address, "{name}") ||
			strings.Contains(address, "/watch/") {
			continue
		}
		key := operation.Kind
		_, hasStatus := doc.Paths[address+"/{name}/status"]
		if !routes[key].namespaced {
			routes[key] = route{path.Base(address), strings.Contains(address, "{namespace}"), hasStatus}
		}
	}
	return routes
}
