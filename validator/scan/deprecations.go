package scan

import (
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// deprecations reports a deprecated field of a stored object only if no record of what was applied has it,
// since a record also says who set it. Its zero value is ready.
type deprecations struct {
	mu       sync.Mutex
	stored   []finding.Finding
	recorded map[fieldOf]bool
}

type fieldOf struct {
	object.Key
	path string
}

func placeOf(found finding.Finding) fieldOf { return fieldOf{found.Object.Key(), found.Path.Pattern()} }

// holdBack keeps the deprecations among a stored object's findings, and returns the others.
func (d *deprecations) holdBack(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(found finding.Finding) bool {
		if found.Rule != finding.DeprecatedField || found.Onset != finding.OnUpgrade {
			return false
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stored = append(d.stored, found)
		return true
	})
}

func (d *deprecations) noteRecord(found finding.Finding) {
	if found.Rule != finding.DeprecatedField {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recorded == nil {
		d.recorded = map[fieldOf]bool{}
	}
	d.recorded[placeOf(found)] = true
}

func (d *deprecations) unrecorded() []finding.Finding {
	return slices.DeleteFunc(d.stored, func(found finding.Finding) bool { return d.recorded[placeOf(found)] })
}
