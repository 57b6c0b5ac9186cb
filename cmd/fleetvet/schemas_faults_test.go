package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// failingAt puts a fault in front of the paths with one of the prefixes.
func failingAt(t *testing.T, client *testenv.Client, fault testenv.Interceptor, prefixes ...string) *testenv.Client {
	return client.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) }) {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func refusing(code int) testenv.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, code, "") }
}

func TestPullThroughFaults(t *testing.T) {
	t.Parallel()
	const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	server := testenv.Start(t, testenv.Options{}) // other tests' CRDs would change its hashes
	namespace := inNewNamespace(t, server.Client, liveFixture(t, "things-crd")+liveFixture(t, "plain-crd"))
	awaitOpenAPI(t, server.Client, "/openapi/v3/apis/plain.example.com/v1", "Plain")
	awaitOpenAPI(t, server.Client, "/openapi/v2", "com.example.plain.v1.Plain")
	check := func(t *testing.T, client *testenv.Client, text string, flags ...string) liveRun {
		file := writeTemp(t, "object.yaml", "---\n"+strings.ReplaceAll(text, "$NS", namespace))
		return runLive(t, client.Kubeconfig, append([]string{"check", "-o", "json", file}, flags...)...)
	}

	t.Run("a list of CRDs that fails is not made up for in silence", func(t *testing.T) {
		client := failingAt(t, server.Client, refusing(http.StatusInternalServerError), crds)
		check(t, client, plainObject+"\n---\n"+oneConfigMap, "--context=test").
			expect(3, "^incomplete plain.example.com/v1 Plain: .*CRDs could not be listed")
	})

	t.Run("a cut answer and an expired token are got over", func(t *testing.T) {
		var cuts, expiries atomic.Int64
		client := failingAt(t, server.Client, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			switch query := r.URL.Query(); {
			case query.Has("continue") && expiries.CompareAndSwap(0, 1):
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(http.StatusGone)
				fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}`)
				return
			case cuts.Add(1) == 1:
				fmt.Fprint(w, "{")
				w.(http.Flusher).Flush()
				panic(http.ErrAbortHandler)
			default:
				query.Set("limit", "1")
				r.URL.RawQuery = query.Encode()
			}
			next.ServeHTTP(w, r)
		}, crds)
		runLive(t, client.Kubeconfig, "schemas", "pull", "saved.json").expectText(0, "^Saved .* with 2 CRDs")
		if expiries.Load() != 1 {
			t.Errorf("%d tokens expired, want 1", expiries.Load())
		}
	})

	t.Run("OpenAPI v2 does not tell a CRD's defaults", func(t *testing.T) {
		client := failingAt(t, server.Client, refusing(http.StatusForbidden), crds, "/openapi/v3")
		check(t, client, plainObject, "--context=test").expect(3,
			"^skipped plain.example.com/v1 Plain: its CRD's defaults and some of its rules",
			"^incomplete Plain .*/plain: paused is required, unless its CRD has a default")
	})

	t.Run("a snapshot remembers what it lacks", func(t *testing.T) {
		const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}}"
		oldDiscovery := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Set("Accept", "application/json")
			next.ServeHTTP(w, r)
		})
		for _, paths := range [][]string{{"/apis/policy/v1"}, {"/openapi/v3/apis/policy", "/openapi/v2"}} {
			client, saved := failingAt(t, oldDiscovery, refusing(http.StatusForbidden), paths...),
				filepath.Join(t.TempDir(), "saved.json")
			runLive(t, client.Kubeconfig, "schemas", "pull", saved).expectText(3, "policy/v1")
			check(t, client, budget, "--schema-location", saved).expect(3, "^incomplete policy/v1 PodDisruptionBudget: ")
		}
	})

	t.Run("a document is cached by its own hash", func(t *testing.T) {
		var isStale atomic.Bool
		var documents atomic.Int64
		client := failingAt(t, server.Client, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path != "/openapi/v3" {
				if documents.Add(1); r.URL.RawQuery != "" {
					t.Errorf("%s could be redirected", r.URL)
				}
			} else if isStale.Load() {
				index := httptest.NewRecorder()
				next.ServeHTTP(index, r)
				_, _ = w.Write(regexp.MustCompile(`apps/v1\?hash=`).ReplaceAll(index.Body.Bytes(), []byte("${0}0")))
				return
			}
			next.ServeHTTP(w, r)
		}, "/openapi")
		fetched := func(stale bool) int64 {
			isStale.Store(stale)
			runLive(t, client.Kubeconfig, "schemas", "pull", "saved.json").expectText(0, "^Saved")
			return documents.Swap(0)
		}
		fetched(true)
		if current, stale := fetched(false), fetched(true); current != 0 || stale != 1 {
			t.Errorf("%d documents fetched by a current index and %d by a stale one, want 0 and 1", current, stale)
		}
	})
}
