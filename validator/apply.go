package validator

import (
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apply"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// applied turns the response to a create into that to the scope's ways of applying, over the old object.
func (v *validation) applied(set *schemas.Set, response Response) Response {
	if v.Stored || v.FromServer && v.scope.Way != scope.Replace || v.RemovalsOnly ||
		v.Old == nil && v.scope.Way == scope.Create || response.NoSchema {
		return response
	}
	kind, _ := set.Lookup(v.ref.APIVersion, v.ref.Kind)
	if kind == nil {
		return response
	}
	if (v.Old == nil || v.Old.Source != nil) && apply.IsPatch(v.scope, v.doc, response.Findings) {
		response.Findings, response.Outcome = apply.OfPatch(v.doc, response.Findings), nil
		response.Skipped = append(response.Skipped, v.objectGap(
			"what it leaves out: it is applied server-side with Validate=false, as a patch of a live object")...)
		return response
	}
	findings, gaps := apply.Check(v.ctx, apply.Request{
		Scope: v.scope, Object: v.Object, Old: v.Old, Schemas: set, Kind: kind,
		Findings: response.Findings, Outcome: response.Outcome, Creator: creator{v, set},
	})
	response.Findings, response.Gaps = findings, response.Join(gaps)
	return response
}

// A creator lets a way of applying ask about variants of the request's object.
type creator struct {
	request *validation
	set     *schemas.Set
}

func (c creator) Create(doc object.Document) ([]finding.Finding, *apiserver.Outcome) {
	variant := c.request.of(doc)
	variant.Options.Ignores = c.Ignores
	response := variant.on(c.set)
	return response.Findings, response.Outcome
}

func (c creator) Ignores(found finding.Finding) bool {
	v := c.request.Validator
	return apply.Drops(c.request.scope, c.set.Release, found) || v.Ignores != nil && v.Ignores(c.request.Object, found)
}

type baseKind struct {
	crd     object.InputPosition
	version string
}

func (c creator) BaseStrategy(crd *object.Object, version string) (*apiserver.Strategy, error) {
	return c.request.base.Try(baseKind{crd.Position(), version}, func() (*apiserver.Strategy, error) {
		return apiserver.Custom(crd.Content, version)
	})
}
