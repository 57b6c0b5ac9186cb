package validator

import (
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// Report adds the responses to a request to what a run has found, each finding at its line.
func Report(to *finding.Collector, obj *object.Object, responses []Response) {
	var findings []finding.Finding
	var gaps finding.Gaps
	for _, response := range responses {
		gaps = gaps.Join(response.Gaps)
		for _, found := range response.Findings {
			findings = append(findings, structure.ExplainLiteral(found, obj.Content, obj, found.Path))
		}
	}
	to.Report(obj, findings...)
	to.AddGapsOf(obj, gaps)
}
