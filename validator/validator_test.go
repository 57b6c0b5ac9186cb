package validator

import (
	"fmt"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

func TestValidateAnswersForEachTarget(t *testing.T) {
	budget := object.New(object.Document{
		"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": object.Document{"name": "web"},
	})
	in := &scope.Scope{Targets: []scope.Target{
		{Schemas: schemas.Catalog(20)},
		{Schemas: schemas.Catalog(24), Today: schemas.Catalog(21)},
		{Schemas: schemas.Catalog(25), Today: schemas.Catalog(21)},
	}}
	for want, request := range map[string]Request{
		"[1.24 deprecated-api already 1.25 removed-api upgrade]": {Object: budget},
		"[]": {Object: budget, Stored: true}, // the server converts what it stores
	} {
		var got []string
		for _, response := range new(Validator).Validate(t.Context(), in, request) {
			for _, found := range response.Findings {
				got = append(got, found.Targets[0].Version, found.Rule.ID, string(found.Onset))
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
