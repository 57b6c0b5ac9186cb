package source

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func visibleByName(t *testing.T, options Options, kind string) map[string][]*object.Object {
	t.Helper()
	input := mustOpen(t, options, ".")
	definitions := mentioning(t, input, kind)
	visible, byName := input.Visible(t.Context(), definitions), map[string][]*object.Object{}
	for _, group := range input.Groups() {
		byName[group.Name] = visible(group)
	}
	return byName
}

func expectVisible(t *testing.T, visible map[string][]*object.Object, want map[string]string) {
	t.Helper()
	for group, names := range want {
		var got []string
		for _, obj := range visible[group] {
			got = append(got, obj.Ref.Name+"@"+filepath.Dir(obj.File()))
		}
		if strings.Join(got, " ") != names {
			t.Errorf("%s sees %s, want %s", group, got, names)
		}
	}
}

func TestTheNearestDefinitionWins(t *testing.T) {
	sourcetest.Unpack(t, "testdata/crds.txtar")
	expectVisible(t, visibleByName(t, Options{}, "CustomResourceDefinition"), map[string]string{
		"prod/app":    "top@. widgets@prod/crds",
		"staging/app": "top@. widgets@.",
		"dev/app":     "top@. widgets@dev",
		"dev/crds":    "top@. widgets@dev/crds",
		"tie/app":     "top@. widgets@tie/large",
		"tie/built":   "top@. widgets@tie/built",
	})
	clusters := []ClusterEntry{{"a", []string{"crd.yaml", "prod/crds"}}, {"b", []string{"prod/app", "dev/app"}}}
	expectVisible(t, visibleByName(t, Options{Clusters: clusters}, "CustomResourceDefinition"), map[string]string{
		"b":        "widgets@dev",
		"prod/web": "top@. widgets@prod/crds",
	})
}

func TestAPolicyStopsAtANearerRival(t *testing.T) {
	sourcetest.Unpack(t, "testdata/policies.txtar")
	expectVisible(t, visibleByName(t, Options{}, "OverridePolicy"), map[string]string{
		"prod/app":       "edge@edge prod@prod/policies all@prod/policies",
		"staging/eu/app": "edge@edge all@policies",
		"tools":          "edge@edge all@policies prod@prod/policies",
		"edge":           "edge@edge all@policies prod@prod/policies",
		"edge/canary":    "all@policies prod@prod/policies",
	})
}

func TestGroupsThatSeeTheSameShareASlice(t *testing.T) {
	const apps = 200
	const app = "{apiVersion: v1, kind: Service, metadata: {name: app-%d}}\n---\n" +
		"{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: %s-%[1]d}}\n"
	t.Chdir(t.TempDir())
	for i := range apps {
		for _, stage := range []string{"prod", "staging"} {
			sourcetest.Write(t, fmt.Sprintf("%s/%d/app.yaml", stage, i), fmt.Sprintf(app, i, stage))
		}
	}
	shared := map[**object.Object]bool{}
	for name, visible := range visibleByName(t, Options{}, "OverridePolicy") {
		if shared[&visible[0]] = true; len(visible) != apps || !strings.HasPrefix(visible[0].Ref.Name, name[:4]) {
			t.Fatalf("%s sees %d policies, from %s on", name, len(visible), visible[0].Ref)
		}
	}
	if len(shared) != 2 {
		t.Errorf("%d slices, want 2", len(shared))
	}
}
