package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An API is one version of one kind, as discovery lists it.
type API struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Resource is the plural in the API's URLs; empty where only a schema is known.
	Resource   string `json:"resource,omitempty"`
	Namespaced bool   `json:"namespaced,omitempty"`
	// Verbs is known only for an API pulled from a cluster.
	Verbs []string `json:"verbs,omitempty"`
	// OffByDefault says that the server serves it only when --runtime-config asks.
	OffByDefault bool `json:"offByDefault,omitempty"`
	// Definition names the API's schema; empty where a CRD holds it.
	Definition string `json:"definition,omitempty"`
	// Abridged says that the schema is a CRD's as OpenAPI v2 publishes it, with no defaults and not all its rules.
	Abridged bool `json:"abridged,omitempty"`
}

// Group returns the API group, which is empty for the core API.
func (a API) Group() string { return groupOf(a.APIVersion) }

// Version returns the version within the group.
func (a API) Version() string { return a.APIVersion[strings.LastIndexByte(a.APIVersion, '/')+1:] }

// GroupVersionKind identifies the API.
func (a API) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(a.APIVersion, a.Kind)
}

// String gives "apps/v1 Deployment".
func (a API) String() string { return a.APIVersion + " " + a.Kind }

func groupOf(apiVersion string) string {
	return apiVersion[:max(strings.LastIndexByte(apiVersion, '/'), 0)]
}

// A Kind is an API with its schema, which is compiled when it is first used.
// It is shared, must not be modified, and is safe for concurrent use.
type Kind struct {
	API
	// Custom is set for a kind that a CRD defines.
	Custom *Custom
	// UnrunRules says that the schema mentions CEL rules which cannot be run without the CRD.
	UnrunRules bool
	// Address is the file or URL that its schema was read from, if it is from one of the user's locations.
	Address string

	root      func() (*Schema, error)
	structure func() (*jsonschema.Schema, error)
	whole     func() (*jsonschema.Schema, error)
	// differences holds a *difference for each root that its own has been compared with.
	differences *sync.Map
}

// newKind returns a kind whose schema is what root returns, with its references in shared.
func newKind(api API, shared *definitions, root func() *Schema) *Kind {
	kind := &Kind{API: api, differences: &sync.Map{}}
	kind.root = sync.OnceValues(func() (*Schema, error) { return shared.link(root()) })
	kind.structure = kind.compiledOnce(shared.compileStructure)
	kind.whole = kind.compiledOnce(compileWhole)
	return kind
}

func compileWhole(root *Schema) (*jsonschema.Schema, error) {
	const address = contentURL + "whole"
	text, err := json.Marshal(standalone(root))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(other string) (io.ReadCloser, error) {
		if other != address {
			return nil, fmt.Errorf("it refers to %s; use a standalone schema", other)
		}
		return io.NopCloser(bytes.NewReader(text)), nil
	}
	return compiler.Compile(address)
}

func definedKind(api API, shared *definitions) *Kind {
	return newKind(api, shared, func() *Schema {
		if api.Definition == "" {
			return nil
		}
		return &Schema{Ref: api.Definition}
	})
}

func (k *Kind) compiledOnce(compile func(*Schema) (*jsonschema.Schema, error)) func() (*jsonschema.Schema, error) {
	return sync.OnceValues(func() (*jsonschema.Schema, error) {
		root, err := k.root()
		if err != nil {
			return nil, err
		}
		return compile(root)
	})
}

// Schema returns the schema of the whole object.
func (k *Kind) Schema() (*Schema, error) { return k.root() }
