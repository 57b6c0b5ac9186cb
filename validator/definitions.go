package validator

import (
	"reflect"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/object"
)

// definitions holds the CRDs that have yet to be applied, by the identity of their documents.
// The kinds of one that the server would refuse cannot be checked.
type definitions map[uintptr]*definition

type definition struct {
	doc     object.Document
	refused memo[schemas.Release, bool]

	once    sync.Once
	outcome *apiserver.Outcome
	err     error
}

func (d definitions) of(doc object.Document) *definition { return d[reflect.ValueOf(doc).Pointer()] }

// create validates the CRD once, for itself and for its resources: compiling its CEL rules is slow.
func (d *definition) create(rules *apiserver.Strategy) (*apiserver.Outcome, error) {
	d.once.Do(func() { d.outcome, d.err = rules.Create(d.doc) })
	return d.outcome, d.err
}

// Define returns the kinds of CRDs that no server has accepted yet. Call it before judging starts.
func (j *Judge) Define(crds ...object.Document) schemas.Provider {
	if j.definitions == nil {
		j.definitions = definitions{}
	}
	for _, crd := range crds {
		j.definitions[reflect.ValueOf(crd).Pointer()] = &definition{doc: crd}
	}
	return schemas.FromCRDs(crds...)
}

func (j *Judge) isRefusedCRD(crd object.Document, set *schemas.Set) bool {
	defined := j.definitions.of(crd)
	return defined != nil && defined.refused.get(set.Release, func() bool {
		verdict := j.Verdicts(crd, Written, set)[0]
		return verdict.Refused() || verdict.Incomplete != nil
	})
}
