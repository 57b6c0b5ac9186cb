package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

const plainObject = "{apiVersion: plain.example.com/v1, kind: Plain, metadata: {namespace: $NS, name: plain}}"

func awaitOpenAPI(t *testing.T, client *testenv.Client, path, word string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if text, err := client.Get(t.Context(), path); !strings.Contains(string(text), word) {
			return fmt.Errorf("%s lacks %s (%w)", path, word, err)
		}
		return nil
	})
}

func TestSchemasPull(t *testing.T) {
	server := testenv.Shared(t, "")
	server.Apply(t, liveFixture(t, "things-crd")+liveFixture(t, "plain-crd"))
	// This user may not list CRDs, and so has only what OpenAPI tells of them.
	nobody := server.As(t, server.Namespace(t), "nobody")
	awaitOpenAPI(t, nobody, "/openapi/v3/apis/pulled.example.com/v1", "Thing")
	awaitOpenAPI(t, nobody, "/openapi/v3/apis/plain.example.com/v1", "Plain")
	params := scriptParams("")
	params.Files = []string{filepath.Join(repository, "testdata", "pull.txtar")}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("KUBECONFIG", testenv.Kubeconfig(t, map[string]*testenv.Client{"admin": server.Client, "nobody": nobody}))
		return setup(env)
	}
	testscript.Run(t, params)
}

func TestSnapshotOfAdmission(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, liveFixture(t, "admission-rules"))
	if plain := runLive(t, server.Kubeconfig, "schemas", "pull", "--context", "test").stdout; !strings.Contains(plain,
		`"version":1,`) || strings.Contains(plain, "recorded-limits") {
		t.Error("a snapshot holds objects that nobody asked for")
	}
	pulled := runLive(t, server.Kubeconfig, "schemas", "pull", "--context", "test", "--admission")
	pulled.expectText(0, `"version":2,.*recorded-param`)
	if strings.Contains(pulled.stdout, "CANARY") || strings.Contains(pulled.stdout, "Q0FOQVJZ") {
		t.Error("the snapshot holds what may be secret")
	}
	workloads := writeTemp(t, "web.yaml", liveFixture(t, "admission-snapshot", "$NS", namespace))
	runLive(t, server.Kubeconfig, "check", "-o", "json", "--schema-location", writeTemp(t, "prod.json", pulled.stdout),
		workloads).expect(1,
		`^error admission-refused Deployment many spec.replicas .*too many replicas`,
		`^error pods-refused Deployment large .*limits.cpu .*LimitRange recorded-limits: maximum cpu`,
		`^skipped ValidatingAdmissionPolicy .*-secret: its param, Secret .* is not in view`)
	runLive(t, server.As(t, namespace, "nobody").Kubeconfig, "schemas", "pull", "--context", "test", "--admission").
		expectText(3, `limitranges cannot be listed`)
}
