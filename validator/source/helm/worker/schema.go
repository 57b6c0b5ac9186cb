package worker

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A valuesSchema is compiled as Helm does it, but Helm's own function would read any file or URL that it names.
type valuesSchema struct {
	*jsonschema.Schema
	err error
	ask func(Query) (map[string]any, error)
	// outside has an address if it refers to what it cannot have.
	outside UncheckedSchema
}

// Load lets anything pass for a URN, as Helm does.
func (s *valuesSchema) Load(address string) (any, error) {
	if strings.HasPrefix(address, "urn:") {
		return true, nil
	}
	doc, err := map[string]any(nil), errors.New("only what it names by HTTP is read")
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		doc, err = s.ask(Query{URL: address})
	}
	if err != nil {
		s.outside = UncheckedSchema{Address: address, Cause: err.Error()}
	}
	return doc, err
}

func (r *rendering) compile(text []byte) *valuesSchema {
	const address = "file:///" + chartutil.SchemafileName
	s, compiler := &valuesSchema{ask: r.ask}, jsonschema.NewCompiler()
	compiler.UseLoader(s)
	var doc any
	if doc, s.err = jsonschema.UnmarshalJSON(bytes.NewReader(text)); s.err == nil {
		s.err = compiler.AddResource(address, doc)
	}
	if s.err == nil {
		s.Schema, s.err = compiler.Compile(address)
	}
	return s
}

func (r *rendering) checkSchemas(c *chart.Chart, prefix object.Path) {
	value, _ := prefix.Get(r.values)
	if value == nil {
		return
	}
	if c.Schema != nil {
		if r.schemas[c.Raw[0]] == nil {
			r.schemas[c.Raw[0]] = r.compile(c.Schema)
		}
		at := Position{Origin: r.fileOf(c, chartutil.SchemafileName)}
		switch s := r.schemas[c.Raw[0]]; {
		case s.outside.Address != "":
			s.outside.Chart = c.Name()
			r.Unchecked = append(r.Unchecked, s.outside)
		case s.err != nil:
			r.Failures = append(r.Failures, Failure{At: at, Message: "it is no JSON Schema: " + s.err.Error()})
		default:
			if refusal, isRefused := errors.AsType[*jsonschema.ValidationError](s.Validate(value)); isRefused {
				r.addViolations(refusal, prefix, at)
			}
		}
	}
	for _, sub := range c.Dependencies() {
		r.checkSchemas(sub, prefix.Child(sub.Name()))
	}
}

func (r *rendering) addViolations(refusal *jsonschema.ValidationError, prefix object.Path, schema Position) {
	path := object.PathIn(r.values, append(prefix.Keys(), refusal.InstanceLocation...))
	add := func(cause Cause, path object.Path, problem string) {
		name := cmp.Or(path.String(), "the values")
		r.Failures = append(r.Failures,
			Failure{Cause: cause, At: schema, Value: path, Message: "the chart's schema refuses " + name + ": " + problem})
	}
	printer := message.NewPrinter(language.English)
	switch violation := refusal.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range refusal.Causes {
			r.addViolations(cause, prefix, schema)
		}
	case *kind.AdditionalProperties:
		for _, key := range violation.Properties {
			add(Refused, path.Child(key), "it has no such key")
		}
	case *kind.Required:
		add(Needed, path, violation.LocalizedString(printer))
	case *kind.AnyOf, *kind.OneOf:
		add(Refused, path, "it fits none of the forms that are allowed, or more than one")
	default:
		cause := Refused
		if value, _ := path.Get(r.values); isBlank(value) {
			cause = Needed
		}
		add(cause, path, violation.LocalizedString(printer))
	}
}

func isBlank(value any) bool {
	return value == nil || value == "" || object.IsCollection(value) &&
		len(object.Field[[]any](value))+len(object.Field[map[string]any](value)) == 0
}
