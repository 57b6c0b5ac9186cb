package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func refuse(w http.ResponseWriter, code int, continueToken string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","message":"injected","code":%d,`+
		`"metadata":{"continue":%q}}`, code, continueToken)
}

// sendHalf sends the real page up to the middle of its third object.
func sendHalf(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	parts := bytes.SplitAfter(answer.Body.Bytes(), []byte(`"uid"`))
	w.Header().Set("ETag", answer.Header().Get("ETag"))
	_, _ = w.Write(bytes.Join(parts[:3], nil))
	w.(http.Flusher).Flush()
}

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func TestScanThroughFaults(t *testing.T) {
	t.Parallel()
	const page, configMaps, others, always = 5, 15, 1, 1000
	manifests := "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $NS, name: other}}"
	for i := range configMaps {
		manifests += fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: c%02d}}", i)
	}
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, manifests)

	refusal := func(code int, retryAfter string) testenv.Interceptor {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", retryAfter)
			refuse(w, code, "")
		}
	}
	expiry := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		refuse(w, http.StatusGone, r.URL.Query().Get("continue"))
	}
	cut := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		sendHalf(w, r, next)
		panic(http.ErrAbortHandler)
	}
	stall := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		sendHalf(w, r, next)
		hang(w, r, next)
	}
	// Each fault strikes the pages of ConfigMaps after the first, so many times.
	for name, test := range map[string]struct {
		fault          testenv.Interceptor
		times          int64
		gap            string
		read, requests int64
		leastTime      time.Duration
	}{
		"denied": {
			fault: refusal(403, ""), times: always, gap: "403 Forbidden: injected", read: page, requests: 2,
		},
		"not found": {fault: refusal(404, ""), times: always, gap: "404 Not Found", read: page, requests: 2},
		"not allowed": {
			fault: refusal(405, ""), times: always, gap: "405 Method Not Allowed", read: page, requests: 2,
		},
		"unauthorized for good": {fault: refusal(401, ""), times: always, gap: "401 Unauthorized", read: page, requests: 3},
		"throttled for a time": {
			fault: refusal(429, "2"), times: 1, read: configMaps, requests: 4, leastTime: 2 * time.Second,
		},
		"throttled for good": {fault: refusal(429, "0"), times: always, gap: "429 Too Many", read: page, requests: 11},
		"unwell for a time":  {fault: refusal(503, ""), times: 2, read: configMaps, requests: 5},
		"unwell for good":    {fault: refusal(503, ""), times: always, gap: "503 Service", read: page, requests: 5},
		"expired, new token": {fault: expiry, times: 1, read: configMaps, requests: 4},
		"expired, no token":  {fault: refusal(410, ""), times: 1, read: configMaps, requests: 5},
		"expired for good":   {fault: refusal(410, ""), times: always, gap: "410 Gone", read: page, requests: 8},
		"cut once":           {fault: cut, times: 1, read: configMaps, requests: 4},
		"cut for good":       {fault: cut, times: always, gap: "unexpected EOF", read: page + 2, requests: 5},
		"ended early":        {fault: sendHalf, times: 1, read: configMaps, requests: 4},
		"stalled once":       {fault: stall, times: 1, read: configMaps, requests: 4},
		"hung": {
			fault: hang, times: always, gap: `no full answer in time \(--request-timeout is 5s\)`, read: page, requests: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests, strikes atomic.Int64
			client := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/configmaps") && !query.Has("labelSelector") {
					requests.Add(1)
					query.Set("limit", fmt.Sprint(page))
					r.URL.RawQuery = query.Encode()
					if query.Has("continue") && strikes.Add(1) <= test.times {
						test.fault(w, r, next)
						return
					}
				}
				next.ServeHTTP(w, r)
			})
			start := time.Now()
			run := runScan(t, client, "-n", namespace, "--request-timeout=5")
			if test.gap == "" {
				run.expect(0)
			} else {
				run.expect(3, "^incomplete test: configmaps in "+namespace+": cannot be listed: "+test.gap)
			}
			run.expectObjects(int(test.read) + others)
			if took := time.Since(start); requests.Load() != test.requests || took < test.leastTime {
				t.Errorf("%d requests in %s, want %d in at least %s", requests.Load(), took, test.requests, test.leastTime)
			}
		})
	}
}

