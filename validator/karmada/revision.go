package karmada

import (
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Revision is the object at one point in its overrides. Deliveries share those that they have in common.
type Revision struct {
	Content object.Document
	// Step made this revision from Previous. Both are nil before the first step.
	Step     *OverrideStep
	Previous *Revision
	// Wrote is the field that Step set or removed, if it was just one.
	Wrote object.Path

	// patched is set once a plaintext step has run, the only kind that can leave a wrong type.
	patched bool
}

// Sent returns what members would get if no further step ran.
func (r *Revision) Sent() object.Document {
	sent, _ := finished(r.Content) // a later step may fix what cannot be pruned
	return sent
}

// Blame returns the finding as a note on the line of the policy that made this revision.
// A fix that the finding has for the object is turned into one for the policy.
func (r *Revision) Blame(found finding.Finding) *Note {
	step, fix := r.Step, found.Fix
	found.Fix = nil
	if step.Patch == nil {
		return step.Note(step.valueAt, found)
	}
	inValue := len(r.Wrote) > 0 && found.Path.Within(r.Wrote) && step.Patch.Operator != Remove
	switch {
	case !inValue:
		return step.Note(step.At, found)
	case len(found.Path) == len(r.Wrote) &&
		(found.Rule == finding.UnknownField || fix != nil && fix.Action == finding.RenameKey):
		return step.Note(step.pathAt, step.Patch.misnamed(found, fix, r.Previous.Content))
	}
	found.Fix = fix
	return step.Note(step.valueAt.Join(found.Path[len(r.Wrote):]), found)
}

// IsPatched reports whether a plaintext step has run. Others change only images, commands, metadata and strings.
func (r *Revision) IsPatched() bool { return r.patched }

// Keeps reports whether the value at path is the template's own.
func (r *Revision) Keeps(path object.Path) bool { return r.LastChange(path).Step == nil }

// lastWrite returns the latest revision whose step wrote path or a field above it, or else r.
// Unlike LastChange, it tells a null from a field that is absent.
func (r *Revision) lastWrite(path object.Path) *Revision {
	for earlier := r; earlier.Step != nil; earlier = earlier.Previous {
		if path.Within(earlier.Wrote) {
			return earlier
		}
	}
	return r
}

// LastChange returns the latest revision that changed the value at path, or else the first.
func (r *Revision) LastChange(path object.Path) *Revision {
	for r.Previous != nil && isSame(path, r.Previous.Content, r.Content) {
		r = r.Previous
	}
	return r
}
