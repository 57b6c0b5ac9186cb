package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

const oneConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: settings}}"

// The steps change the whole cluster, so they have a server to themselves.
func TestScanOfAWholeCluster(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{})

	t.Run("a fresh one is clean", func(t *testing.T) {
		run := runScan(t, server.Client, "--fail-on=warning").expect(0)
		if objects := run.report().Summary.Objects; objects < 100 {
			t.Errorf("%d objects checked, but a fresh server has over 100 roles and bindings", objects)
		}
		runLive(t, server.Kubeconfig, "scan").expectText(0, `test \(1.37\) is on the newest release known\n`)
	})

	t.Run("the documented CronJob has the rights that it needs", func(t *testing.T) {
		server.Apply(t, scanExample(t, "cluster-rbac.yaml"))
		server.Apply(t, scanExample(t, "cronjob.yaml"))
		job := testenv.Objects(t, scanExample(t, "cronjob.yaml"))[0]
		pod, _, err := unstructured.NestedMap(job.Object, "spec", "jobTemplate", "spec", "template", "spec")
		must(t, err)
		args, _, err := unstructured.NestedStringSlice(pod["containers"].([]any)[0].(map[string]any), "args")
		must(t, err)
		account := server.As(t, job.GetNamespace(), pod["serviceAccountName"].(string))
		runLive(t, account.Kubeconfig, args...).expect(0).expectObjects(runScan(t, server.Client).report().Summary.Objects)
	})

	t.Run("a dead aggregated API is named", func(t *testing.T) {
		before := runScan(t, server.Client).report().Summary.Objects
		server.Apply(t, liveFixture(t, "dead-api"))
		testenv.Eventually(t, func() error {
			if groups, err := server.Get(t.Context(), "/apis"); !strings.Contains(string(groups), "dead.example") {
				return fmt.Errorf("discovery lacks the group (%w)", err)
			}
			return nil
		})
		const gap = "^incomplete test: dead.example/v1: this API does not answer"
		runScan(t, server.Client).expect(3, gap).expectObjects(before + 1)
		oldDiscovery := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Set("Accept", "application/json")
			next.ServeHTTP(w, r)
		})
		runScan(t, oldDiscovery).expect(3, gap).expectObjects(before + 1)
		runScan(t, server.Client, "--ignore-kinds", "*.dead.example").expect(0)
		runScan(t, server.Client, "--select-kinds", "Namespace").expect(0)
	})
}

func TestScanLeavesARawExtensionAlone(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, liveFixture(t, "controller-revision"))
	runScan(t, server.Client, "-n", namespace).expect(0).expectObjects(1)
}

func TestScanTakesItsNamespacesFromTheCommandLineFirst(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, oneConfigMap)
	config := "--config=" + writeTemp(t, configName, "select-namespaces: [absent]")
	runScan(t, server.Client, config).expect(3, "^incomplete test: namespace absent")
	runScan(t, server.Client, config, "-n", namespace).expect(0).expectObjects(1)
	runScan(t, server.Client, config, "-A", "--select-kinds=namespace", "--ignore-kinds=secret,cm", "-l",
		"kubernetes.io/metadata.name="+namespace).
		expect(0, "^skipped .*secrets", "^skipped .*configmaps").expectObjects(1)
}

func TestScanOfCustomResources(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, widgetCRD(t, "scan.example", "true")+
		widget(t, "scan.example/v1", "small", 1)+widget(t, "scan.example/v1", "large", 99)+
		widget(t, "scan.example/v1beta1", "old", 1)+liveFixture(t, "widget-applied-as-alpha"))
	server.Apply(t, widgetCRD(t, "scan.example", "self.size < 10"))
	runScan(t, server.Client, "-n", namespace).expect(1,
		`^error \S+ Widget large spec \[{test 1.37}\] .*too large`,
		`^warning deprecated-api Widget old apiVersion field-manager testenv .* use scan.example/v1$`,
		`^error removed-api Widget older apiVersion last-applied .* use scan.example/v1$`,
	).expectObjects(4)
}

