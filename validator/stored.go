package validator

import (
	"context"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apply"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// StoredForm returns a document as a server holds it once created: in the preferred version, with
// the defaults of that release. response is what Validate said of doc.
// Without an Outcome nothing is known of defaults, and the document comes back as it is.
func (v *Validator) StoredForm(doc object.Document, response Response) (_ object.Document, err error) {
	set := response.Target.Schemas
	defer apiserver.Survive(&err)
	obj := object.RefOf(doc)
	if response.Outcome == nil {
		return doc, nil
	}
	kind := set.Preferred(obj.Group(), obj.Kind)
	if kind == nil {
		if kind, err = set.Lookup(obj.APIVersion, obj.Kind); err != nil {
			return nil, err
		}
	}
	return apply.Stored(response.Outcome, kind, set.Release)
}

// Merged returns the request's live object, and what it becomes. response is what Validate said, with an Outcome.
func (v *Validator) Merged(ctx context.Context, in *scope.Scope, request Request, response Response) (
	before, after object.Document, err error,
) {
	set, obj := response.Target.Schemas, request.Object
	kind, err := set.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	if err != nil {
		return nil, nil, err
	}
	return apply.Merged(ctx, apply.Request{
		Scope: in, Object: obj, Old: request.Old, Schemas: set, Kind: kind, Outcome: response.Outcome,
	})
}
