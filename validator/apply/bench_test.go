package apply_test

import (
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// BenchmarkValidate compares a create with what the ways of applying add to it.
func BenchmarkValidate(b *testing.B) {
	obj := written(read(b, "../../testdata/examples/update/before.yaml")[0])
	container := object.PodSpecPath("Deployment").Child("containers").Item(0)
	routine := written(container.Child("image").Set(obj.Content, "old"))
	merged := written(object.NewPath("spec", "paused").Set(obj.Content, true))
	for _, test := range []struct {
		name string
		way  scope.Way
		old  *object.Object
	}{
		{"create", scope.Create, nil},
		{"any way", "", nil},
		{"unchanged", "", obj},
		{"routine change", "", routine},
		{"one merge", scope.ServerSide, merged},
		{"every merge", "", merged},
	} {
		b.Run(test.name, func(b *testing.B) {
			var v validator.Validator
			in := &scope.Scope{Way: test.way, Targets: []scope.Target{{Schemas: schemas.Catalog(schemas.Newest)}}}
			for b.Loop() {
				if found := v.Validate(b.Context(), in, validator.Request{Object: obj, Old: test.old})[0].Findings; found != nil {
					b.Fatal(messages(found))
				}
			}
		})
	}
}
