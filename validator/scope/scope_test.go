package scope

import (
	"fmt"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestTargets(t *testing.T) {
	for want, test := range map[string]struct {
		releases Releases
		own      *schemas.Set
	}{
		"[1.37]":                {},
		"[1.29]":                {own: schemas.Catalog(29)},
		"[1.29 1.34 from 1.29]": {Releases{Chosen: []schemas.Release{29, 34}}, schemas.Catalog(29)},
		"[1.34 from 1.25]":      {releases: Releases{Chosen: []schemas.Release{34}, Source: 25}},
	} {
		test.releases.Store = &schemas.Store{}
		targets, err := test.releases.Targets(t.Context(), "prod", test.own)
		var got []string
		for _, target := range targets {
			if got = append(got, target.Ref().Version); target.Today != nil {
				got = append(got, "from", target.Today.Release.String())
			}
		}
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}

func TestNamespaced(t *testing.T) {
	in := Scope{Targets: []Target{{Schemas: schemas.Catalog(schemas.Newest)}}, DefaultNamespace: "shop"}
	for _, test := range []struct{ kind, written, want string }{
		{"ConfigMap", "", "shop"}, {"ConfigMap", "other", "other"}, {"Namespace", "", ""},
	} {
		metadata := object.Document{"name": "web", "namespace": test.written}
		got := in.Namespaced(object.New(object.Document{"apiVersion": "v1", "kind": test.kind, "metadata": metadata}))
		if got.Ref.Namespace != test.want || got.Ref != object.RefOf(got.Content) {
			t.Errorf("%+v: got %v", test, got.Content)
		}
	}
}
