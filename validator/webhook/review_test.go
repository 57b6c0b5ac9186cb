package webhook

import (
	"testing"

	"github.com/fleetvet/fleetvet/validator/fleet/fleettest"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestAReviewBlocksOnlyWhatAPolicyBrings(t *testing.T) {
	plane, lister := fleettest.ControlPlane(t, "../../testdata/review/stored.yaml")
	want := map[string]struct {
		blocks  bool
		remarks int
	}{
		"harmless": {false, 0}, "before-delivery": {false, 0}, "by-added-label": {true, 1}, "old": {false, 1},
		"runs-later": {false, 1},
	}
	for _, policy := range fleettest.Objects(t, "../../testdata/review/changes.yaml") {
		var old *object.Object
		if stored := plane.Policy(policy); stored != nil {
			old = stored.Object
		}
		r, err := reviewPolicy(t.Context(), plane, lister, policy, old)
		if err != nil {
			t.Fatal(err)
		}
		if want := want[policy.Ref.Name]; r.blocks() != want.blocks || len(r.remarks) != want.remarks {
			t.Errorf("%s: got %+v, want %+v", policy.Ref.Name, r.remarks, want)
		}
	}
}
