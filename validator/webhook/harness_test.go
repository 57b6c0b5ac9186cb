package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
	"github.com/fleetvet/fleetvet/validator/testenv/karmadatest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var schemaCache schemas.Cache

func TestMain(m *testing.M) {
	var err error
	if schemaCache.Dir, err = os.MkdirTemp("", "fleetvet-webhook-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(schemaCache.Dir)
	m.Run()
}

func documented(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "webhook", name))
	must(t, err)
	return string(text)
}

func member(name, version, spec string) string {
	return fmt.Sprintf("\n---\n{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s}, spec: "+
		"{%s}, status: {kubernetesVersion: %s}}\n", name, spec, version)
}

var installed sync.Once

// controlPlane is a real API server with Karmada's CRDs, the documented RBAC, and the members ap and dc.
func controlPlane(t *testing.T) *testenv.Server {
	t.Helper()
	server := testenv.Shared(t, "")
	installed.Do(func() {
		karmadatest.Install(t, server.Client)
		server.Apply(t, documented(t, "rbac.yaml")+member("ap", "v1.29.4", "")+member("dc", "v1.34.3", ""))
	})
	return server
}

// A hook is a running webhook, with a client of it and one of its control plane.
type hook struct {
	*AdmissionServer
	plane  *testenv.Server
	url    string
	client *http.Client
	// stop tells it to end, and returns Serve's result.
	stop func() error
}

// start runs a webhook with the documented rights, until the test ends. intercept and adjust may be nil.
func start(t *testing.T, intercept testenv.Interceptor, adjust func(*Options)) *hook {
	t.Helper()
	h := &hook{plane: controlPlane(t)}
	account := h.plane.As(t, "fleetvet", "webhook")
	if intercept != nil {
		account = account.Through(t, intercept)
	}
	controlPlane, err := cluster.New("karmada", account.Config, 0)
	must(t, err)
	options := Options{
		ControlPlane: controlPlane, Store: &schemas.Store{Cache: schemaCache}, ConcurrentChecks: 16, Word: report.Line,
		CertFile: h.plane.Certificate.File, KeyFile: h.plane.Certificate.KeyFile,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	if adjust != nil {
		adjust(&options)
	}
	h.AdmissionServer, err = New(options)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- h.Serve(ctx, listener) }()
	h.url, h.client = "https://"+listener.Addr().String(), clientFor(t, h.plane.Certificate, nil)
	h.stop = sync.OnceValue(func() error { cancel(); return <-served })
	t.Cleanup(func() { must(t, h.stop()) })
	return h
}

