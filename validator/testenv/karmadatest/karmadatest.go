// Package karmadatest makes a plain API server store Karmada's objects, with no controller to act on them.
package karmadatest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// clusterCRD stands in for the aggregated API, and lets a test write a member's status.
//
//go:embed cluster-crd.yaml
var clusterCRD string

var fleetKind = regexp.MustCompile(`(Override|Propagation)Policy|ResourceBinding`)

// Install applies the CRDs of Clusters, policies and bindings, and waits until they are served.
func Install(t testing.TB, server *testenv.Client) {
	t.Helper()
	manifests, collections := clusterCRD, []string{"cluster.karmada.io/v1alpha1/clusters"}
	for kind := range schemas.Catalog(schemas.Newest).Kinds() {
		if kind.Custom == nil || !fleetKind.MatchString(kind.Kind) {
			continue
		}
		text, err := json.Marshal(kind.Custom.CRD)
		if err != nil {
			t.Fatal(err)
		}
		manifests += fmt.Sprintf("\n---\n%s", text)
		collections = append(collections, kind.APIVersion+"/"+kind.Resource)
	}
	server.Apply(t, manifests)
	for _, collection := range collections {
		testenv.Eventually(t, func() error {
			_, err := server.Get(t.Context(), "/apis/"+collection)
			return err
		})
	}
}

var proxyPath = regexp.MustCompile(`^/apis/cluster\.karmada\.io/v1alpha1/clusters/([^/]+)/proxy(/.*)$`)

// Proxy stands in for the cluster proxy: member answers each request for a member, with the proxy's part of the path
// removed.
func Proxy(
	member func(name string, w http.ResponseWriter, r *http.Request, controlPlane http.Handler),
) testenv.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		parts := proxyPath.FindStringSubmatch(r.URL.Path)
		if parts == nil {
			next.ServeHTTP(w, r)
			return
		}
		r.URL.Path = parts[2]
		member(parts[1], w, r, next)
	}
}
