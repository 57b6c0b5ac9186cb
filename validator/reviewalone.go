package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// findAlone gives each remark the finding that says as much from the policy and the catalog alone, if there is one.
func (r *policyReview) findAlone() {
	if len(r.Remarks) == 0 {
		return
	}
	catalog := Target{Schemas: schemas.Catalog(schemas.Newest)}
	bare := NewFleet(karmada.New([]*object.Object{r.now.Object}, nil), catalog, func(*karmada.Member) []Target { return []Target{catalog} })
	alone := r.after.gather(func(v *Validator) { v.CheckPolicy(bare, bare.Policy(r.now.Object), &Tally{}) }).Findings
	for i, remark := range r.Remarks {
		if at := slices.IndexFunc(alone, remark.isForeseenBy); at >= 0 {
			found := alone[at]
			found.Object, found.Targets = object.Ref{}, nil
			r.Remarks[i].Alone = &found
		}
	}
}

// isForeseenBy goes by the step, since a path that cannot exist fails in another way on a real template.
func (r Remark) isForeseenBy(found finding.Finding) bool {
	if r.Override == nil || found.Override == nil {
		return r.Rule == found.Rule && r.Message == found.Message && slices.Equal(r.Path, found.Path)
	}
	return r.Severity == found.Severity && r.Object.Kind == found.Object.Kind &&
		r.Override.Policy() == found.Override.Policy() && slices.Equal(r.Override.Path, found.Override.Path) &&
		(r.Rule != found.Rule || anyIndex(r.Path) == anyIndex(found.Path))
}
