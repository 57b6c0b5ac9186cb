package validator

import (
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/object"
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
	stored, err := response.Outcome.Stored(kind.APIVersion, int(set.Release))
	if err != nil {
		return nil, err
	}
	// The imported code sets the newest release's defaults, some of them in fields that this one lacks.
	violations, err := kind.Check(stored)
	if err != nil {
		return nil, err
	}
	for _, violation := range violations {
		if violation.Problem == schemas.UnknownKey {
			stored = object.PathIn(stored, violation.Keys).Delete(stored)
		}
	}
	if strategy, _ := v.strategyOf(kind, false); strategy != nil {
		for _, found := range strategy.Gated(stored, int(set.Release)) {
			stored = found.Path.Delete(stored)
		}
	}
	return stored, nil
}
