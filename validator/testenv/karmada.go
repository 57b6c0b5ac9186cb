package testenv

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	karmadaModule  = "github.com/karmada-io/karmada"
	karmadaVersion = "v1.19.2"
)

// A Karmada is a control plane: an API server with Karmada's CRDs, aggregated API server, admission
// webhook, controller manager and scheduler.
type Karmada struct{ *Server }

// StartKarmada starts a control plane with no members, which stops when the test ends. The options
// are those of its API server; the context is "karmada" by default.
func StartKarmada(t testing.TB, options Options) *Karmada {
	t.Helper()
	SkipIfShort(t)
	module := downloadModule(t, karmadaModule+"@"+karmadaVersion)
	options.Context = cmp.Or(options.Context, "karmada")
	k := &Karmada{Start(t, options)}
	k.createNamespace(t, "karmada-system")
	k.createNamespace(t, "karmada-cluster")
	k.installCRDs(t, module.Dir)
	k.startAggregatedAPI(t)
	k.startWebhook(t, module.Dir)
	k.startComponent(t, "controller-manager", "--leader-elect=false", "--cluster-status-update-frequency=2s",
		"--metrics-bind-address=0", "--health-probe-bind-address=0")
	k.startComponent(t, "scheduler", "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	return k
}

func (k *Karmada) startComponent(t testing.TB, name string, flags ...string) {
	t.Helper()
	program := installed(t, name, "karmada-"+karmadaVersion, func(dir string) {
		command := []string{"env", "GOBIN=" + filepath.Join(dir, "bin"), "go", "install", "-ldflags=-s"}
		for _, component := range []string{"aggregated-apiserver", "webhook", "controller-manager", "scheduler"} {
			command = append(command, karmadaModule+"/cmd/"+component+"@"+karmadaVersion)
		}
		run(t, dir, command...)
	})
	k.processes.start(t, program, append(flags, "--kubeconfig="+k.Kubeconfig)...)
}

func (k *Karmada) installCRDs(t testing.TB, source string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(source, "charts", "karmada", "_crds", "bases", "*", "*.yaml"))
	must(t, err)
	var collections []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		k.Apply(t, string(text))
		for _, crd := range Objects(t, string(text)) {
			plural, group, _ := strings.Cut(crd.GetName(), ".")
			versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
			must(t, err)
			collections = append(collections, fmt.Sprintf("/apis/%s/%s/%s", group, versions[0].(map[string]any)["name"], plural))
		}
	}
	must(t, k.processes.await(t, k.answers(t, collections...)))
}

var (
	//go:embed manifests/aggregated-api.yaml
	aggregatedAPI string
	//go:embed manifests/push-member.yaml
	pushMember string
)

func (k *Karmada) startAggregatedAPI(t testing.TB) {
	t.Helper()
	port := freePorts(t, 1)[0]
	k.startComponent(t, "aggregated-apiserver", append(k.servingFlags(port),
		"--authentication-kubeconfig="+k.Kubeconfig, "--authorization-kubeconfig="+k.Kubeconfig)...)
	must(t, k.processes.await(t, listens(port)))
	k.Apply(t, filled(aggregatedAPI, "$PORT", port, "$CA", base64.StdEncoding.EncodeToString(k.Certificate.PEM)))
	must(t, k.processes.await(t, k.answers(t, "/apis/cluster.karmada.io/v1alpha1/clusters")))
}

func (k *Karmada) startWebhook(t testing.TB, source string) {
	t.Helper()
	port := freePorts(t, 1)[0]
	k.startComponent(t, "webhook", "--bind-address=127.0.0.1", "--secure-port="+port,
		"--cert-dir="+filepath.Dir(k.Certificate.File), "--metrics-bind-address=0", "--health-probe-bind-address=0")
	must(t, k.processes.await(t, listens(port)))
	configuration, err := os.ReadFile(filepath.Join(source, "artifacts", "deploy", "webhook-configuration.yaml"))
	must(t, err)
	k.Apply(t, filled(string(configuration),
		"{{caBundle}}", base64.StdEncoding.EncodeToString(k.Certificate.PEM),
		"karmada-webhook.karmada-system.svc:443", "127.0.0.1:"+port,
		"timeoutSeconds: 3\n", "timeoutSeconds: 30\n",
	))
}

// Join adds the cluster behind member in Push mode, with labels, which may be nil.
// It returns when the member is ready and its cluster proxy answers.
func (k *Karmada) Join(t testing.TB, name string, member *Client, labels map[string]string) {
	t.Helper()
	// The proxy acts as this account, which Karmada allows to impersonate the proxy's callers.
	member.createNamespace(t, "karmada-cluster")
	impersonator := member.As(t, "karmada-cluster", "karmada-impersonator")
	objects := Objects(t, filled(pushMember, "$NAME", name, "$HOST", member.Config.Host,
		"$TOKEN", member.Config.BearerToken, "$IMPERSONATOR", impersonator.Config.BearerToken,
		"$CA", base64.StdEncoding.EncodeToString(member.Config.CAData)))
	objects[len(objects)-1].SetLabels(labels)
	for _, obj := range objects {
		endpoint, err := k.Resource(obj)
		must(t, err)
		_, err = endpoint.Create(t.Context(), obj, metav1.CreateOptions{})
		must(t, err)
	}
	path := "/apis/cluster.karmada.io/v1alpha1/clusters/" + name
	must(t, k.processes.await(t, func() error {
		cluster, err := k.Get(t.Context(), path)
		if err == nil && !strings.Contains(string(cluster), `"reason":"ClusterReady"`) {
			return fmt.Errorf("member %s is not ready: %s", name, cluster)
		}
		return cmp.Or(err, k.answers(t, path+"/proxy/version")())
	}))
}
