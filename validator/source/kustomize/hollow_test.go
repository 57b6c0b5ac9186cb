package kustomize_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/tree"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func TestSchemasComeOutAsKustomizeLeavesThem(t *testing.T) {
	sourcetest.Unpack(t, "testdata/hollow.txtar")
	r := kustomize.New(t.Context(), tree.Disk{}, fetch.New(fetch.Options{}), nil)
	decode := func(text []byte) (doc object.Document) {
		if err := json.Unmarshal(text, &doc); err != nil {
			t.Fatal(err)
		}
		return doc
	}
	for _, folder := range []string{"base", "labelled", "patched", "merged", "odd"} {
		var want, got []object.Document
		built := sourcetest.Must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder))(t)
		for _, each := range built.Resources() {
			want = append(want, decode(sourcetest.Must(each.MarshalJSON())(t)))
		}
		for _, each := range r.Build(tree.Disk{}, folder, kustomize.Amendment{}).Objects {
			got = append(got, decode(each.JSON))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", folder, diff)
		}
	}
}
