package schemas

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// The documents are drawn from few keys and types, so that most hold only pairs that an earlier one has had.
func TestRememberedTypesChangeNoViolation(t *testing.T) {
	var crd map[string]any
	must(t, yaml.Unmarshal([]byte(testenv.Fixture(t, "tree-crd.yaml")), &crd))
	kind, _ := FromCRDs(crd).Lookup("example.com/v1", "Tree")
	root, _ := kind.Schema()
	random := rand.New(rand.NewPCG(1, 0))
	var valid map[string]any
	faulty := 0
	const documents = 5000
	for range documents {
		doc := map[string]any{}
		maps.Copy(doc, valid)
		key := []string{"a", "b"}[random.IntN(2)]
		doc[key] = randomValue(random, root.Field(key))
		want, err := violationsOf(kind.structure, root, doc)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := kind.Check(doc); err != nil || !sameViolations(got, want) {
			t.Fatalf("%v\n got %v, %v\nwant %v", doc, got, err, want)
		}
		if faulty += min(len(want), 1); len(want) == 0 {
			valid = doc
		}
	}
	if faulty < documents/10 || faulty > documents*9/10 {
		t.Errorf("%d of %d have a fault, which compares too little of one side", faulty, documents)
	}
}

func sameViolations(a, b []Violation) bool {
	count := func(violations []Violation) map[string]int {
		counts := map[string]int{}
		for _, violation := range violations {
			counts[fmt.Sprintf("%d %q", violation.Problem, violation.Keys)]++
		}
		return counts
	}
	return maps.Equal(count(a), count(b))
}

// randomValue mostly fits the schema.
func randomValue(random *rand.Rand, schema *Schema) any {
	odd := []any{nil, "text", true, int64(1), 1.5, []any{}, []any{"text"}, map[string]any{}, map[string]any{"a": true}}
	switch {
	case schema == nil || len(schema.Types) == 0 || random.IntN(10) == 0:
		return odd[random.IntN(len(odd))]
	case schema.Allows(Array):
		return []any{randomValue(random, schema.Item()), randomValue(random, schema.Item())}
	case schema.Allows(Object):
		fields := map[string]any{}
		for range 2 {
			key := []string{"a", "a", "a", "b", "b", "b", "", "c/~%"}[random.IntN(8)]
			fields[key] = randomValue(random, schema.Field(key))
		}
		return fields
	case schema.Allows(String):
		return "text"
	}
	return int64(1)
}
