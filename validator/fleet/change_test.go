package fleet_test

import (
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/fleet/fleettest"
)

func TestChangeTellsNewErrorsFromOld(t *testing.T) {
	plane, lister := fleettest.ControlPlane(t, "../../testdata/review/stored.yaml")
	want := map[string][]string{
		"harmless":        nil,
		"before-delivery": nil,
		"by-added-label":  {"broken: hidden", "sound: new wrong-type"},
		"old":             {"broken: old wrong-type"},
		"runs-later":      {"broken: hidden"},
	}
	for _, policy := range fleettest.Objects(t, "../../testdata/review/changes.yaml") {
		change := fleet.PolicyChange{Before: plane, After: plane.With(policy), Lister: lister, Tally: &fleet.Tally{}}
		change.Policies = []fleet.Replacement{{Was: plane.Policy(policy), Now: change.After.Policy(policy)}}
		affected, unknown := change.Affected(t.Context())
		var got []string
		for _, template := range affected {
			effect, err := change.Try(t.Context(), template)
			if err != nil {
				t.Fatal(err)
			}
			for age, findings := range map[string][]finding.Finding{"new": effect.New, "old": effect.Old} {
				for _, found := range findings {
					got = append(got, template.Ref.Name+": "+age+" "+found.Rule.ID)
				}
			}
			if effect.HiddenBy != nil {
				got = append(got, template.Ref.Name+": hidden")
			}
		}
		if len(affected) == 0 || len(unknown) > 0 || !slices.Equal(got, want[policy.Ref.Name]) {
			t.Errorf("%s affects %d templates: got %q, want %q", policy.Ref.Name, len(affected), got, want[policy.Ref.Name])
		}
	}
}
