package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestScanGivesARoute(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{Flags: []string{"--emulated-version=1.35"}})
	runLive(t, server.Kubeconfig, "scan", "--fail-on=warning").
		expectText(0, `test \(1.35\) can move to 1.37 with nothing changed\n`)

	t.Run("an account that may only list", func(t *testing.T) {
		rights := scanExample(t, "cluster-rbac.yaml")
		server.Apply(t, strings.Replace(rights, "- {nonResourceURLs", "#", 1))
		account := server.As(t, "fleetvet", "scan")
		runScan(t, account, "-t", "1.37", "--fail-on=warning").expect(0, "^skipped test: metrics: .*403")
		runLive(t, account.Kubeconfig, "scan").
			expectText(0, `can move to 1.37 with nothing changed in the part that was scanned; not read: metrics\n`)
		server.Apply(t, rights)
		testenv.Eventually(t, func() error {
			_, err := account.Get(t.Context(), "/metrics")
			return err
		})
		runScan(t, account, "-t", "1.37").expect(0)
	})

	t.Run("metrics that are not the server's", func(t *testing.T) {
		proxy := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path == "/metrics" {
				_, _ = io.WriteString(w, "<html>Sign in</html>")
			} else {
				next.ServeHTTP(w, r)
			}
		})
		runScan(t, proxy, "-t", "1.37").expect(0, "^skipped test: metrics: .*not an API server's metrics")
	})

	for _, obj := range testenv.Objects(t, liveFixture(t, "route")) {
		endpoint, err := server.Resource(obj)
		must(t, err)
		_, err = endpoint.Create(t.Context(), obj, metav1.CreateOptions{})
		must(t, err)
	}
	t.Run("each format", func(t *testing.T) {
		run := func(args ...string) liveRun {
			return runLive(t, server.Kubeconfig, append([]string{"scan", "-t", "1.36,1.37"}, args...)...)
		}
		run().expectText(0, `Amiss already\n- NetworkPolicy default/owned: .*\nBefore 1.37\n- Node behind: .*\n\n`+
			`test \(1.35\) can move to 1.36 with nothing changed; a kubelet of 1.33 .*\(Node behind\); `+
			`2 tasks on the way to 1.37: 1 amiss already, 1 before 1.37\n`)
		run("-o", "markdown").expectText(0, "#### Before 1.37: `test \\(1.35\\)`\n\n- `Node behind: ")
		var report struct {
			Upgrades []struct {
				Newest, Target string
				Route          []struct {
					Release string
					Tasks   []struct {
						Rule    string
						Objects []struct{ Name string }
					}
				}
			}
		}
		must(t, json.Unmarshal([]byte(run("-o", "json").stdout), &report))
		const want = "[{1.36 1.37 [{1.35 [{removed-api-reference [{owned}]}]} {1.37 [{kubelet-skew [{behind}]}]}]}]"
		if got := fmt.Sprint(report.Upgrades); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		run("--ignore-kinds=node").expectText(0, `can move to 1.37 .* in the part that was scanned; .*; not read: nodes\n`)
		run("--config", writeTemp(t, configName, "ignore: [{rule: kubelet-skew}]")).
			expectText(0, `can move to 1.37 with nothing changed; 1 task on the way`)
	})
}
