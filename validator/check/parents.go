package check

import (
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// allowForParents makes a warning of each missing field that a controller outside the input may patch in.
func (r *run) allowForParents(obj *object.Object, responses []validator.Response) {
	for _, response := range responses {
		for i := range response.Findings {
			found := &response.Findings[i]
			if _, isWritten := found.Path.Get(obj.Content); found.IsError() && !isWritten && r.input.MayBePatched(obj) {
				found.Severity = finding.Warning
				found.Hint = "check the whole repository: what applies this is not in the input, and may patch it"
			}
		}
	}
}
