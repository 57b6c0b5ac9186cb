package apiserver

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// Ignores picks the findings that the user has chosen not to see. It may be nil.
type Ignores func(finding.Finding) bool

// Unignored returns the other findings, which are the only ones that may hold back their effects.
func (ignores Ignores) Unignored(findings []finding.Finding) []finding.Finding {
	if ignores == nil {
		return findings
	}
	return slices.DeleteFunc(slices.Clone(findings), ignores)
}

// LeavesError reports whether the user will see an error among some findings.
func (ignores Ignores) LeavesError(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(found finding.Finding) bool {
		return found.IsError() && (ignores == nil || !ignores(found))
	})
}