func clientFor(t *testing.T, trusted testenv.Certificate, own *testenv.Certificate) *http.Client {
	t.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(trusted.PEM)
	if own != nil {
		pair, err := tls.LoadX509KeyPair(own.File, own.KeyFile)
		must(t, err)
		config.Certificates = []tls.Certificate{pair}
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

func bodyOf(response *http.Response, err error) (code int, body string) {
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// await waits until the status and body of a GET match a regular expression.
func (h *hook) await(t *testing.T, path, pattern string) *hook {
	t.Helper()
	testenv.Eventually(t, func() error {
		code, body := bodyOf(h.client.Get(h.url + path))
		return matches(fmt.Sprint(code, " ", body), pattern)
	})
	return h
}

func (h *hook) ready(t *testing.T) *hook { return h.await(t, "/readyz", "^200") }

func matches(text, pattern string) error {
	if !regexp.MustCompile(pattern).MatchString(text) {
		return fmt.Errorf("no %s in:\n%s", pattern, text)
	}
	return nil
}

// A space is a namespace of the control plane, which stands for $NS in manifests.
type space struct {
	*hook
	t    *testing.T
	name string
	user authenticationv1.UserInfo
	// timeout is the webhook's, as the API server tells it.
	timeout string
}

func (h *hook) space(t *testing.T, manifests string) *space {
	t.Helper()
	s := &space{h, t, h.plane.Namespace(t),
		authenticationv1.UserInfo{Username: "admin", Groups: []string{"system:masters"}}, "30s"}
	s.store(manifests)
	return s
}

var markers atomic.Int64

// store applies manifests behind the webhook's back, and waits until it knows of them.
func (s *space) store(manifests string) {
	s.t.Helper()
	manifests = strings.ReplaceAll(manifests, "$NS", s.name)
	s.plane.Apply(s.t, manifests)
	for _, obj := range testenv.Objects(s.t, manifests) {
		switch ref := object.RefOf(obj.Object); {
		case karmada.IsPolicy(ref):
			s.awaitPolicies(ref)
		case ref.Kind == "ResourceBinding":
			s.eventually(func() bool { return s.hasVersion(obj, s.cache.bindings[0].Indexer().GetByKey) })
		case ref.Kind != "Secret" && ref.Group() != "rbac.authorization.k8s.io":
			s.eventually(func() bool { return s.hasVersion(obj, s.cache.templatesOf(ref).Indexer().GetByKey) })
		}
	}
}

// awaitPolicies stores a marker of the same kind, which the webhook hears of after all earlier ones.
func (s *space) awaitPolicies(like object.Ref) {
	marker := object.Ref{APIVersion: "marker/v1", Kind: fmt.Sprint("Marker", markers.Add(1))}
	s.plane.Apply(s.t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: marker-%s, namespace: %q}, spec: "+
		"{resourceSelectors: [{apiVersion: marker/v1, kind: %s}]}}",
		like.APIVersion, like.Kind, s.name, like.Namespace, marker.Kind))
	s.eventually(func() bool {
		return slices.Contains(s.cache.current().SelectedKinds(func(*karmada.Policy) bool { return true }), marker)
	})
}

func (s *space) hasVersion(obj *unstructured.Unstructured, lookUp func(string) (any, bool, error)) bool {
	cached, exists, _ := lookUp(s.name + "/" + obj.GetName())
	return exists && cached.(metav1.Object).GetResourceVersion() == s.stored(obj).GetResourceVersion()
}

func (s *space) eventually(condition func() bool) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		if !condition() {
			return errors.New("the webhook has not heard of it")
		}
		return nil
	})
}

// stored returns nil if there is no such object.
func (s *space) stored(like *unstructured.Unstructured) *unstructured.Unstructured {
	endpoint, err := s.plane.Resource(like)
	must(s.t, err)
	obj, _ := endpoint.Get(s.t.Context(), like.GetName(), metav1.GetOptions{})
	return obj
}

// reviewOf returns what the API server would send for an apply of the manifest.
func (s *space) reviewOf(manifest string) []byte {
	s.t.Helper()
	obj := testenv.Objects(s.t, strings.ReplaceAll(manifest, "$NS", s.name))[0]
	req := &admissionv1.AdmissionRequest{UID: "the-uid", Operation: admissionv1.Create, Namespace: obj.GetNamespace(),
		UserInfo: s.user}
	if old := s.stored(obj); old != nil {
		req.Operation, req.OldObject = admissionv1.Update, runtime.RawExtension{Object: old}
	}
	endpoint, err := s.plane.Resource(obj)
	must(s.t, err)
	req.Object.Object, err = endpoint.Apply(s.t.Context(), obj.GetName(), obj,
		metav1.ApplyOptions{FieldManager: "testenv", Force: true, DryRun: []string{"All"}})
	must(s.t, err)
	text, err := json.Marshal(admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1",
		Kind: "AdmissionReview"}, Request: req})
	must(s.t, err)
	return text
}

// An answer has a line for each error of a denial, and one for each warning.
type answer struct {
	t     *testing.T
	lines []string
}

func (s *space) try(manifest string) answer { return s.send(s.reviewOf(manifest)) }

func (s *space) send(text []byte) answer {
	s.t.Helper()
	return s.answerOf(bodyOf(s.client.Post(s.url+"/validate?timeout="+s.timeout, "application/json",
		bytes.NewReader(text))))
}

