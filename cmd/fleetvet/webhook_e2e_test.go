//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// The steps build on one another, in a real Karmada with the members "new" (1.37) and "old" (1.29).
func TestE2EWebhook(t *testing.T) {
	t.Parallel()
	client := testenv.NewCertificate(t)
	plane, kubectl := testenv.StartKarmada(t, testenv.Options{Flags: []string{presenting(t, client)}}), testenv.Kubectl(t)
	members := map[string]*testenv.Server{
		"new": testenv.Start(t, testenv.Options{}), "old": testenv.Start(t, testenv.Options{Release: "1.29"}),
	}
	account := webhookAccount(t, plane.Server)
	for name, member := range members {
		plane.Join(t, name, member.Client, map[string]string{"env": "prod"})
		member.Apply(t, scanExample(t, "member-rbac.yaml"))
		awaitText(t, account, "/apis/cluster.karmada.io/v1alpha1/clusters/"+name+"/proxy/version", "gitVersion")
	}
	hook := startWebhook(t, account, plane.Certificate, "--client-ca-file", client.File)
	hook.register(t, plane.Server)
	hook.await(t, `members{schemas="own"}`, 2)

	cache := t.TempDir()
	// run gives kubectl the manifests as a dry run and then for real, and wants the same answer from both.
	run := func(verb, manifests string, code int, want string) {
		t.Helper()
		var answers []string
		for _, dryRun := range []string{"server", "none"} {
			var stderr strings.Builder
			command := exec.CommandContext(t.Context(), kubectl, "--kubeconfig", plane.Kubeconfig, "--cache-dir", cache, verb,
				"-f", "-", "--dry-run="+dryRun)
			command.Stdin, command.Stderr = strings.NewReader(strings.ReplaceAll(manifests, "$NS", "shop")), &stderr
			_ = command.Run()
			if answers = append(answers, stderr.String()); command.ProcessState.ExitCode() != code ||
				!regexp.MustCompile(want).MatchString(stderr.String()) {
				t.Fatalf("kubectl %s --dry-run=%s exits with %d, want %d and %s in:\n%s", verb, dryRun,
					command.ProcessState.ExitCode(), code, want, &stderr)
			}
		}
		if answers[0] != answers[1] {
			t.Errorf("a dry run says:\n%s\nand the real one:\n%s", answers[0], answers[1])
		}
	}
	const silence, deployments = `^$`, "/apis/apps/v1/namespaces/shop/deployments"
	delivered := func(name, text string) (all string) {
		for _, member := range []string{"new", "old"} {
			all += string(awaitText(t, members[member].Client, deployments+"/"+name, text))
		}
		return all
	}
	withEnv := strings.Replace(liveDeployment(t, "frontend", ""), "image: app",
		"image: app, env: [{name: REGION, value: default}]", 1)
	annotated := strings.Replace(liveDeployment(t, "cart", ""), "metadata: {labels:",
		`metadata: {annotations: {prometheus.io/scrape: "true"}, labels:`, 1)
	plane.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	run("apply", withEnv+annotated+livePlacement(t, "shop", "{apiVersion: apps/v1, kind: Deployment}", ""), 0, silence)
	before := delivered("frontend", "REGION") + delivered("cart", "scrape")

	envMap := repositoryFile(t, "testdata/examples/overrides/env-map.yaml")
	run("apply", envMap, 1, `denied the request: .*\n- Deployment shop/frontend: env must be a list, but the `+
		`override sets a map .*`+
		`OverridePolicy shop/frontend at spec.overrideRules\[0\].overriders.plaintext\[0\].*on: new \(1.37\); old `+
		`\(1.29\); hint: write it as: \[{name: bad, value: bad1}\]`)
	awaitText(t, plane.Client, "/apis/policy.karmada.io/v1alpha1/overridepolicies", `"items":[]`)
	if after := delivered("frontend", "REGION") + delivered("cart", "scrape"); after != before {
		t.Errorf("the members held:\n%s\nand now:\n%s", before, after)
	}

	run("apply", strings.Replace(envMap, "{bad: bad1}", "[{name: bad, value: bad1}]", 1), 0, silence)
	delivered("frontend", `{"name":"bad","value":"bad1"}`)

	run("apply", repositoryFile(t, "testdata/examples/overrides/annotation-map.yaml"), 0,
		`^Warning: Deployment shop/cart: add replaces the whole map at spec.template.metadata.annotations, which loses `+
			`"prometheus.io/scrape" .*\n$`)
	if cart := delivered("cart", `"annotations":{"test":"1"}`); strings.Contains(cart, `"prometheus.io/scrape"`) {
		t.Errorf("the annotation was not wiped after all:\n%s", cart)
	}

	// An override that comes before its template is sound as far as can be told, and the template is warned.
	early := liveOverride(t, "early", "late", "operator: replace, path: /spec/minReadySeconds, value: 1")
	run("apply", early, 0, `^$`)
	hook.await(t, `cached_objects{resource="overridepolicies.policy.karmada.io"}`, 3)
	run("apply", liveDeployment(t, "late", ""), 0,
		`^Warning: will not reach members: Deployment shop/late: cannot replace /spec/minReadySeconds.*OverridePolicy `+
			`shop/early.*\n$`)
	awaitText(t, plane.Client, "/api/v1/namespaces/shop/events", "ApplyOverridePolicyFailed")
	run("apply", strings.Replace(early, "name: early", "name: early, labels: {team: shop}", 1), 0, silence)
	run("apply", strings.Replace(early, "replace", "add", 1), 0, silence)
	delivered("late", `"minReadySeconds":1`)
	run("delete", early, 0, silence)

	if unchecked := hook.metric(t, `fleetvet_webhook_reviews_total{outcome="unchecked"}`); unchecked != 0 {
		t.Errorf("%v reviews went unchecked", unchecked)
	}
}

// presenting returns the flag with which an API server shows a certificate to webhooks, by the documented
// configuration.
func presenting(t *testing.T, client testenv.Certificate) string {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"kubeconfig": testenv.Fixture(t, "live/webhook-client-kubeconfig.yaml",
			"$CERTIFICATE", client.File, "$KEY", client.KeyFile),
		"admission.yaml": strings.ReplaceAll(repositoryFile(t, "docs/webhook/admission.yaml"), "/etc/fleetvet-client",
			folder),
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return "--admission-control-config-file=" + filepath.Join(folder, "admission.yaml")
}
