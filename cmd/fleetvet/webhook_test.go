package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fleetvet/fleetvet/validator/testenv"
	"github.com/fleetvet/fleetvet/validator/testenv/karmadatest"
)

func repositoryFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	must(t, err)
	return string(text)
}

// webhookAccount applies the documented RBAC, and returns the client that it is for.
func webhookAccount(t testing.TB, plane *testenv.Server) *testenv.Client {
	t.Helper()
	plane.Apply(t, repositoryFile(t, "docs/webhook/rbac.yaml"))
	return plane.As(t, "fleetvet", "webhook")
}

// A webhookProcess is a running `fleetvet webhook`.
type webhookProcess struct {
	url     string
	client  *http.Client
	process *os.Process
}

// startWebhook returns once it is ready. When the test ends, SIGTERM must make it exit with 0.
func startWebhook(
	t testing.TB, account *testenv.Client, certificate testenv.Certificate, flags ...string,
) *webhookProcess {
	t.Helper()
	command := liveCommand(t, account.Kubeconfig, "webhook", "--kubeconfig", account.Kubeconfig, "--listen", "127.0.0.1:0",
		"--shutdown-delay=0",
		"--tls-cert-file", certificate.File, "--tls-private-key-file", certificate.KeyFile)
	command.Args = append(command.Args, flags...)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	logged := func() []byte {
		text, _ := os.ReadFile(log.Name())
		return text
	}
	command.Stderr, command.Cancel = log, func() error { return command.Process.Signal(syscall.SIGTERM) }
	must(t, command.Start())
	t.Cleanup(func() {
		if _ = command.Wait(); !command.ProcessState.Success() || !strings.Contains(string(logged()), "msg=draining") {
			t.Errorf("after SIGTERM, the webhook ended with %v:\n%s", command.ProcessState, logged())
		}
		must(t, log.Close())
	})
	w := &webhookProcess{process: command.Process}
	testenv.Eventually(t, func() error {
		address := regexp.MustCompile(`(?s)address=(\S+).*msg=ready`).FindSubmatch(logged())
		if address == nil {
			return fmt.Errorf("the webhook is not ready:\n%s", logged())
		}
		w.url = "https://" + string(address[1])
		return nil
	})
	w.client, err = rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: certificate.PEM}})
	must(t, err)
	return w
}

// metric returns the value of one series, or -1 if there is none.
func (w *webhookProcess) metric(t testing.TB, series string) float64 {
	t.Helper()
	response, err := w.client.Get(w.url + "/metrics")
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	value := -1.0
	if _, rest, isThere := strings.Cut(string(text), "\n"+series+" "); isThere {
		_, err = fmt.Sscan(rest, &value)
		must(t, err)
	}
	return value
}

func (w *webhookProcess) await(t testing.TB, series string, want float64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := w.metric(t, "fleetvet_webhook_"+series); got != want {
			return fmt.Errorf("%s is %v, want %v", series, got, want)
		}
		return nil
	})
}

// register applies the documented configuration with only its address and CA filled in, and waits until it is in force.
func (w *webhookProcess) register(t *testing.T, plane *testenv.Server) {
	t.Helper()
	plane.Apply(t, strings.NewReplacer(
		"https://fleetvet-webhook.karmada-system.svc:443", w.url,
		`caBundle: ""`, "caBundle: "+base64.StdEncoding.EncodeToString(plane.Certificate.PEM),
	).Replace(repositoryFile(t, "docs/webhook/configuration.yaml")))
	testenv.Eventually(t, func() error {
		_, err := dryRun(t, plane.Client, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: probe}}")
		if must(t, err); w.metric(t, `fleetvet_webhook_reviews_total{outcome="admitted"}`) == 0 {
			return io.ErrNoProgress
		}
		return nil
	})
}

type warningList []string

func (l *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*l = append(*l, text)
}

// dryRun returns the warnings and the error with which a server answers the creation of an object.
func dryRun(t *testing.T, client *testenv.Client, manifest string) (warnings warningList, err error) {
	t.Helper()
	obj, config := testenv.Objects(t, manifest)[0], rest.CopyConfig(client.Config)
	config.WarningHandlerWithContext = &warnings
	plural := strings.Replace(strings.ToLower(obj.GetKind())+"s", "policys", "policies", 1)
	resource := obj.GroupVersionKind().GroupVersion().WithResource(plural)
	_, err = dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(obj.GetNamespace()).
		Create(t.Context(), obj, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return warnings, err
}

func TestWebhookBehindAnAPIServer(t *testing.T) {
	t.Parallel()
	plane := testenv.Start(t, testenv.Options{})
	karmadatest.Install(t, plane.Client)
	plane.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	files, err := filepath.Glob(filepath.Join(repository, "testdata", "examples", "overrides", "base", "*.yaml"))
	must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		plane.Apply(t, string(text))
	}
	for n := range 40 {
		plane.Apply(t, liveFixture(t, "numbered-deployment", "$N", fmt.Sprint(n)))
	}
	startWebhook(t, webhookAccount(t, plane), plane.Certificate).register(t, plane)
	manual := repositoryFile(t, "docs/webhook.md")

	_, err = dryRun(t, plane.Client, repositoryFile(t, "testdata/examples/overrides/env-map.yaml"))
	if err == nil || !strings.Contains(manual, err.Error()+"\n") {
		t.Errorf("docs/webhook.md does not show this answer to a map at env:\n%v", err)
	}

	// The API server drops a warning with a line break, and cuts all of them short if there are too many.
	warnings, err := dryRun(t, plane.Client, repositoryFile(t, "testdata/examples/overrides/annotation-map.yaml")+`
          - {path: "/status/line\nbreak", operator: add, value: a}`)
	must(t, err)
	const whole = `^Deployment shop/cart: add replaces the whole map .* "prometheus.io/scrape" .* if the loss is meant\n` +
		`Deployment shop/cart and 41 others: the override has no effect.*line\\nbreak.*\n(Deployment shop/more-.* if ` +
		`the loss is meant\n){3,}and \d+ more, which`
	if text := strings.Join(warnings, "\n"); !regexp.MustCompile(whole).MatchString(text) {
		t.Errorf("the warnings are:\n%s", text)
	}

	// The webhook is registered for autoscaling/v2, so it gets this one converted, and with its name made.
	plane.Apply(t, liveFixture(t, "scaler-policies"))
	testenv.Eventually(t, func() error {
		warnings, err := dryRun(t, plane.Client, liveFixture(t, "scaler"))
		const converted = `^will not reach members: HorizontalPodAutoscaler shop/web-\w{5}: cannot replace ` +
			`/spec/metrics/1: metrics is a list of 1 item`
		if text := strings.Join(warnings, "\n"); err != nil || !regexp.MustCompile(converted).MatchString(text) {
			return fmt.Errorf("the warnings are %q (%w)", text, err)
		}
		return nil
	})
}