func TestScanDoesNotHoldAStoredResourceToTheRulesOfItsCreation(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	order := func(fields string) string {
		return liveFixture(t, "order", "$FIELDS", fields)
	}
	namespace := inNewNamespace(t, server.Client, liveFixture(t, "order-crd")+order("sent: false"))
	paid := testenv.Objects(t, strings.ReplaceAll(order("status: {paid: true}"), "$NS", namespace))[0]
	orders, err := server.Resource(paid)
	must(t, err)
	_, err = orders.ApplyStatus(t.Context(), paid.GetName(), paid, metav1.ApplyOptions{FieldManager: "till"})
	must(t, err)
	server.Apply(t, strings.ReplaceAll(order("sent: true"), "$NS", namespace))
	runScan(t, server.Client, "-n", namespace).expect(0).expectObjects(1)
}

func TestScanOfRecordsReportsOnlyWhatIsRemovedOrDeprecated(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	chart := liveFixture(t, "old-chart")
	release := testenv.HelmRecord{
		Namespace: "$NS", Release: "shop", Number: 1, Status: "deployed", Payload: testenv.HelmPayload(t, chart),
	}
	namespace := inNewNamespace(t, server.Client, release.String()+liveFixture(t, "old-records"))
	runScan(t, server.Client, "-n", namespace).expect(1,
		`^error removed-api Ingress web apiVersion helm-release `+namespace+
			`/shop .* use networking.k8s.io/v1, and change spec.backend`,
		`^error removed-api PodDisruptionBudget web apiVersion last-applied .* use policy/v1`,
		`^warning deprecated-field Service web spec.loadBalancerIP field-manager testenv `,
	).expectObjects(4)
}

func TestScanWithFewRights(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, strings.ReplaceAll(scanExample(t, "namespace-rbac.yaml"), "shop", "$NS"))
	runScan(t, server.As(t, namespace, "ci"), "-n", namespace).expect(0).expectObjects(3)

	nobody := server.As(t, namespace, "nobody")
	runScan(t, nobody, "--select-kinds", "deploy").expect(3,
		`^incomplete test: deployments.apps: cannot be listed: 403 Forbidden`,
		`^incomplete test: Helm releases in secrets: cannot be listed: 403`,
		`^incomplete test: Helm releases in configmaps: cannot be listed: 403`)
	runLive(t, nobody.Kubeconfig, "scan").expectText(3, "0 objects checked")
	runLive(t, nobody.Kubeconfig, "schemas", "list", "--context", "test").expectText(0, `apps/v1 +Deployment +served`)
}

func TestScanOfSeveralContexts(t *testing.T) {
	t.Parallel()
	strict, lax, gone := testenv.Shared(t, ""), testenv.Start(t, testenv.Options{}), testenv.Start(t, testenv.Options{})
	gone.Stop()
	objects := "{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}" + widgetCRD(t, "contexts.example", "true") +
		widget(t, "contexts.example/v1", "large", 99)
	namespace := inNewNamespace(t, strict.Client, objects)
	lax.Apply(t, strings.ReplaceAll(objects, "$NS", namespace))
	strict.Apply(t, widgetCRD(t, "contexts.example", "self.size < 10"))
	kubeconfig := testenv.Kubeconfig(t,
		map[string]*testenv.Client{"strict": strict.Client, "lax": lax.Client, "gone": gone.Client})
	run := func(args ...string) liveRun {
		return runLive(t, kubeconfig, append([]string{"scan", "-o", "json", "-n", namespace}, args...)...)
	}
	const tooLarge, unreachable = `^error \S+ Widget large spec \[{strict 1.37}\]`, `^incomplete gone: cannot be read: `
	run("--context=strict", "--context=lax", "--context=lax").expect(1, tooLarge).expectObjects(2)
	run("--all-contexts").expect(1, tooLarge, unreachable).expectObjects(2)
	run("--context=gone").expect(3, unreachable)
	run("--context=lax", "-l", "matches=nothing").expect(3, "^incomplete .*no object")
	run("--context=lacks").expectText(2, `no context "lacks"; it has gone, lax, strict`)
	run("--context=lax", "-l", "a in b").expectText(2, `label selector "a in b"`)
	run("--context=lax", "--request-timeout=soon").expectText(2, "--request-timeout soon")
	runLive(t, kubeconfig, "check", "--context=gone", writeTemp(t, "a.yaml", oneConfigMap)).
		expectText(3, "gone cannot be read")
}

