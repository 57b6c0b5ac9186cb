package schemas

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// sample returns a value that fits a schema, with some of its fields.
func sample(random *rand.Rand, schema *Schema, depth int) any {
	switch {
	case len(schema.Types) == 0 || schema.Allows(String):
		return "text"
	case schema.Allows(Array):
		return []any{sample(random, schema.Item(), depth)}
	case schema.Allows(Object):
		fields := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
			if depth < 8 && (key == "spec" || key == "template" || random.IntN(12) == 0) {
				fields[key] = sample(random, schema.Field(key), depth+1)
			}
		}
		return fields
	}
	return nil
}

func TestASubjectGetsEachReleasesOwnViolations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	releases := []Release{22, 25, 30, 34, 35, Newest}
	apis := [][2]string{
		{"apps/v1", "Deployment"}, {"v1", "Service"}, {"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
	}
	spared, differing := 0, 0
	for range 1500 {
		api := apis[random.IntN(len(apis))]
		kindOn := func() *Kind {
			kind, _ := Catalog(releases[random.IntN(len(releases))]).Lookup(api[0], api[1])
			return kind
		}
		first, second := kindOn(), kindOn()
		root, _ := first.Schema()
		subject := Subject{Doc: sample(random, root, 0).(map[string]any)}
		before, _ := subject.Check(first)
		if first != second && !first.differenceTo(second).bearsOn(subject.Doc) {
			spared++
		}
		got, _ := subject.Check(second)
		if want, _ := second.Check(subject.Doc); !reflect.DeepEqual(got, want) {
			t.Fatalf("%v\n got %v\nwant %v", subject.Doc, got, want)
		} else if !reflect.DeepEqual(before, want) {
			differing++
		}
	}
	if spared < 100 || differing < 100 {
		t.Errorf("%d were not checked again, and %d differ: that compares too little of one side", spared, differing)
	}
}
