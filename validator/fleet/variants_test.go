package fleet

import (
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
)

func TestAServerSaysTheSameWithoutSoundLabelsAndReplicas(t *testing.T) {
	text, err := os.ReadFile("../../testdata/bench/objects.yaml")
	if err != nil {
		t.Fatal(err)
	}
	workloads := slices.DeleteFunc(manifest.Parse("objects.yaml", text, nil), func(obj *object.Object) bool {
		return object.PodSpecPath(obj.Ref.Kind) == nil
	})
	edits := []struct {
		path   object.Path
		values []any
	}{
		{labelsPath, []any{nil, "tier", object.Document{}}},
		{labelsPath.Child("tier"), []any{"gold", "", "-gold", strings.Repeat("x", 64), int64(1), nil}},
		{labelsPath.Child("a/b/c"), []any{"gold"}},
		{replicasPath, []any{int64(0), int64(7), int64(-1), int64(1) << 40, "3", 1.5, nil}},
		{object.NewPath("spec", "selector", "matchLabels", "tier"), []any{"gold"}},
		{object.NewPath("spec", "strategy", "rollingUpdate", "maxUnavailable"), []any{int64(9), "200%"}},
		{object.NewPath("spec", "template", "metadata", "labels"), []any{nil}},
	}
	var v validator.Validator
	random, shared, refused := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 2000 {
		doc := workloads[random.IntN(len(workloads))].Content
		for range 1 + random.IntN(3) {
			edit := edits[random.IntN(len(edits))]
			doc = edit.path.Set(doc, edit.values[random.IntN(len(edit.values))])
		}
		common, isLess := withoutLabelsAndReplicas(doc)
		if !isLess {
			continue
		}
		set := schemas.Catalog(schemas.Newest - schemas.Release(random.IntN(3)*8))
		findings := func(doc object.Document) []finding.Finding {
			request := validator.Request{Object: object.New(doc), Options: structure.Options{FromServer: true}}
			return finding.Merge(v.ValidateOn(t.Context(), set, request).Findings)
		}
		got, want := findings(common), findings(doc)
		if shared++; !reflect.DeepEqual(got, want) {
			t.Fatalf("on %s, %v gets\n%v\nbut without its labels and replicas\n%v", set.Release, doc, want, got)
		} else if finding.HasError(want) {
			refused++
		}
	}
	if refused == 0 || refused == shared {
		t.Errorf("%d of %d are refused", refused, shared)
	}
}
