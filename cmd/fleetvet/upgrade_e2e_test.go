//go:build e2e

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// readyReleases are those that need no build of their own.
var readyReleases = []string{
	"1.21", "1.22", "1.23", "1.24", "1.25", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34", "1.37",
}

func TestE2EUpgradeOfFreshClusters(t *testing.T) {
	t.Parallel()
	for _, release := range append([]string{"1.20"}, readyReleases[:len(readyReleases)-1]...) {
		t.Run(release, func(t *testing.T) {
			server := testenv.Start(t, testenv.Options{Release: release})
			// What the control plane itself asks for must not count as a client's.
			server.StartControllers(t, "*")
			testenv.Eventually(t, func() error {
				_, err := server.Get(t.Context(), "/api/v1/namespaces/default/serviceaccounts/default")
				return err
			})
			runScan(t, server.Client, "-t", "1.37", "--fail-on=warning").expect(0)
		})
	}
}

// An upgradeTrial holds one scan of a 1.21 cluster to what then happens to it.
type upgradeTrial struct {
	*testing.T
	server    *testenv.Server
	client    *kubernetes.Clientset
	objects   []*unstructured.Unstructured
	predicted jsonReport
	release   string
}

func TestE2EUpgradeFrom121(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{Release: "1.21"})
	u := &upgradeTrial{T: t, server: server, client: kubernetes.NewForConfigOrDie(server.Config)}
	u.objects = testenv.Objects(t, liveFixture(t, "upgrade-stored", "$SERVER", server.Config.Host))
	for _, obj := range u.objects {
		endpoint, err := server.Resource(obj)
		must(t, err)
		_, err = endpoint.Create(t.Context(), obj, metav1.CreateOptions{}) // which leaves no record of its fields
		must(t, err)
	}
	must(t, u.helm("early", "batch/v1beta1"))
	must(t, u.helm("web", "batch/v1beta1"))
	scan := runScan(t, server.Client, "-t", "1.37")
	u.predicted = scan.report()
	scan.expect(1, strings.Split(strings.TrimSpace(testenv.Fixture(t, "live/upgrade-findings.txt")), "\n")...)

	for _, u.release = range readyReleases {
		if u.release != "1.21" {
			server.Upgrade(t, u.release)
		}
		u.tryUpdates()
		u.tryPods()
		u.tryWebhook()
		switch u.release {
		case "1.24":
			must(t, u.helm("early", "batch/v1"))
		case "1.25":
			u.tryHelm()
		}
	}
}

// hold compares what the server did with whether the scan has a finding, by rule and message, that holds by now.
func (u *upgradeTrial) hold(name, pattern string, happened bool, detail any) {
	u.Helper()
	isPredicted := false
	for _, found := range u.predicted.Findings {
		holds := found.Onset == "already" || found.BreaksIn != "" && found.BreaksIn <= u.release
		isPredicted = isPredicted ||
			holds && found.Object.Name == name && regexp.MustCompile(pattern).MatchString(found.Rule+" "+found.Message)
	}
	if isPredicted != happened {
		u.Errorf("%s on %s: %q is predicted: %t, but happened: %t (%v)",
			name, u.release, pattern, isPredicted, happened, detail)
	}
}

func (u *upgradeTrial) tryUpdates() {
	for _, obj := range u.objects {
		endpoint, err := u.server.Resource(obj)
		if err == nil {
			patch := fmt.Sprintf(`{"metadata": {"annotations": {"example.com/seen-on": %q}}}`, u.release)
			_, err = endpoint.Patch(u.Context(), obj.GetName(), "application/merge-patch+json", []byte(patch),
				metav1.PatchOptions{})
		}
		u.hold(obj.GetName(), "^removed-api |its next update is refused", err != nil, err)
	}
}

// tryPods has real controllers make every pod anew.
func (u *upgradeTrial) tryPods() {
	core, all := u.client.CoreV1(), metav1.ListOptions{}
	for _, namespace := range []string{"shop", "locked"} {
		must(u, core.Pods(namespace).DeleteCollection(u.Context(), metav1.DeleteOptions{}, all))
		must(u, core.Events(namespace).DeleteCollection(u.Context(), metav1.DeleteOptions{}, all))
	}
	if !u.server.StartControllers(u, "deployment,replicaset,statefulset") {
		return
	}
	for _, obj := range u.objects {
		if obj.GetAPIVersion() != "apps/v1" {
			continue
		}
		name, pod, refusal := obj.GetName(), (*corev1.Pod)(nil), ""
		testenv.Eventually(u, func() error {
			pods, err := core.Pods(obj.GetNamespace()).List(u.Context(), metav1.ListOptions{LabelSelector: "app=" + name})
			if err == nil && len(pods.Items) > 0 {
				pod = &pods.Items[0]
				return nil
			}
			events, err := core.Events(obj.GetNamespace()).List(u.Context(),
				metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
			must(u, err)
			i := slices.IndexFunc(events.Items, func(e corev1.Event) bool {
				return strings.HasPrefix(e.InvolvedObject.Name, name)
			})
			if i < 0 {
				return fmt.Errorf("%s on %s has neither a pod nor a refusal", name, u.release)
			}
			refusal = events.Items[i].Message
			return nil
		})
		u.hold(name, "^pods-refused ", pod == nil, refusal)
		if name == "seccomp" && pod != nil {
			profile := pod.Spec.SecurityContext.SeccompProfile
			u.hold(name, "^server-warning seccomp.*non-functional", profile == nil, profile)
		}
	}
}

func (u *upgradeTrial) tryWebhook() {
	ingress := testenv.Objects(u, liveFixture(u, "ingress"))[0]
	endpoint, err := u.server.Resource(ingress)
	must(u, err)
	_, err = endpoint.Create(u.Context(), ingress, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	u.hold("old-rules", "^removed-api-reference ", err == nil, err)
}

func (u *upgradeTrial) run(program string, args ...string) error {
	command := exec.CommandContext(u.Context(), program, args...)
	command.Dir, command.Env = u.TempDir(), []string{
		"KUBECONFIG=" + u.server.Kubeconfig, "HOME=" + u.TempDir(),
		"PATH=" + filepath.Dir(testenv.Kubectl(u)) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

func (u *upgradeTrial) helm(release, apiVersion string) error {
	chart := writeChart(u.T, liveFixture(u, "old-cronjob", "$API", apiVersion, "$NAME", release))
	return u.run(testenv.Helm(u), "upgrade", "--install", "-n", "shop", release, chart)
}

// tryHelm follows both hints. The commands that rewrite a record are the manual's own.
func (u *upgradeTrial) tryHelm() {
	must(u, u.helm("early", "batch/v1"))
	err := u.helm("web", "batch/v1")
	u.hold("web", "^removed-api ", err != nil, err)
	scan := func() liveRun { return runScan(u.T, u.server.Client, "-n", "shop", "--select-kinds=cronjob") }
	scan().expect(1, `^error removed-api CronJob web .* Helm cannot upgrade the release until the manifest in `+
		`secret/sh.helm.release.v1.web.v1 is rewritten`)
	page, err := os.ReadFile(filepath.Join(repository, "docs", "upgrades.md"))
	must(u, err)
	must(u, u.run("sh", "-ec", regexp.MustCompile("(?ms)^record=[^`]*").FindString(string(page))))
	must(u, u.helm("web", "batch/v1"))
	scan().expect(0)
}
