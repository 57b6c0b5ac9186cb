package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestReferencesToALiveCluster(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	running := liveFixture(t, "references-running")
	namespace := inNewNamespace(t, server.Client, running)
	file := writeTemp(t, "shop.yaml", liveFixture(t, "references"))
	check := func(client *testenv.Client, args ...string) liveRun {
		args = append([]string{"check", "--context", "test", "-n", namespace, "-o", "json", file}, args...)
		return runLive(t, client.Kubeconfig, args...)
	}

	run := check(server.Client).expect(1,
		`^error already-allocated Service sessions .* node port 30005 is taken by the running Service .*/api`,
		`^warning missing-key Deployment web .* the live Secret "db" has no key "user"`,
		`^warning missing-object Deployment web .* ConfigMap "settings" is neither in the input nor in namespace`,
		`^warning missing-port Ingress api .* the live Service "api" has no port 8080`,
		`^warning no-pods-selected Service search `)
	if strings.Contains(run.stdout, "hunter2") {
		t.Error("the report shows a Secret's value")
	}

	base := writeTemp(t, "base.yaml", strings.ReplaceAll(running, "$NS", namespace))
	check(server.Client, "--base", base).expect(0,
		`^warning already-allocated Service sessions .* until that is deleted`,
		`^warning missing-object Deployment web .* the change removes Secret "db"`,
		`^warning missing-object Deployment web .* ConfigMap "settings" is neither`,
		`^warning missing-object Ingress api .* the change removes Service "api"`,
		`^warning no-pods-selected Service sessions .* the change removes Deployment "cache"`,
		`^warning no-pods-selected Service search `)

	// What may not be read is not missing.
	run = check(server.As(t, namespace, "nobody"))
	said := strings.Join(run.lines(), "\n")
	if run.code != 0 || len(run.report().Findings) > 0 || !strings.Contains(said, "skipped test: Secret: references") {
		t.Errorf("exit code %d with no rights:\n%s", run.code, said)
	}
}

// An error means that the server refuses a Service, and no finding that it takes them all.
func TestClashesAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	for round := range 16 {
		// A server picks these low ports only when it is asked for them.
		namespace, firstPort := server.Namespace(t), 30010+4*round
		service := func(name, port int) string {
			nodePort := fmt.Sprint(", nodePort: ", firstPort+port)
			if port < 0 {
				nodePort = ""
			}
			return liveFixture(t, "node-port-service", "$NAME", fmt.Sprint("s", name), "$NS", namespace,
				"$PROTOCOL", []string{"TCP", "UDP"}[name%2], "$NODE_PORT", nodePort)
		}
		server.Apply(t, service(0, 0)+service(1, 1))
		change := ""
		for _, name := range random.Perm(4)[:3] {
			change += service(name, random.IntN(5)-1)
		}
		file := writeTemp(t, "change.yaml", change)
		run := runLive(t, server.Kubeconfig, "check", "--context", "test", "--apply", "server-side", "-o", "json", file)

		isRefused := false
		for _, obj := range testenv.Objects(t, change) {
			services, err := server.Resource(obj)
			must(t, err)
			_, err = services.Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "testenv"})
			if err != nil && !strings.Contains(err.Error(), "already allocated") {
				t.Fatal(err)
			}
			isRefused = isRefused || err != nil
		}
		if verdicts[isRefused]++; run.code != 0 && !isRefused || len(run.lines()) == 0 && isRefused {
			t.Errorf("refused: %t, but fleetvet says %q of\n%s", isRefused, run.lines(), change)
		}
	}
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the rounds have only one verdict: %v", verdicts)
	}
}
