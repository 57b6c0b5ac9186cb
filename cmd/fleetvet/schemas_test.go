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