// withCredentialPlugin returns a kubeconfig whose token is what a shell script sets $token to.
func withCredentialPlugin(t *testing.T, client *testenv.Client, script string) string {
	t.Helper()
	file, err := clientcmd.LoadFromFile(client.Kubeconfig)
	must(t, err)
	const api = "client.authentication.k8s.io/v1"
	file.AuthInfos[client.Context] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: api, InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "sh",
		Args: []string{"-c", script + `; printf '{"apiVersion":"` + api +
			`","kind":"ExecCredential","status":{"token":"%s"}}' "$token"`},
	}}
	kubeconfig := writeTemp(t, "kubeconfig", "")
	must(t, clientcmd.WriteToFile(*file, kubeconfig))
	return kubeconfig
}

func TestScanWithACredentialPlugin(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, oneConfigMap)
	kubeconfig := withCredentialPlugin(t, server.Client, "token="+server.Config.BearerToken)
	runLive(t, os.DevNull, "scan", "--kubeconfig", kubeconfig, "-o", "json", "-n", namespace).expect(0).expectObjects(1)
}

func TestScanOnlyReadsAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	const value = "hunter2-hunter2"
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	secret := func(name, lastApplied string) string {
		return liveFixture(t, "secret", "$NAME", name, "$VALUE", value, "$APPLIED", lastApplied)
	}
	release := func(name, payload string) string {
		return testenv.HelmRecord{Namespace: "$NS", Release: name, Number: 1, Status: "deployed", Payload: payload}.String()
	}
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, strings.Join([]string{
		secret("odd", `{"apiVersion":"v1","kind":"Secret","data":"`+encoded+`","stringData":["`+value+`"],"`+value+`":1}`),
		secret("garbled", `{"stringData":{"password":`+value),
		release("removed", testenv.HelmPayload(t, secret("in-chart", ""),
			`{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: job}, spec: {schedule: `+value+`}}`)),
		release("bad-yaml", testenv.HelmPayload(t, "apiVersion: v1\nkind: Secret\nstringData: {password: *"+value+"}")),
		release("bad-json", base64.StdEncoding.EncodeToString([]byte(`{"config":{"password":`+value))),
	}, "\n---\n"))
	var requests atomic.Int64
	watched := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requests.Add(1); r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		next.ServeHTTP(w, r)
	})
	for _, format := range report.Formats {
		run := runLive(t, watched.Kubeconfig, "scan", "-n", namespace, "-o", format)
		for _, named := range []string{"garbled", "batch/v1beta1", "bad-yaml", "bad-json"} {
			run.expectText(1, named)
		}
		if output := run.stdout + run.stderr; strings.Contains(output, "hunter2") || strings.Contains(output, encoded[:8]) {
			t.Errorf("-o %s shows a Secret's value:\n%s", format, output)
		}
	}
	if requests.Load() == 0 {
		t.Error("no request went through the proxy")
	}
}

func TestCheckAgainstALiveCluster(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	inNewNamespace(t, server.Client, widgetCRD(t, "check.example", "self.size < 10")+
		widget(t, "check.example/v1", "first", 1))
	file := writeTemp(t, "widgets.yaml", strings.ReplaceAll(
		widget(t, "check.example/v1", "small", 1)+widget(t, "check.example/v1", "large", 99)+
			widget(t, "absent.example/v1", "absent", 1), "$NS", "default"))
	runLive(t, server.Kubeconfig, "check", "--context", "test", "-o", "json", file).expect(1,
		`^error \S+ Widget large spec \S+widgets.yaml \[{test 1.37}\] .*too large`,
		`^error unknown-kind Widget absent .*\[{test 1.37}\]`,
	).expectObjects(3)
}
