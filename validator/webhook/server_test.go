package webhook

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetvet/fleetvet/validator/testenv"
	"github.com/fleetvet/fleetvet/validator/testenv/karmadatest"
)

const notChecked = `^warned: fleetvet did not check this change: `

// A gate holds back the requests whose path ends in a suffix, until it is opened.
type gate struct {
	suffix          string
	reached, opened chan struct{}
}

func newGate(suffix string) *gate {
	return &gate{suffix, make(chan struct{}, 100), make(chan struct{})}
}

func (g *gate) intercept(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if strings.HasSuffix(r.URL.Path, g.suffix) {
		g.reached <- struct{}{}
		select {
		case <-g.opened:
		case <-r.Context().Done():
		}
	}
	next.ServeHTTP(w, r)
}

func TestNotReadyUntilTheCachesAreFull(t *testing.T) {
	t.Parallel()
	const pods = "{apiVersion: v1, kind: Pod}"
	plane, g := controlPlane(t), newGate("/pods")
	plane.Apply(t, strings.ReplaceAll(propagation(pods+", {apiVersion: v1, kind: Secret}", "ap"), "$NS",
		plane.Namespace(t)))
	h := start(t, g.intercept, nil)
	<-g.reached
	h.await(t, "/healthz", "^200")
	s := h.space(t, "")
	s.try(override("edit", web, envMap)).expect(notChecked + "it is still reading")
	code, body := bodyOf(h.client.Get(h.url + "/readyz"))
	must(t, matches(fmt.Sprint(code, body), "^503"))

	close(g.opened)
	h.ready(t).await(t, "/metrics", `(?s)unchecked_total{reason="not_ready"} 1\n.*watch_failing{resource="secrets"} 1\n`)
	s.try(override("edit", web, envMap)).expect(`^denied: ` + mapAtEnv)
}

