package main

import (
	"path/filepath"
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

func TestSchemasPull(t *testing.T) {
	server := testenv.Shared(t, "")
	server.Apply(t, thingsCRD)
	// This user may not list CRDs, and so has only what OpenAPI tells of them.
	nobody := server.As(t, server.Namespace(t), "nobody")
	testenv.Eventually(t, func() error {
		_, err := nobody.Get(t.Context(), "/openapi/v3/apis/pulled.example.com/v1")
		return err
	})
	params := scriptParams("")
	params.Files = []string{filepath.Join(repository, "testdata", "pull.txtar")}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("KUBECONFIG", testenv.Kubeconfig(t, map[string]*testenv.Client{"admin": server.Client, "nobody": nobody}))
		return setup(env)
	}
	testscript.Run(t, params)
}
