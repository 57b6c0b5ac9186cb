package apiserver

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"

	"github.com/fleetvet/fleetvet/validator/object"
)

// routeRules returns our rules for Routes, and the same with the server's strategy on the whole schema.
func routeRules(t *testing.T) (ours, servers *Strategy) {
	crd := documents(t, "testdata/route-crd.yaml")[0]
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ours, err := Custom(crd, "v1")
	check(err)
	definition, err := decodeCRD(crd, "v1")
	check(err)
	declared, err := apiextensions.GetSchemaForVersion(definition, "v1")
	check(err)
	constraints, _, err := validation.NewSchemaValidator(declared.OpenAPIV3Schema)
	check(err)
	structural, err := structuralschema.NewStructural(declared.OpenAPIV3Schema)
	check(err)
	servers = newStrategy(ours.kind, customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), true,
		ours.kind, constraints, nil, structural, nil, nil, nil))
	servers.decode = ours.decode
	return ours, servers
}

func route(name string, spec object.Document) object.Document {
	return object.Document{"apiVersion": "example.com/v1", "kind": "Route", "metadata": object.Document{"name": name},
		"spec": spec}
}

func errorsOf(t *testing.T, rules *Strategy, doc object.Document) (errs []string) {
	outcome, err := rules.Create(doc)
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range outcome.errs {
		errs = append(errs, err.Error())
	}
	slices.Sort(errs)
	return errs
}

// The values are few, so that most resources are like an earlier one that passed but for a detail.
func TestRememberedPassesAgreeWithTheServersStrategy(t *testing.T) {
	ours, servers := routeRules(t)
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(values ...any) any { return values[random.IntN(len(values))] }
	word := func() any { return pick("a", "a", "b", "c") }
	number := func() any { return pick(int64(1), int64(1), int64(2), int64(3)) }
	side := func() any { return object.Document{"unnamed": word(), "wait": pick("60s", "1m", "2m")} }
	fields := []struct {
		name  string
		value func() any
	}{
		{"pair", func() any { return []any{side(), side()} }},
		{"port", func() any { return pick(int64(1), "1", "a", 1.5) }},
		{"order", func() any { return []any{number(), number()} }},
		{"keyed", func() any { return []any{object.Document{"id": word()}, object.Document{"id": word()}} }},
		{"named", func() any { return object.Document{"x": word(), "y": word()} }},
		{"closed", func() any { return object.Document{"word": word()} }},
		{"embedded", func() any {
			return object.Document{"apiVersion": "v1", "kind": pick("Pod", "Pod", ""),
				"metadata": object.Document{"name": word()}}
		}},
	}
	const resources = 3000
	refused := 0
	for range resources {
		spec := object.Document{}
		for _, f := range fields {
			if random.IntN(4) == 0 {
				spec[f.name] = f.value()
			}
		}
		doc := route(object.Field[string](word()), spec)
		got, want := errorsOf(t, ours, doc), errorsOf(t, servers, doc)
		if !slices.Equal(got, want) {
			t.Fatalf("%v\n got %q\nwant %q", doc, got, want)
		}
		refused += min(len(want), 1)
	}
	if refused < resources/5 || refused > resources*4/5 {
		t.Errorf("%d of %d were refused, which compares too little of one side", refused, resources)
	}
}

func TestRememberedPassesStillSpendTheBudget(t *testing.T) {
	ours, _ := routeRules(t)
	costly := []any{strings.Repeat("a", 5000)}
	if errs := errorsOf(t, ours, route("a", object.Document{"texts": costly})); errs != nil {
		t.Fatalf("one costly value is refused: %q", errs)
	}
	errs := errorsOf(t, ours, route("a", object.Document{"texts": slices.Repeat(costly, 100)}))
	if len(errs) != 1 || !strings.Contains(errs[0], "running out of cost budget") {
		t.Errorf("a hundred of them give %q", errs)
	}
}
