package validator

import (
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/apply"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// admitted adds to a response what admission says of the object, and of what controllers make of it.
func (v *validation) admitted(target scope.Target, response Response) Response {
	if v.scope.Desired == nil && v.scope.Current == nil && target.Rules == nil || v.RemovalsOnly || response.NoSchema {
		return response
	}
	kind, _ := target.Schemas.Lookup(v.ref.APIVersion, v.ref.Kind)
	if kind == nil || !kind.Served() {
		return response
	}
	request := admission.Request{
		Scope: v.scope, Target: target, Kind: kind, Object: v.Object, Old: v.Old, Stored: v.Stored,
		Findings: response.Findings, Outcome: response.Outcome, HasBlanks: response.Excused != nil,
		IsFaultless: response.isFaultless(),
		Ignores:     creator{v, target.Schemas}.Ignores, Strategy: v.usableStrategy,
	}
	if v.Old != nil && apply.IsReplaced(v.doc) {
		request.Old = nil
	}
	result := v.admission.Admit(v.ctx, request)
	response.Findings, response.Gaps, response.Charges = result.Findings, response.Join(result.Gaps), result.Charges
	return response
}

func (v *Validator) usableStrategy(kind *schemas.Kind) *apiserver.Strategy {
	strategy, _ := v.strategyOf(kind, false) // the step before has reported a CRD that cannot be used
	return strategy
}
