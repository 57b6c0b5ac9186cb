package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// crdsOf returns the catalog's CRDs that tell a release, less what later ones have added.
func crdsOf(t *testing.T, release karmada.Release, generator string) (manifests string) {
	crds := map[string]object.Document{}
	for _, added := range karmada.Additions {
		kind, _ := schemas.Catalog(schemas.Newest).Lookup(added.APIVersion, added.Kind)
		if added.Field == "" && added.Since > release {
			continue
		}
		if crds[added.Kind] == nil {
			crds[added.Kind] = object.NewPath("metadata", "annotations", "controller-gen.kubebuilder.io/version").
				Set(kind.Custom.CRD, generator)
		}
		keys := strings.Split(strings.NewReplacer(".", ".properties.", "[]", ".items").Replace("."+added.Field), ".")
		for i := range object.Field[[]any](crds[added.Kind], "spec", "versions") {
			if path := object.NewPath("spec", "versions").Item(i); added.Since > release && added.Value == "" {
				crds[added.Kind] = path.Child("schema", "openAPIV3Schema").Child(keys[1:]...).Delete(crds[added.Kind])
			}
		}
	}
	for _, crd := range crds {
		text, err := json.Marshal(crd)
		if err != nil {
			t.Fatal(err)
		}
		manifests += "\n---\n" + string(text)
	}
	return manifests
}

func TestReleaseOfARunningControlPlane(t *testing.T) {
	server := testenv.Start(t, testenv.Options{})
	for _, test := range []struct {
		installed       karmada.Release
		generator, want string
	}{
		{12, "", "1.12 0"}, {13, "", "1.13 0"}, {14, "", "1.14 0"}, {15, "v0.18.0", "1.15 0"}, {15, "", "1.16 1"},
		{16, "v0.19.0", "1.16 0"}, {17, "", "1.17 0"}, {18, "", "1.18 0"}, {19, "", "1.19 0"},
	} {
		server.Apply(t, crdsOf(t, test.installed, test.generator))
		testenv.Eventually(t, func() error {
			opened, err := cluster.New("test", server.Config, 0)
			if err != nil {
				return err
			}
			plane, err := opened.Connect(t.Context(), schemas.Cache{})
			if err != nil {
				return err
			}
			release, report := fleet.ReleaseOf(t.Context(), plane, 0)
			if got := fmt.Sprint(release, " ", len(report.Skipped)); got != test.want {
				return fmt.Errorf("the release and its doubts are %s, want %s", got, test.want)
			}
			return nil
		})
	}
}
