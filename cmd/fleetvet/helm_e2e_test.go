//go:build e2e

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// TestE2EChartsAreJudgedAsHelmUpgradesThem asks each Helm too, wherever fleetvet gives a verdict.
func TestE2EChartsAreJudgedAsHelmUpgradesThem(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "1.34")
	chart := filepath.Join(repository, "cmd", "fleetvet", "testdata", "live", "chart")
	for name, helm := range map[string]string{"helm3": testenv.Helm(t), "helm4": testenv.Helm4(t)} {
		t.Run(name, func(t *testing.T) {
			namespace := server.Namespace(t)
			common := []string{"--kubeconfig", server.Kubeconfig, "-n", namespace, chart}
			run := func(args ...string) liveRun { return runLive(t, server.Kubeconfig, append(args, common...)...) }
			upgrades := func(args ...string) bool {
				command := exec.Command(helm, append(append([]string{"upgrade", "--install", "web"}, args...), common...)...)
				command.Env = []string{"HOME=" + t.TempDir()}
				output, err := command.CombinedOutput()
				t.Logf("%s", output)
				return err == nil
			}

			run("check", "-o", "json").expect(0)
			if !upgrades() {
				t.Fatal("Helm does not install the chart")
			}
			run("check", "-o", "json").expect(0)
			if diff := run("diff"); diff.code != 0 || strings.Contains(diff.stdout, "@@") {
				t.Errorf("exit code %d, and a change though only what is random differs:\n%s", diff.code, diff.stdout)
			}
			run("diff", "--set", "level=debug").expectText(0, `settings: .*hidden, changed`)

			server.Apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: `+namespace+
				`, annotations: {note: canary}}, stringData: {token: canary}}`)
			printed := run("render", "--show-secrets", "--set", "print=other")
			if printed.expectText(0, `"token"`); strings.Contains(printed.stdout, "canary") ||
				strings.Contains(printed.stdout, "Y2FuYXJ5") {
				t.Errorf("the chart has printed a Secret:\n%s", printed.stdout)
			}

			run("check", "-o", "json", "--set", "app=shop").expect(1, `^error immutable-field Deployment web`)
			if upgrades("--set", "app=shop") {
				t.Error("Helm changes the selector")
			}
		})
	}
}
