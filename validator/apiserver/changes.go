package apiserver

import (
	"cmp"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A change is one row of the history. It describes the releases before the one that it is listed under.
type change interface {
	// enter records the change in the skew of such a release, for one pattern of its place.
	enter(s *skew, steps pattern, since int)
	place() place
}

// from limits a change to the releases from first on.
type from struct {
	first int
	change
}

// A gate is a field that the server drops, because its feature gate is off.
type gate struct {
	name string
	at   place
	// when, if set, picks the values that are dropped.
	when func(site) bool
	// withParent says that a map which holds nothing else goes too.
	withParent bool
	// notInUpdates says that only a create drops it.
	notInUpdates bool
}

// A relaxation is a rule that the imported code has lost.
type relaxation struct {
	at place
	// refuses returns the old server's objection, or "".
	refuses func(at site, release int) string
	// rule is InvalidValue unless set.
	rule *finding.Rule
}

// newValue is the relaxation that adds choices to a field.
func newValue(at place, values ...string) relaxation {
	return relaxation{at: at, rule: finding.UnsupportedValue, refuses: func(at site, _ int) string {
		return onlyIf(slices.Contains(values, at.text()), "the value "+finding.Quote(at.value)+" is not supported")
	}}
}

// A tightening is an error, at or below a place, of what was let in before.
type tightening struct {
	at place
	// detail, if set, is part of the error's text; and when picks among the values refused.
	detail string
	when   func(site) bool
	// effect is the rule of the warning that takes the error's place, if one does.
	effect *finding.Rule
}

// A gatedError is one that the imported rules give only while a feature gate is off.
// A newer release may have turned the gate on, so it is a warning there.
type gatedError struct{ tightening }

// A newWarning, known by a part of its text, is about something that was fine before.
type newWarning struct {
	at   place
	text string
}

// An oldWarning is one that the imported code has lost. warns returns its text, or "".
type oldWarning struct {
	at    place
	warns func(site) string
}

// An oldDefault is one that the imported code has lost. fill returns the document with it, or nil for no change.
type oldDefault struct {
	at   place
	fill func(site) object.Document
}

// A newDefault is a field that the server did not fill in before.
type newDefault struct {
	at place
	// undo, if set, returns the stored document as it was. Otherwise the field is deleted, unless it was written.
	undo func(stored site, written object.Document) object.Document
}

// celRules is the start of running the CEL rules of a CRD on its resources.
type celRules struct{}

// A frozen field is one that an update could not change before.
type frozen struct {
	at place
	// when, if set, picks the changes that were refused.
	when func(update, object.FieldChange) bool
}

// ratcheting is the start of letting an update keep a value that a custom resource's CRD refuses.
type ratcheting struct{}

func (c gate) place() place       { return c.at }
func (c relaxation) place() place { return c.at }
func (c tightening) place() place { return c.at }
func (c newWarning) place() place { return c.at }
func (c oldWarning) place() place { return c.at }
func (c oldDefault) place() place { return c.at }
func (c newDefault) place() place { return c.at }
func (c frozen) place() place     { return c.at }
func (ratcheting) place() place   { return "custom" }
func (celRules) place() place     { return "custom" }

func (c gate) enter(s *skew, steps pattern, since int) {
	s.gates.add(steps, dated[gate]{change: c, since: since})
	// A dropped item is left as null, so that the others keep their numbers. The server never sees it.
	if last := len(steps) - 1; steps[last][0] == everyItem {
		tightening{when: func(at site) bool {
			item, _ := at.path[:len(steps)].Get(at.doc)
			return item == nil
		}}.enter(s, steps, since)
		newDefault{undo: withoutNullItems}.enter(s, steps[:last], since)
	}
}

func withoutNullItems(stored site, written object.Document) object.Document {
	var kept []any
	for i, item := range object.Field[[]any](stored.value) {
		if sent, wasSent := stored.path.Item(i).Get(written); sent != nil || !wasSent {
			kept = append(kept, item)
		}
	}
	if kept == nil {
		return stored.path.Delete(stored.doc)
	}
	return stored.path.Set(stored.doc, kept)
}

func (c relaxation) enter(s *skew, steps pattern, since int) {
	c.rule = cmp.Or(c.rule, finding.InvalidValue)
	s.relaxations.add(steps, dated[relaxation]{change: c, since: since})
}

func (c tightening) enter(s *skew, steps pattern, since int) {
	s.tightenings = append(s.tightenings, dated[tightening]{c, steps, since})
}

func (c frozen) enter(s *skew, steps pattern, since int) {
	s.frozen = append(s.frozen, dated[frozen]{c, steps, since})
}

func (c gatedError) enter(s *skew, steps pattern, since int) {
	c.effect = finding.ServerWarning
	c.tightening.enter(s, steps, since)
}

func (c newWarning) enter(s *skew, _ pattern, _ int)     { s.newWarnings = append(s.newWarnings, c) }
func (c oldWarning) enter(s *skew, steps pattern, _ int) { s.oldWarnings.add(steps, c) }
func (c oldDefault) enter(s *skew, steps pattern, _ int) { s.oldDefaults.add(steps, c) }
func (c newDefault) enter(s *skew, steps pattern, _ int) { s.newDefaults.add(steps, c) }
func (ratcheting) enter(s *skew, _ pattern, _ int)       { s.withoutRatcheting = true }
func (celRules) enter(s *skew, _ pattern, _ int)         { s.withoutCEL = true }