func TestWithoutBindings(t *testing.T) {
	t.Parallel()
	s := start(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/resourcebindings") && r.URL.Query().Has("watch") {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}, nil).ready(t).space(t, placedWeb)
	s.try(override("edit", web, envMap)).expect(`^denied: `+mapAtEnv,
		`^warned: fleetvet did not check the latest resourcebindings.work.karmada.io, since they cannot be watched`)
}

// A server may forget a list's continue token or a watch's resource version, and sends bookmarks that are no objects.
func TestExpiredListsAndWatches(t *testing.T) {
	t.Parallel()
	const expired = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`
	var lists, watches atomic.Int64
	missed := make(chan struct{})
	h := start(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		isWatch, isOurs := r.URL.Query().Has("watch"), strings.HasSuffix(r.URL.Path, "/overridepolicies")
		switch {
		case isOurs && !isWatch && lists.Add(1) == 1:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, expired)
		case isOurs && isWatch && watches.Add(1) == 1:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintln(w, `{"type": "BOOKMARK", "object": {"apiVersion": "policy.karmada.io/v1alpha1", "kind": `+
				`"OverridePolicy", "metadata": {"resourceVersion": "1"}}}`)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-missed:
			case <-r.Context().Done():
			}
			fmt.Fprintln(w, `{"type": "ERROR", "object": `+expired+`}`)
		default:
			next.ServeHTTP(w, r)
		}
	}, nil).ready(t)
	s := h.space(t, placedWeb)
	h.plane.Apply(t, strings.ReplaceAll(override("edit", web, annotate), "$NS", s.name))
	s.try(deployment("web", "")).expect()
	close(missed)
	testenv.Eventually(t, func() error { return s.try(deployment("web", "")).fits(`missing-parent`) })
	h.await(t, "/metrics", `watch_failing{resource="overridepolicies.policy.karmada.io"} 0\n`)
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	s := start(t, nil, nil).ready(t).space(t, placedWeb)
	good, huge := string(s.reviewOf(override("edit", web, envMap))), strings.Repeat(" ", largestReview)
	edited := func(old, replacement string) io.Reader {
		return strings.NewReader(strings.Replace(good, old, replacement, 1))
	}
	// A server that refuses a body may hang up before the client has sent it, so these go straight to the handler.
	post := func(contentType string, body io.Reader) int {
		request, recorder := httptest.NewRequest(http.MethodPost, s.url+"/validate", body), httptest.NewRecorder()
		request.Header.Set("Content-Type", contentType)
		s.routes().ServeHTTP(recorder, request)
		return recorder.Code
	}
	for name, test := range map[string]struct {
		body io.Reader
		want int
	}{
		"empty":                       {strings.NewReader(""), 400},
		"cut off":                     {strings.NewReader(good[:len(good)/2]), 400},
		"a list":                      {strings.NewReader("[]"), 400},
		"no request":                  {edited(`"request"`, `"other"`), 400},
		"no uid":                      {edited("the-uid", ""), 400},
		"an old version":              {edited("admission.k8s.io/v1", "admission.k8s.io/v1beta1"), 400},
		"no object":                   {edited(`"object"`, `"other"`), 400},
		"a string for object":         {edited(`"object"`, `"object":"a","other"`), 400},
		"an update with no oldObject": {edited("CREATE", "UPDATE"), 400},
		"nested without end":          {edited(`"spec":`, `"spec":`+strings.Repeat("[", 100_000)), 400},
		"too large":                   {strings.NewReader(good + huge), 413},
		"too large, and streamed":     {io.MultiReader(strings.NewReader(good + huge)), 413},
	} {
		if code := post("application/json", test.body); code != test.want {
			t.Errorf("%s: status %d, want %d", name, code, test.want)
		}
	}
	if code := post("text/plain", strings.NewReader(good)); code != 415 {
		t.Errorf("plain text: status %d", code)
	}
	must(t, s.bodies.Acquire(t.Context(), bytesInFlight))
	if code := post("application/json", strings.NewReader(good)); code != 429 {
		t.Errorf("with no room for it: status %d", code)
	}
	s.bodies.Release(bytesInFlight)
	s.await(t, "/validate", "^405")
	if code, _ := bodyOf(http.Get(strings.Replace(s.url, "https", "http", 1) + "/healthz")); code == http.StatusOK {
		t.Error("it answers without TLS")
	}

	s.send([]byte(strings.Replace(good, `"overrideRules":`, `"overrideRules":1,"other":`, 1))).expect(notChecked +
		"the check failed")
	s.send([]byte(good)).expect(`^denied: ` + mapAtEnv)
	s.await(t, "/metrics", `(?s)rejected_requests_total{code="400"} 10\n.*code="413"} 2\n.*`+
		`unchecked_total{reason="error"} 1\n`)
}

func TestWhatTakesTooLong(t *testing.T) {
	t.Parallel()
	var deaf atomic.Bool
	g := newGate("/limitranges")
	s := start(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if deaf.Load() && r.Method == http.MethodPost {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		g.intercept(w, r, next)
	}, func(o *Options) { o.ConcurrentChecks = 1 }).ready(t).space(t, placedWeb)
	broken := s.reviewOf(override("edit", web, envMap))
	slow := s.reviewOf(override("edit", "{apiVersion: v1, kind: LimitRange}", "{operator: remove, path: /spec/limits}"))
	s.send(broken).expect(`^denied: ` + mapAtEnv)
	hurried := *s

	hurried.timeout = "3s"
	hurried.send(slow).
		expect(`^warned: fleetvet did not check the stored LimitRange objects, since they are still being read`)

	deaf.Store(true)
	hurried.send(broken).expect(`^denied: env must be a list`, `withheld`)
	deaf.Store(false)

	// A check that is stuck is given up on, and keeps the only turn.
	hurried.timeout = "300ms"
	s.cache.mu.Lock()
	hurried.send(broken).expect(notChecked + "the check ran out of time")
	hurried.send(broken).expect(notChecked + "it is too busy")
	s.cache.mu.Unlock()
	s.send(broken).expect(`^denied: ` + mapAtEnv)
	s.await(t, "/metrics", `(?s)unchecked_total{reason="busy"} 1\n.*reason="timeout"} 1\n`)
}

func TestDraining(t *testing.T) {
	t.Parallel()
	g := newGate("/subjectaccessreviews")
	s := start(t, g.intercept, func(o *Options) { o.ShutdownDelay = 3 * time.Second }).ready(t).space(t, placedWeb)
	broken, sound := s.reviewOf(override("edit", web, envMap)), s.reviewOf(override("edit", web, envList))
	answered, stopped := make(chan answer), make(chan error)
	go func() { answered <- s.send(broken) }()
	<-g.reached
	go func() { stopped <- s.stop() }()
	s.await(t, "/readyz", "^503 shutting down")
	s.send(sound).expect()
	s.await(t, "/healthz", "^0 .*refused")
	close(g.opened)
	(<-answered).expect(`^denied: ` + mapAtEnv)
	must(t, <-stopped)
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	served, renewed, apiServer := testenv.NewCertificate(t), testenv.NewCertificate(t), testenv.NewCertificate(t)
	h := start(t, nil, func(o *Options) {
		o.CertFile, o.KeyFile, o.ClientCAFile = served.File, served.KeyFile, apiServer.File
	})
	h.client = clientFor(t, served, nil)
	s := h.ready(t).await(t, "/healthz", "^200").await(t, "/metrics", "^200").space(t, "")
	broken := s.reviewOf(override("edit", web, envMap))
	s.send(broken).expect(`^no answer: 401`)
	h.client = clientFor(t, served, &renewed)
	s.send(broken).expect(`^no answer: (0|401) `)
	h.client = clientFor(t, served, &apiServer)
	s.send(broken).expect(`^denied: `)

	must(t, os.Rename(renewed.File, served.File))
	time.Sleep(2 * time.Second)        // for the change to be noticed
	s.send(broken).expect(`^denied: `) // half a renewal leaves the old pair in use
	must(t, os.Rename(renewed.KeyFile, served.KeyFile))
	h.client = clientFor(t, renewed, &apiServer)
	h.ready(t)
}

// The member "own" has a Gadget that takes no size over 9, and the control plane's takes any.
func TestMembersOwnSchemas(t *testing.T) {
	t.Parallel()
	var down, relaxed atomic.Bool
	var refusals atomic.Int64
	h := start(t, karmadatest.Proxy(func(_ string, w http.ResponseWriter, r *http.Request, controlPlane http.Handler) {
		if down.Load() {
			refusals.Add(1)
			http.Error(w, "down", http.StatusNotFound)
			return
		}
		recorder := httptest.NewRecorder()
		controlPlane.ServeHTTP(recorder, r)
		w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
		w.WriteHeader(recorder.Code)
		maximum := map[bool]string{false: `"maximum":9`, true: `"maximum":99`}[relaxed.Load()]
		_, _ = io.WriteString(w, strings.ReplaceAll(recorder.Body.String(), `"maximum":987654`, maximum))
	}), nil).ready(t)
	const gadgets = "{apiVersion: fleet.example/v1, kind: Gadget}"
	// The taint keeps the member out of every other test's placements.
	const reachable = "apiEndpoint: proxied, impersonatorSecretRef: {name: own}, taints: [{key: own, effect: NoSchedule}]"
	h.plane.Apply(t, testenv.Fixture(t, "gadgets.yaml"))
	s := h.space(t, policy("PropagationPolicy", "place", gadgets,
		"placement: {clusterAffinity: {clusterNames: [own]}, clusterTolerations: [{key: own, operator: Exists}]}"))
	gadget := s.reviewOf("{apiVersion: fleet.example/v1, kind: Gadget, metadata: {namespace: $NS, name: large}, " +
		"size: 100}")
	const tooLarge = `^warned: will not reach members: Gadget NS/large: size .* 9.*; on: own \(1.37\)`

	h.plane.Apply(t, member("own", "v1.37.1", reachable))
	testenv.Eventually(t, func() error { return s.send(gadget).fits(tooLarge) })
	h.await(t, "/metrics", `members{schemas="own"} 1\n`)

	// A denial does not rest on a CRD that the member has since edited.
	s.store("{apiVersion: fleet.example/v1, kind: Gadget, metadata: {namespace: $NS, name: small}, size: 1}")
	relaxed.Store(true)
	s.try(override("edit", gadgets, "{operator: add, path: /size, value: 10}")).expect()
	s.try(override("edit", gadgets,
		"{operator: add, path: /size, value: 100}")).expect(`^denied: Gadget NS/small: size .* 99`)

	down.Store(true)
	h.plane.Apply(t, member("own", "v1.37.2", reachable))
	s.eventually(func() bool { return refusals.Load() > 0 })
	s.send(gadget).expect(tooLarge)

	// What was known of it holds no longer once it has moved to another release.
	h.plane.Apply(t, member("own", "v1.36.0", reachable))
	h.await(t, "/metrics", `members{schemas="own"} 0\n`)
	s.send(gadget).expect()
	s.try(override("edit", gadgets,
		"{operator: add, path: /size, value: large}")).expect(`^denied: Gadget \S+: size must be an integer`)
}
