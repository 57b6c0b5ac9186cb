package schemas

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// templateFields are the variables of a kubeconform template.
type templateFields struct {
	NormalizedKubernetesVersion, StrictSuffix           string
	ResourceKind, ResourceAPIVersion, Group, KindSuffix string
}

func fieldsOf(api API) templateFields {
	// For the core API, kubeconform's group is the version.
	group, _, _ := strings.Cut(api.APIVersion, "/")
	short, _, _ := strings.Cut(group, ".")
	fields := templateFields{
		StrictSuffix: "-strict", ResourceKind: strings.ToLower(api.Kind), ResourceAPIVersion: api.Version(),
		Group: group, KindSuffix: "-" + strings.ToLower(short),
	}
	if api.Group() != "" {
		fields.KindSuffix += "-" + strings.ToLower(api.Version())
	}
	return fields
}

var (
	// schemaFileName matches the JSON Schemas of the folder layouts, which need not be searched for CRDs.
	schemaFileName = regexp.MustCompile(`[-_]v\d+((alpha|beta)\d+)?\.json$`)
	// plainAPI matches the names that are safe to put in a path or URL.
	plainAPI = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+ [A-Z][A-Za-z0-9-]*$`)
)

// folderLayouts are those of the CRDs-catalog, of `schemas export`, and of kubeconform's own trees.
func folderLayouts(base string) []string {
	base = strings.TrimSuffix(base, "/")
	return []string{
		base + "/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
		base + "/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
		base + "/{{.ResourceKind}}{{.KindSuffix}}.json",
		base + "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json",
		base + "/master-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json",
	}
}

func parseTemplates(patterns ...string) (templates []*template.Template, err error) {
	for _, pattern := range patterns {
		parsed, err := template.New("location").Parse(pattern)
		if err == nil {
			err = parsed.Execute(io.Discard, templateFields{})
		}
		if err != nil {
			return nil, err
		}
		templates = append(templates, parsed)
	}
	return templates, nil
}

// A templateSource reads each kind's JSON Schema from where a template says, once.
type templateSource struct {
	ctx       context.Context
	templates []*template.Template
	release   Release
	read      func(ctx context.Context, address string) ([]byte, error)
	found     memo.Map[schema.GroupVersionKind, *Kind]
}

func (t *templateSource) Lookup(apiVersion, kind string) (*Kind, error) {
	api := API{APIVersion: apiVersion, Kind: kind}
	return t.found.Try(api.GroupVersionKind(), func() (*Kind, error) { return t.find(api) })
}

func (t *templateSource) Kinds() iter.Seq[*Kind] { return kindMap{}.Kinds() }

func (t *templateSource) find(api API) (*Kind, error) {
	if !plainAPI.MatchString(api.String()) {
		return nil, nil
	}
	fields := fieldsOf(api)
	fields.NormalizedKubernetesVersion = "v" + t.release.String() + ".0"
	for _, pattern := range t.templates {
		var address strings.Builder
		if err := pattern.Execute(&address, fields); err != nil {
			return nil, err
		}
		text, err := t.read(t.ctx, address.String())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		kind, err := readJSONSchema(api, text)
		if err != nil {
			return nil, fmt.Errorf("%s is not a JSON Schema: %w", shown(address.String()), err)
		}
		if kind != nil {
			kind.Address = shown(address.String())
			return kind, nil
		}
	}
	return nil, nil
}

// readJSONSchema returns nil if the schema says that it is another kind's: file names do not tell all groups apart.
func readJSONSchema(api API, text []byte) (*Kind, error) {
	var root map[string]any
	if err := json.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	from := jsonSchemaDialect
	if named := apisIn(root); named != nil {
		if !slices.ContainsFunc(named, func(other API) bool { return other.String() == api.String() }) {
			return nil, nil
		}
		from = publishedDialect
	}
	stored := map[string]json.RawMessage{}
	for _, keyword := range []string{"definitions", "$defs"} {
		for name := range object.Field[object.Document](root, keyword) {
			definition, err := json.Marshal(convertDefinition(name, object.Field[object.Document](root, keyword, name), from))
			if err != nil {
				return nil, err
			}
			stored[name] = definition
		}
	}
	api.Namespaced = true // a schema does not say, and most kinds are
	kind := newKind(api, definitionsIn(stored), func() *Schema { return withTypeMeta(convert(root, from)) })
	kind.UnrunRules = bytes.Contains(text, celMarker)
	return kind, nil
}
