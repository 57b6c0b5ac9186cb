package check

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

// checkRevealed adds the errors that an object has only with the values of Secrets in place of its placeholders.
// Nothing is kept of those but their rule and path, so that no value can show.
func (r *run) checkRevealed(ctx context.Context, in *scope.Scope, obj *object.Object, responses []validator.Response) {
	revealed := source.Revealed(obj)
	if revealed == nil {
		return
	}
	for i, response := range r.validator.Validate(ctx, in, validator.Request{Object: revealed}) {
		for _, found := range response.Findings {
			_, isWritten := found.Path.Get(obj.Content)
			if !found.IsError() || !isWritten || slices.ContainsFunc(responses[i].Findings, func(other finding.Finding) bool {
				return slices.Equal(other.Path, found.Path)
			}) {
				continue
			}
			hidden := found.Rule.At(found.Path, "%s is refused with the value that a Secret gives a variable", found.Path.Name())
			hidden.Object, hidden.Targets = obj.Ref, found.Targets
			responses[i].Findings = append(responses[i].Findings, hidden)
		}
	}
}
