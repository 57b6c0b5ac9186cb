//go:build bench

package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// BenchmarkScan keeps a server for each size, so that the two can be scanned in turn.
func BenchmarkScan(b *testing.B) {
	small, large := testenv.Start(b, testenv.Options{}), testenv.Start(b, testenv.Options{})
	kubectl, objects := testenv.Kubectl(b), workload(b, 100_000)
	for _, obj := range objects {
		// Allocating addresses and ports would take most of the time that loading does.
		if spec := object.Field[object.Document](obj, "spec"); obj["kind"] == "Service" && spec["type"] != "ExternalName" {
			obj["spec"] = object.Document{"clusterIP": "None", "selector": spec["selector"],
				"ports": []any{object.Document{"name": "http", "port": int64(80)}}}
		}
	}
	collections := load(b, small, objects[:10_000])
	ours, pull := fleetvet("scan", "--kubeconfig", small.Kubeconfig),
		fleetvet("schemas", "pull", "--kubeconfig", small.Kubeconfig)
	theirs := process{args: []string{
		kubectl, "get", "--kubeconfig", small.Kubeconfig, "--cache-dir", b.TempDir(), "-A", "-o", "json",
		strings.Join(slices.Collect(maps.Keys(collections)), ","),
	}}
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	sideBySide(b, 1, ours, theirs) // it fills the caches of both, and the server's of its OpenAPI
	m := sideBySide(b, 5, ours, uncached(ours), theirs, pull, uncached(pull))
	printRow("scan of 10,000 objects", m[0], "kubectl get", m[2])
	printRow("the same, with no schemas cached", m[1], "kubectl get", m[2])
	printCost("scan of 10,000 objects", m[0], "bare serial lists", bareLists(b, small, collections))
	printCost("schemas pull", m[3], "scan", m[0])
	printCost("the same, with no schemas cached", m[4], "scan", m[1])
	if program := os.Getenv("KUBEDD"); program != "" {
		m = sideBySide(b, 3, ours, kubedd(b, program, small))
		printRow("scan of 10,000 objects", m[0], "kubedd", m[1])
	}

	load(b, large, objects)
	m = sideBySide(b, 7, fleetvet("scan", "--kubeconfig", large.Kubeconfig), ours)
	printCost("scan of 100,000 objects", m[0], "a tenth of it", m[1])
	printCost("scan of 100,000 objects", m[0], "bare serial lists", bareLists(b, large, collections))
}

// kubedd gets the server's own schemas, and a proxy that refuses any download.
func kubedd(b *testing.B, program string, server *testenv.Server) process {
	text, err := server.Get(b.Context(), "/openapi/v2")
	must(b, err)
	swagger, proxy := filepath.Join(b.TempDir(), "swagger.json"), httptest.NewServer(http.NotFoundHandler())
	b.Cleanup(proxy.Close)
	must(b, os.WriteFile(swagger, text, 0o600))
	return process{exit: -1, args: []string{
		"env", "HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "KUBECONFIG=" + server.Kubeconfig, program,
		"--target-kubernetes-version", schemas.Newest.String(), "--target-schema-location", swagger,
	}}
}

// uncached runs a process as a user who has no cache folder.
func uncached(p process) process {
	p.args = append([]string{"env", "-u", "XDG_CACHE_HOME", "-u", "HOME"}, p.args...)
	return p
}

// load creates the objects and their namespaces, and returns the path of each collection by its name in kubectl.
func load(b *testing.B, server *testenv.Server, objects []object.Document) map[string]string {
	collections, namespaces := map[string]string{}, map[string]bool{}
	client, err := dynamic.NewForConfig(server.Config)
	must(b, err)
	server.Apply(b, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}")
	server.Apply(b, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: business-critical}}")
	var creates errgroup.Group
	creates.SetLimit(8)
	for _, content := range objects {
		obj := &unstructured.Unstructured{Object: content}
		if namespace := obj.GetNamespace(); !namespaces[namespace] {
			namespaces[namespace] = true
			server.Apply(b, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
			for _, account := range []string{"backup", "storefront"} {
				server.Apply(b, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+account+", namespace: "+namespace+"}}")
			}
		}
		resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		root := "/apis/"
		if resource.Group == "" {
			root = "/api/"
		}
		collections[resource.GroupResource().String()] = root + obj.GetAPIVersion() + "/" + resource.Resource
		endpoint := client.Resource(resource).Namespace(obj.GetNamespace())
		creates.Go(func() error {
			_, err := endpoint.Create(b.Context(), obj, metav1.CreateOptions{})
			return err
		})
	}
	must(b, creates.Wait())
	return collections
}

var continueToken = regexp.MustCompile(`"continue":"([^"]+)"`)

// bareLists returns the median time of fetching the collections page by page, with no decoding.
func bareLists(b *testing.B, server *testenv.Server, collections map[string]string) measure {
	times := make([]time.Duration, 3)
	for i := range times {
		start := time.Now()
		for _, path := range collections {
			for token := ""; ; {
				page, err := server.Get(b.Context(), fmt.Sprintf("%s?limit=500&continue=%s", path, token))
				must(b, err)
				next := continueToken.FindSubmatch(page[:min(len(page), 1000)])
				if next == nil {
					break
				}
				token = string(next[1])
			}
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return measure{time: times[1]}
}
