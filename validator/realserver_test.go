package validator

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// A comparison puts the same documents to a real server and to a Validator.
type comparison struct {
	t         *testing.T
	server    *testenv.Server
	http      *http.Client
	validator *Validator
	set       *schemas.Set
}

// An answer is what the server said to a dry run.
type answer struct {
	// refusal is empty if the server would create the object.
	refusal  string
	stored   object.Document
	warnings []string
	// undecided says that the answer depends on what the cluster holds or allows.
	undecided bool
}

// dependsOnCluster matches the refusals that come from the test server's own ranges and admission plugins.
var dependsOnCluster = regexp.MustCompile(`not in the valid range|healthCheckNodePort: Invalid value|failed to ` +
	`allocate IP|when serviceAccountName is not set`)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func readDocuments(t *testing.T, glob string) (docs []object.Document) {
	t.Helper()
	for _, file := range must(filepath.Glob(glob))(t) {
		for _, obj := range testenv.Objects(t, string(must(os.ReadFile(file))(t))) {
			docs = append(docs, obj.Object)
		}
	}
	if len(docs) == 0 {
		t.Fatalf("no objects in %s", glob)
	}
	return docs
}

// newComparison defines, on both sides, the CRDs among docs that have a resource there.
func newComparison(t *testing.T, server *testenv.Server, release schemas.Release, docs []object.Document) *comparison {
	t.Helper()
	c := &comparison{t: t, server: server, http: must(rest.HTTPClientFor(server.Config))(t), validator: &Validator{},
		set: schemas.Catalog(release)}
	var crds []object.Document
	for _, crd := range docs {
		if crd["kind"] == "CustomResourceDefinition" && slices.ContainsFunc(docs, func(doc object.Document) bool {
			return doc["kind"] == object.Field[string](crd, "spec", "names", "kind")
		}) && c.post(crd, "").refusal == "" {
			crds = append(crds, crd)
		}
	}
	c.set = c.set.With(schemas.FromCRDs(crds...))
	for _, doc := range docs {
		if kind := c.kindOf(doc); kind != nil && kind.Custom != nil {
			testenv.Eventually(t, func() error {
				_, err := server.Get(t.Context(), collectionOf(kind))
				return err
			})
		}
	}
	return c
}

// kindOf returns nil for a kind that the release does not serve.
func (c *comparison) kindOf(doc object.Document) *schemas.Kind {
	obj := object.RefOf(doc)
	if kind := must(c.set.Lookup(obj.APIVersion, obj.Kind))(c.t); kind != nil && kind.Served() {
		return kind
	}
	return nil
}

func collectionOf(kind *schemas.Kind) string {
	path := "/apis/" + kind.APIVersion
	if kind.Group() == "" {
		path = "/api/" + kind.APIVersion
	}
	if kind.Namespaced {
		path += "/namespaces/default"
	}
	return path + "/" + kind.Resource
}

// ask makes a dry run with or without strict validation, and returns both sides' view of it.
func (c *comparison) ask(doc object.Document, isStrict bool) (answer, Response) {
	request := Request{Object: object.New(doc), Options: structure.Options{FromServer: !isStrict}}
	query := "?dryRun=All"
	if isStrict {
		query += "&fieldValidation=Strict"
	}
	return c.post(doc, query), c.validator.ValidateOn(c.t.Context(), c.set, request)
}

func (c *comparison) post(doc object.Document, query string) (said answer) {
	t := c.t
	address := c.server.Config.Host + collectionOf(c.kindOf(doc)) + query
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, address,
		bytes.NewReader(must(json.Marshal(doc))(t))))(t)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return answer{refusal: err.Error(), undecided: true} // a server that panics hangs up
	}
	defer func() { _ = response.Body.Close() }()
	body := must(io.ReadAll(response.Body))(t)
	if err := utiljson.Unmarshal(body, &said.stored); err != nil {
		return answer{refusal: string(body), undecided: true}
	}
	switch response.StatusCode {
	case http.StatusCreated, http.StatusConflict: // a name is found to be taken only after validation
		said.warnings = response.Header.Values("Warning")
		said.undecided = response.StatusCode == http.StatusConflict
	default:
		said.refusal = object.Field[string](said.stored, "message")
		// The 1.20 server takes an empty string in a custom resource for null, which is a known miss.
		said.undecided = response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusNotFound ||
			dependsOnCluster.MatchString(said.refusal) ||
			c.set.Release == 20 && strings.Contains(said.refusal, "in body must be of type") &&
				strings.Contains(said.refusal, `: "null"`)
	}
	return said
}

// eachValue visits every value below a document's root, parents first, in a fixed order.
func eachValue(node any, path object.Path, visit func(object.Path, any)) {
	if len(path) > 0 {
		visit(path, node)
	}
	for i, item := range object.Field[[]any](node) {
		eachValue(item, path.Item(i), visit)
	}
	fields := object.Field[object.Document](node)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		eachValue(fields[key], path.Child(key), visit)
	}
}

func withSeverity(response Response, severity finding.Severity) (messages []string) {
	for _, found := range response.Findings {
		if found.Severity == severity {
			messages = append(messages, found.Path.String()+": "+found.Message)
		}
	}
	return messages
}
