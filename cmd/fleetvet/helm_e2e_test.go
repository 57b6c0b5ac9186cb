//go:build e2e

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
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
			run("render", "--set", "extra=a").expectText(0, `kubernetes: v1\.34\.[1-9]`)
			run("diff", "--set", "level=debug").expectText(0, `settings: .*hidden, changed`)

			server.Apply(t, liveFixture(t, "helm-bystanders", "$NS", namespace))
			printed := run("render", "--show-secrets", "--set", "print=other")
			if printed.expectText(0, `"token"`); strings.Contains(printed.stdout, "canary") ||
				strings.Contains(printed.stdout, "Y2FuYXJ5") {
				t.Errorf("the chart has printed a Secret:\n%s", printed.stdout)
			}

			for _, name := range []string{"nobodys", "anothers"} {
				run("check", "-o", "json", "--set", "extra="+name).expect(1, `^error apply-refused ConfigMap `+name)
				if upgrades("--set", "extra="+name) {
					t.Errorf("Helm takes over %s", name)
				}
			}
			if run("check", "-o", "json", "--set", "extra=adopted").expect(0); !upgrades("--set", "extra=adopted") {
				t.Error("Helm does not adopt what has its marks")
			}
			run("check", "--release-name", "second", "--set", "extra=adopted").expectText(1, `belongs to the release \S+/web`)
			unmark := exec.Command(testenv.Kubectl(t), "--kubeconfig", server.Kubeconfig, "-n", namespace,
				"label", "configmap", "adopted", "app.kubernetes.io/managed-by-")
			must(t, unmark.Run())
			if run("check", "-o", "json", "--set", "extra=adopted").expect(0); !upgrades("--set", "extra=adopted") {
				t.Error("Helm refuses an object of its own that has lost a mark")
			}

			run("check", "-o", "json", "--set", "app=shop").expect(1, `^error immutable-field Deployment web`)
			if upgrades("--set", "app=shop") {
				t.Error("Helm changes the selector")
			}
		})
	}
}

// TestE2EValuesAreThoseOfHelm3 lays random values with nulls over a chart and its subchart.
func TestE2EValuesAreThoseOfHelm3(t *testing.T) {
	t.Parallel()
	helm, random := testenv.Helm319(t), rand.New(rand.NewPCG(1, 1))
	var values func(depth int) any
	values = func(depth int) any {
		if depth < 2 && random.IntN(2+depth*2) < 2 {
			return []any{nil, random.IntN(9)}[random.IntN(2)]
		}
		fields := map[string]any{}
		for range random.IntN(4) {
			fields[string(rune('a'+random.IntN(2)))] = values(max(depth-1, 0))
		}
		return fields
	}
	printed := regexp.MustCompile(`is-[\w+/=]+`)
	for range 40 {
		folder := t.TempDir()
		write := func(name, text string) { sourcetest.Write(t, filepath.Join(folder, name), text) }
		written := ""
		for _, name := range []string{"given.yaml", "values.yaml", "charts/sub/values.yaml"} {
			text, _ := json.Marshal(map[string]any{"a": values(1), "b": values(2), "sub": values(2), "global": values(2)})
			write(name, string(text)+"\n---\nlater: 1\n")
			written += fmt.Sprintln(name, string(text))
		}
		write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0"+
			[]string{"}", ", dependencies: [{name: sub, version: 1.0.0}]}"}[random.IntN(2)])
		write("charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}")
		write("templates/a.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {all: is-{{ toJson .Values | b64enc }} }}")
		outputOf := func(program string, args ...string) string {
			command := exec.Command(program, append(args, "-f", filepath.Join(folder, "given.yaml"), folder)...)
			command.Env = []string{"HOME=" + folder}
			output, _ := command.Output()
			text, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(printed.FindString(string(output)), "is-"))
			return string(text)
		}
		if got, want := outputOf(binary, "render", "--apply", "helm3"), outputOf(helm, "template"); got != want || got == "" {
			t.Errorf("with\n%sgot  %s\nwant %s", written, got, want)
		}
	}
}
