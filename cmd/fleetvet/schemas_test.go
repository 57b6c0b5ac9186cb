package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

const thingsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.pulled.example.com}
spec:
  group: pulled.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0, message: must be even}]}
`

// plainCRD has no CEL rule, but much that only the server's own code can judge.
const plainCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: plains.plain.example.com}
spec:
  group: plain.example.com
  scope: Namespaced
  names: {kind: Plain, plural: plains}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [paused]
          properties:
            paused: {type: boolean, default: false}
            port: {x-kubernetes-int-or-string: true}
            note: {type: string, nullable: true}
            old: {type: string, description: "Deprecated: use note."}
            free: {type: object, x-kubernetes-preserve-unknown-fields: true}
            inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            tags: {type: array, maxItems: 2, items: {type: string}, x-kubernetes-list-type: set}
`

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
	server.Apply(t, thingsCRD+"---"+plainCRD)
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