func (s *space) answerOf(code int, body string) answer {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal([]byte(body), &review); err != nil || code != http.StatusOK ||
		review.Kind != "AdmissionReview" || review.Response.UID != "the-uid" {
		return answer{s.t, []string{fmt.Sprintf("no answer: %d %s", code, body)}}
	}
	a := answer{t: s.t}
	if !review.Response.Allowed {
		for _, line := range strings.Split(review.Response.Result.Message, "\n")[1:] {
			a.lines = append(a.lines, "denied: "+strings.TrimPrefix(line, "- "))
		}
	}
	for _, warning := range review.Response.Warnings {
		a.lines = append(a.lines, "warned: "+warning)
	}
	for i := range a.lines {
		a.lines[i] = strings.ReplaceAll(a.lines[i], s.name, "NS")
	}
	return a
}

// fits holds an answer to one regular expression for each line. With none, it was admitted in silence.
func (a answer) fits(patterns ...string) (err error) {
	if len(a.lines) != len(patterns) {
		return fmt.Errorf("want %q, got:\n%s", patterns, strings.Join(a.lines, "\n"))
	}
	for i, pattern := range patterns {
		err = errors.Join(err, matches(a.lines[i], pattern))
	}
	return err
}

func (a answer) expect(patterns ...string) answer {
	a.t.Helper()
	if err := a.fits(patterns...); err != nil {
		a.t.Error(err)
	}
	return a
}

func (a answer) without(words ...string) {
	a.t.Helper()
	for _, word := range words {
		if text := strings.Join(a.lines, "\n"); strings.Contains(text, word) {
			a.t.Errorf("%s is given away in:\n%s", word, text)
		}
	}
}

const (
	deployments = "{apiVersion: apps/v1, kind: Deployment}"
	web         = "{apiVersion: apps/v1, kind: Deployment, name: web}"

	envMap   = "{operator: add, path: /spec/template/spec/containers/0/env, value: {bad: bad1}}"
	envList  = "{operator: add, path: /spec/template/spec/containers/0/env, value: [{name: a, value: b}]}"
	annotate = "{operator: add, path: /spec/template/metadata/annotations/test, value: a}"
	wipe     = "{operator: add, path: /spec/template/metadata/annotations, value: {}}"
	noField  = "{operator: replace, path: /spec/minReadySeconds, value: 1}"
	negative = "{operator: add, path: /spec/minReadySeconds, value: -1}"
)

func deployment(name, podAnnotations string) string {
	return fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: $NS, name: %[1]s, labels: {app: %[1]s}},
  spec: {selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}, annotations: {%[2]s}}, spec: {containers: [{name: app, image: app}]}}}}
`, name, podAnnotations)
}

func policy(kind, name, selectors, spec string) string {
	metadata := "name: " + name + ", namespace: $NS"
	if strings.HasPrefix(kind, "Cluster") {
		metadata, selectors = "name: $NS-"+name, strings.Replace(selectors, "kind:", "namespace: $NS, kind:", 1)
	}
	return fmt.Sprintf("\n---\n{apiVersion: policy.karmada.io/v1alpha1, kind: %s, metadata: {%s}, spec: "+
		"{resourceSelectors: [%s], %s}}\n", kind, metadata, selectors, spec)
}

func propagation(selectors, members string) string {
	return policy("PropagationPolicy", "place", selectors, "placement: {clusterAffinity: {clusterNames: ["+members+"]}}")
}

func rules(patches ...string) string {
	return "overrideRules: [{overriders: {plaintext: [" + strings.Join(patches, ", ") + "]}}]"
}

func override(name, selectors string, patches ...string) string {
	return policy("OverridePolicy", name, selectors, rules(patches...))
}

// placedWeb is the Deployment web on ap and dc.
var placedWeb = deployment("web", "") + propagation(deployments, "ap, dc")
