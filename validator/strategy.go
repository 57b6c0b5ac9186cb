package validator

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// served runs the schema and the strategy of a kind that the target serves.
func (v *validation) served(set *schemas.Set, kind *schemas.Kind) Response {
	shape, err := v.Structure.Check(&v.subject, set.Release, kind, v.Options)
	if err != nil {
		return v.unchecked("its schema could not be used: %v", err)
	}
	response := Response{Findings: shape.Findings}
	if kind.Abridged && !v.RemovalsOnly {
		response.Skipped = v.kindGap("its CRD's defaults and some of its rules: OpenAPI v2 lacks them, " +
			"so give the CRD itself or the right to list CRDs")
	}
	if v.Stored && kind.Custom == nil {
		response.shape = shape
		return response
	}
	if v.RemovalsOnly {
		return response
	}
	var later []finding.Finding
	switch strategy, err := v.strategyOf(kind, v.Stored); {
	case err != nil:
		response.Incomplete = v.kindGap("its CRD could not be used: %v", err)
	case strategy == nil || !strategy.Cover(int(set.Release)):
		later = v.bySchemaAlone(kind, shape, &response)
	case set.Release > apiserver.Release && structure.IsNewerThanCatalog(v.doc, kind):
		response.Incomplete = v.objectGap(
			"checked by its schema alone: it uses what is newer than the rules of Kubernetes %s", schemas.Newest)
		later = v.bySchemaAlone(kind, shape, &response)
	default:
		if later, response.Outcome, err = v.byStrategy(set, strategy, shape); err != nil {
			response.Incomplete = v.objectGap("%v", err)
		}
	}
	response.Findings = append(response.Findings, shape.Independent(later, v.keepsCascading)...)
	return response
}

func (v *validation) bySchemaAlone(kind *schemas.Kind, shape *structure.Shape, response *Response) []finding.Finding {
	findings, gaps := shape.CheckConstraints(kind)
	response.Gaps = response.Join(gaps)
	return findings
}

func (v *validation) byStrategy(set *schemas.Set, strategy *apiserver.Strategy, shape *structure.Shape) (
	_ []finding.Finding, _ *apiserver.Outcome, err error,
) {
	defer apiserver.Survive(&err)
	gated := strategy.Gated(shape.Corrected, int(set.Release))
	for _, found := range gated {
		shape.Drop(found.Path)
	}
	outcome, err := v.create(strategy, shape)
	if err != nil {
		return gated, nil, err
	}
	return append(gated, outcome.Findings(int(set.Release), v.Options.Ignores)...), outcome, nil
}

// A sharedOutcome serves every release on which the same fields of a document are left.
type sharedOutcome struct {
	strategy *apiserver.Strategy
	changed  []object.Path
	outcome  *apiserver.Outcome
}

func (v *validation) create(strategy *apiserver.Strategy, shape *structure.Shape) (*apiserver.Outcome, error) {
	create := func() (*apiserver.Outcome, error) { return strategy.Create(shape.Corrected) }
	if v.definition != nil && len(shape.Changed) == 0 {
		return v.definition.outcomes.Try(strategy, create)
	}
	for _, shared := range v.outcomes {
		if shared.strategy == strategy && slices.EqualFunc(shared.changed, shape.Changed, slices.Equal) {
			return shared.outcome, nil
		}
	}
	outcome, err := create()
	if err == nil {
		v.outcomes = append(v.outcomes, sharedOutcome{strategy, shape.Changed, outcome})
	}
	return outcome, err
}

type customKind struct {
	kind   *schemas.Kind
	stored bool
}

// strategyOf returns nil for a kind that has none.
func (v *Validator) strategyOf(kind *schemas.Kind, stored bool) (*apiserver.Strategy, error) {
	if kind.Custom == nil {
		return v.builtIn.Try(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind), func() (*apiserver.Strategy, error) {
			return apiserver.BuiltIn(kind.APIVersion, kind.Kind), nil
		})
	}
	return v.custom.Try(customKind{kind, stored}, func() (*apiserver.Strategy, error) {
		if stored {
			return apiserver.Custom(apiserver.ForStored(kind.Custom.CRD), kind.Version())
		}
		return apiserver.Custom(kind.Custom.CRD, kind.Version())
	})
}
