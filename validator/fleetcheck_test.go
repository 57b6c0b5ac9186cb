package validator

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestAnOverlaySeesPlainPoliciesAndItsOwn(t *testing.T) {
	obj := func(overlay, text string, args ...any) *object.Object {
		parsed := manifest.Parse("input.yaml", fmt.Appendf(nil, text, args...), nil)[0]
		parsed.Unit = overlay
		return parsed
	}
	remover := func(overlay, key string) *object.Object {
		return obj(overlay, `{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: drop-%[1]s},
  spec: {overrideRules: [{overriders: {plaintext: [{operator: remove, path: /data/%[1]s}]}}]}}`, key)
	}
	s := &setting{fleet: []*object.Object{
		obj("", "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: edge}, spec: {syncMode: Push}}"),
		remover("", "plain"), remover("east", "east"), remover("west", "west"),
	}}
	c, err := New(Options{Store: &schemas.Store{}}, &finding.Collector{}).newFleetCheck(t.Context(), nil, s, nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for overlay, want := range map[string][]string{"": {"east", "west"}, "bare": {"east", "west"}, "east": {"west"}, "west": {"east"}} {
		template := obj(overlay, "{apiVersion: v1, kind: ConfigMap, metadata: {name: keys}, data: {plain: a, east: b, west: c}}")
		data := object.Field[object.Document](c.check(c.fleetOf(template), template, false)[0].Content, "data")
		if got := slices.Sorted(maps.Keys(data)); !slices.Equal(got, want) {
			t.Errorf("overlay %q keeps %v, want %v", overlay, got, want)
		}
	}
}
