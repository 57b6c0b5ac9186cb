package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestChangesAreJudgedOverTheLiveObjects(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	running := liveFixture(t, "running")
	namespace := inNewNamespace(t, server.Client, running)
	run := func(t *testing.T, edits []string, args ...string) liveRun {
		t.Helper()
		edited := writeTemp(t, "web.yaml", strings.NewReplacer(append(edits, "$NS", namespace)...).Replace(running))
		return runLive(t, server.Kubeconfig, append(args, "--kubeconfig", server.Kubeconfig, edited)...)
	}

	t.Run("nothing changes", func(t *testing.T) {
		run(t, nil, "check", "-o", "json").expect(0)
		if diff := run(t, nil, "diff"); diff.code != 0 || strings.Contains(diff.stdout, "@@") {
			t.Errorf("exit code %d and a difference:\n%s%s", diff.code, diff.stdout, diff.stderr)
		}
	})
	t.Run("an immutable field", func(t *testing.T) {
		run(t, []string{"app: web", "app: shop"}, "check", "-o", "json").expect(1, `^error immutable-field Deployment web`)
	})
	t.Run("the diff has what is written, and nothing that the server has chosen", func(t *testing.T) {
		edits := []string{"web:1", "web:2", "first-canary", "second-canary", "{name: OLD, value: kept}", "{name: NEW}"}
		for _, way := range []string{"", "server-side", "helm3"} {
			diff := run(t, edits, "diff", "--apply="+way)
			changed := regexp.MustCompile(`(?m)^\s*[-+] .*(image|OLD|NEW|clusterIP|nodePort).*`).FindAllString(diff.stdout, -1)
			changed = slices.DeleteFunc(changed, func(line string) bool { return strings.HasPrefix(line, "   ") })
			if len(changed) != 4 || strings.Contains(diff.stdout, "Service") || strings.Contains(diff.stdout, "canary") ||
				!strings.Contains(diff.stdout, "Secret") {
				t.Errorf("--apply=%s:\n%s%s", way, diff.stdout, diff.stderr)
			}
		}
	})
}