func TestScanGoesOnPastBadHelmReleases(t *testing.T) {
	t.Parallel()
	good := testenv.HelmPayload(t, "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: nightly}}")
	var releases []string
	for name, payload := range map[string]string{
		"good": good, "text": "not base64", "cut": good[:len(good)/8*4], "empty": "",
		"bomb": testenv.HelmPayload(t, strings.Repeat("#", 200<<20)),
	} {
		releases = append(releases, testenv.HelmRecord{
			Namespace: "$NS", Release: name, Number: 3, Status: "deployed", Payload: payload,
		}.String())
	}
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, strings.Join(releases, "\n---\n"))
	gap := "^incomplete test: Helm release " + namespace + "/%s: revision 3 cannot be read: %s"
	runScan(t, server.Client, "-n", namespace).expect(1,
		"^error removed-api CronJob nightly apiVersion helm-release "+namespace+"/good",
		fmt.Sprintf(gap, "text", "it is not in base64"),
		fmt.Sprintf(gap, "cut", "it does not inflate"),
		fmt.Sprintf(gap, "empty", "it is not a release"),
		fmt.Sprintf(gap, "bomb", "it inflates to more than 32 MiB"),
	).expectObjects(len(releases))
}

func TestScanGivesUpOnAClusterThatStopsAnswering(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	client := testenv.Shared(t, "").Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if down.Load() || strings.HasSuffix(r.URL.Path, "/secrets") {
			down.Store(true)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	runScan(t, client).expect(3, "^incomplete test: not read to the end: it stopped answering")
}

func TestScanBoundsItsRequestsAndCachesSchemas(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, oneConfigMap)
	var mu sync.Mutex
	var inFlight, most, documents int
	client := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Accept", "application/json") // the old discovery, which asks every group at once
		mu.Lock()
		inFlight++
		most = max(most, inFlight)
		if r.URL.Path == "/openapi/v3/apis/apps/v1" {
			documents++
		}
		mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		mu.Lock()
		inFlight--
		mu.Unlock()
		next.ServeHTTP(w, r)
	})
	runScan(t, client, "-n", namespace).expect(0)
	runScan(t, client, "-n", namespace).expect(0)
	if most < 2 || most > 6 || documents != 1 {
		t.Errorf("%d requests at once, want 2 to 6; apps/v1's schemas fetched %d times, want once", most, documents)
	}
}

func TestScanWithFaultySchemas(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{}) // other tests' CRDs would change its hashes
	namespace := inNewNamespace(t, server.Client, oneConfigMap)
	deny := refusing(http.StatusForbidden)
	runScan(t, failingAt(t, server.Client, deny, "/openapi"), "-n", namespace).
		expect(3, "^incomplete test: cannot be read: read its OpenAPI")
	runScan(t, failingAt(t, server.Client, sendHalf, "/openapi/v3/api/v1", "/openapi/v2"), "-n", namespace).
		expect(3, "^incomplete v1 ConfigMap: ")

	// With v2 alone, a second run finds its schemas in the cache by the ETag, and reads no body.
	var cached atomic.Bool
	onlyV2 := failingAt(t, server.Client, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Path != "/openapi/v2":
			deny(w, r, next)
		case cached.Swap(true):
			sendHalf(w, r, next)
		default:
			next.ServeHTTP(w, r)
		}
	}, "/openapi")
	runScan(t, onlyV2, "-n", namespace).expect(0).expectObjects(1)
	runScan(t, onlyV2, "-n", namespace).expect(0).expectObjects(1)
}

func TestInterruptStopsAScan(t *testing.T) {
	t.Parallel()
	listing := make(chan struct{})
	signal := sync.OnceFunc(func() { close(listing) })
	client := testenv.Shared(t, "").Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pods") {
			signal()
			hang(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
	var stdout bytes.Buffer
	command := liveCommand(t, client.Kubeconfig, "scan", "--request-timeout=0")
	command.Stdout = &stdout
	must(t, command.Start())
	<-listing
	must(t, command.Process.Signal(os.Interrupt))
	defer time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() }).Stop()
	if err := command.Wait(); fmt.Sprint(err) != "signal: interrupt" || stdout.Len() > 0 {
		t.Errorf("it ended with %v and the report %q, want the interrupt and no report", err, &stdout)
	}
}
