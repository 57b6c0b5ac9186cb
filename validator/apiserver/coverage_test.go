package apiserver_test

import (
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// withoutRules are the built-in kinds that are checked by their schema alone, each with the reason.
var withoutRules = map[string]string{
	"Binding":                "the scheduler's request to place a pod; it is not stored",
	"ComponentStatus":        "it cannot be created",
	"SelfSubjectReview":      "a question to the server, with nothing to validate",
	"SelfSubjectRulesReview": "a question to the server, with nothing to validate",
	"TokenReview":            "a question to the server's authenticator",
}

func TestEveryNewestKindHasRules(t *testing.T) {
	if apiserver.Release != schemas.Newest {
		t.Fatalf("the rules are those of 1.%d, and the catalog ends at %s", apiserver.Release, schemas.Newest)
	}
	for kind := range schemas.Catalog(schemas.Newest).Kinds() {
		if !schemas.IsBuiltInGroup(kind.Group()) {
			continue
		}
		rules := apiserver.BuiltIn(kind.APIVersion, kind.Kind)
		if reason, excused := withoutRules[kind.Kind]; excused != (rules == nil) {
			t.Errorf("%s: has rules: %t; excused: %q", kind, rules != nil, reason)
		}
		if rules == nil {
			continue
		}
		// No kind may have a slash in its name, and none that is not stored may have a name at all.
		outcome, err := rules.Create(object.Document{"apiVersion": kind.APIVersion, "kind": kind.Kind,
			"metadata": object.Document{"name": "a/b"}})
		if err != nil {
			t.Errorf("%s: %v", kind, err)
		} else if !slices.ContainsFunc(outcome.Findings(apiserver.Release, nil), func(found finding.Finding) bool {
			return found.Severity == finding.Error
		}) {
			t.Errorf("%s: its rules pass an empty object named a/b", kind)
		}
	}
}
