//go:build e2e

package main

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// runPeer runs kubectl or helm against a server.
func runPeer(t *testing.T, client *testenv.Client, environment []string, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append([]string{"KUBECONFIG=" + client.Kubeconfig, "HOME=" + t.TempDir()}, environment...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func writeChart(t *testing.T, template string) string {
	t.Helper()
	chart := filepath.Dir(writeTemp(t, "Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}"))
	must(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	must(t, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(template), 0o600))
	return chart
}

func TestE2EScanOfAFresh129(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t,
		testenv.Options{Release: "1.29", Flags: []string{
			"--runtime-config=networking.k8s.io/v1alpha1=true", "--feature-gates=MultiCIDRServiceAllocator=true",
		}})
	runScan(t, server.Client, "--fail-on=warning").expect(0)
	// The alpha API that its flags turn on is no obstacle, and neither is what the control plane wrote as v1beta3.
	runScan(t, server.Client, "-t", "1.30,1.37", "--fail-on=warning").expect(0)
	runLive(t, server.Kubeconfig, "scan").expectText(0, `test \(1.29\) can move to 1.37 with nothing changed\n`)
}

// A private mount namespace gives the scan a pod's files, and script gives it a terminal.
func TestE2EScanInAPodWithATerminal(t *testing.T) {
	t.Parallel()
	if output, err := exec.Command("unshare", "-rm", "script", "--version").CombinedOutput(); err != nil {
		t.Skipf("this needs util-linux and user namespaces: %v\n%s", err, output)
	}
	server := testenv.Start(t, testenv.Options{})
	server.Apply(t, scanExample(t, "cluster-rbac.yaml"))
	account := server.As(t, "fleetvet", "scan").Through(t,
		func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/pods") {
				time.Sleep(2 * time.Second)
			}
			next.ServeHTTP(w, r)
		})
	address, err := url.Parse(account.Config.Host)
	must(t, err)
	pod := exec.CommandContext(t.Context(), "unshare", "-rm", "sh", "-ec", `mount -t tmpfs none /var/run
		mkdir -p /var/run/secrets/kubernetes.io/serviceaccount; cd /var/run/secrets/kubernetes.io/serviceaccount
		printf %s "$TOKEN" >token; printf %s "$CA" >ca.crt
		script -qec '"$FLEETVET" scan --select-kinds=pods,namespaces' /dev/null`)
	pod.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TERM=xterm", "FLEETVET=" + binary,
		"TOKEN=" + account.Config.BearerToken, "CA=" + string(account.Config.CAData),
		"KUBERNETES_SERVICE_HOST=" + address.Hostname(), "KUBERNETES_SERVICE_PORT=" + address.Port(),
	}
	output, err := pod.CombinedOutput()
	if want := regexp.MustCompile(`(?s)Checked \d+ objects… \r\x1b\[K.*in-cluster \(1.37\)`); err != nil ||
		!want.Match(output) {
		t.Errorf("error %v and output %q, want %s", err, output, want)
	}
}

func TestE2EScanOfAnUpgradeFrom121(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{Release: "1.21"})
	runScan(t, server.Client, "--fail-on=warning").expect(0)
	runScan(t, server.Client, "-t", "1.25", "--fail-on=warning").expect(0)
	runLive(t, server.Kubeconfig, "scan").expectText(0, `test \(1.21\) can move to 1.37 with nothing changed\n`)

	cronJob := func(apiVersion, name string) string {
		return liveFixture(t, "old-cronjob", "$API", apiVersion, "$NAME", name)
	}
	kubectl := func(manifest string, args ...string) {
		runPeer(t, server.Client, nil, testenv.Kubectl(t),
			append(args, "--validate=false", "-f", writeTemp(t, "object.yaml", manifest))...)
	}
	helm := func(driver, release, template string) {
		runPeer(t, server.Client, []string{"HELM_DRIVER=" + driver}, testenv.Helm(t), "upgrade", "--install", release,
			writeChart(t, template))
	}
	kubectl(cronJob("batch/v1beta1", "applied"), "apply")
	kubectl(cronJob("batch/v1beta1", "created"), "create", "--field-manager=operator")
	kubectl(cronJob("batch/v1beta1", "migrated"), "apply")
	kubectl(cronJob("batch/v1", "migrated"), "apply")
	helm("secret", "migrated", cronJob("batch/v1beta1", "chart-migrated"))
	helm("secret", "migrated", cronJob("batch/v1", "chart-migrated"))
	helm("configmap", "budget", liveFixture(t, "old-budget"))
	runLive(t, server.Kubeconfig, "scan").
		expectText(0, `test \(1.21\) can move to 1.24 with nothing changed; batch/v1beta1 CronJob was removed in `+
			`Kubernetes 1.25`)

	helm("secret", "shop", liveFixture(t, "old-ingress"))
	kubectl(liveFixture(t, "pod-security-policy"), "apply")
	records := []struct{ obj, hint string }{
		{"CronJob applied apiVersion last-applied", "use batch/v1, under which the object is valid"},
		{"CronJob created apiVersion field-manager operator", "use batch/v1$"},
		{"PodDisruptionBudget web apiVersion helm-release default/budget", "use policy/v1, under which the object is valid"},
		{"Ingress web apiVersion helm-release default/shop", "use networking.k8s.io/v1, and change spec.backend"},
		{"PodSecurityPolicy open apiVersion last-applied", "no successor"},
	}
	var today, after []string
	for _, record := range records {
		today = append(today, `^warning deprecated-api `+record.obj+` \[{test 1.21}\] .*`+record.hint)
		after = append(after, `^error removed-api `+record.obj+` upgrade \[{test 1.25}\] .*`+record.hint)
	}
	runScan(t, server.Client).expect(0, today...)
	// Of the stored objects, only the one that no later server can convert is at fault.
	runScan(t, server.Client, "-t", "1.25").expect(1, slices.Concat(after, []string{
		`^error removed-api PodSecurityPolicy open apiVersion upgrade`,
		`^warning removed-api-requested .* batch/v1beta1 CronJob`,
		`^warning removed-api-requested .* policy/v1beta1 PodDisruptionBudget`,
	})...)
	runLive(t, server.Kubeconfig, "scan").
		expectText(0, `test \(1.21\) cannot move to the next release yet; extensions/v1beta1 Ingress .*1.22`)
	// Two groups serve the Ingress.
	runScan(t, server.Client, "--select-kinds=ingress").expect(0, today[3]).expectObjects(1)
}
