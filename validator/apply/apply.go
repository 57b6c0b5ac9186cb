// Package apply says what becomes of an object under each way of applying it, to an empty cluster or over its
// older self. It runs each client's own merge, and has apiserver validate the result.
package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A Request is an object that one target serves, and has validated as a create.
type Request struct {
	Scope *scope.Scope
	// Old is nil, a live object, or the base's as it is written. It is Object itself if that has not changed.
	Object, Old *object.Object
	Schemas     *schemas.Set
	Kind        *schemas.Kind
	// Findings and Outcome are the create's. Outcome is nil if only a schema is known of the kind.
	Findings []finding.Finding
	Outcome  *apiserver.Outcome
	Creator
}

// A Creator validates other documents as creates on the same target.
type Creator interface {
	Create(object.Document) ([]finding.Finding, *apiserver.Outcome)
	// BaseStrategy returns the strategy of a CRD in the base.
	BaseStrategy(crd *object.Object, version string) (*apiserver.Strategy, error)
	// Ignores reports whether the user will not see a finding, or the way lets it pass.
	Ignores(finding.Finding) bool
}

// Check returns the request's findings once the ways of applying and the old object are taken into account.
func Check(ctx context.Context, r Request) ([]finding.Finding, finding.Gaps) {
	if r.Outcome != nil && !r.Outcome.Strategy().IsStored() {
		return r.Findings, finding.Gaps{}
	}
	r.Findings = slices.Clone(r.Findings)
	for i, found := range r.Findings {
		if Drops(r.Scope, r.Schemas.Release, found) {
			r.Findings[i].Severity, r.Findings[i].Message = finding.Warning, found.Message+"; with "+r.dropper()+" it is dropped"
			if r.Scope.Way == scope.Helm {
				r.Findings[i].Message += ", and helm4 refuses it"
			}
		}
	}
	seen := inspect(r.Object.Content, r.Kind.Custom != nil)
	if r.Old == nil && seen.isPlain() && !r.isValidatedByClient() {
		return r.Findings, finding.Gaps{}
	}
	c := check{Request: r, ctx: ctx, seen: seen, sent: r.Object.Content}
	findings, err := c.run()
	if err == nil {
		return findings, c.gaps
	}
	gap := []finding.Gap{{Source: r.Object.Ref.String(), Reason: "checked only as a create: " + err.Error()}}
	if errors.Is(err, errOtherVersion) || errors.Is(err, errNoRules) {
		return r.Findings, finding.Gaps{Skipped: gap} // nothing that the user could give would help
	}
	if c.isRefused(r.Findings) {
		return r.Findings, finding.Gaps{} // a value that the merge cannot read, and that has its error
	}
	return r.Findings, finding.Gaps{Incomplete: gap}
}

var errNoRules = errors.New("fleetvet has no rules for updates of its kind")

// A check is the work on one request.
type check struct {
	Request
	ctx  context.Context
	seen inspection
	gaps finding.Gaps
	// sent is the object with its placeholders filled, and without what the release drops. written is the same of Old.
	sent, written object.Document
	strategy      *apiserver.Strategy
	// createErrors are those of Findings that an update need not repeat.
	createErrors []finding.Finding
}

func (c *check) run() (_ []finding.Finding, err error) {
	defer apiserver.Survive(&err)
	ways := waysOf(c.Scope.Way, c.Object.Content)
	if IsReplaced(c.Object.Content) || c.Old != nil && !hasName(c.Object.Content) {
		c.Old = nil
	}
	isNew := c.Old == nil
	if c.Outcome == nil && !isNew && schemas.IsBuiltInGroup(c.Kind.Group()) && c.Old != c.Object {
		return nil, errNoRules
	}
	if c.Outcome == nil || !c.isRefused(c.Findings) && c.isRoutine() {
		c.Old = nil
	}
	if c.Outcome != nil && (c.Old != nil || c.seen.needsMerge()) && !c.prepare() ||
		c.Old == nil && c.isRefused(c.Findings) {
		return c.Findings, nil
	}
	if !isNew && len(ways) > 1 {
		ways = slices.DeleteFunc(slices.Clone(ways), func(way scope.Way) bool { return way == scope.Create })
	}
	answers := make([]answer, len(ways))
	for i, way := range ways {
		answers[i] = answer{way: way, findings: c.limits(way, isNew)}
		switch {
		case way == scope.Helm4 && i > 0 && ways[i-1] == scope.ServerSide:
			answers[i].findings = answers[i-1].findings
		case len(answers[i].findings) > 0:
		case c.Old != nil:
			answers[i].findings, err = c.update(way)
		case isServerSide(way) && c.strategy != nil:
			answers[i].findings, err = c.firstApply()
		}
		if err != nil {
			return nil, err
		}
	}
	return c.conclude(answers), nil
}

func (c *check) isRefused(findings []finding.Finding) bool {
	return apiserver.Ignores(c.Ignores).LeavesError(findings)
}

// Past this many errors in one object, pairing them with an update's would take too long, and they all stand.
const mostRatcheted = 200

// prepare works out what is sent. It reports false for an object that fails before any merge, whatever it replaces.
func (c *check) prepare() bool {
	findings, outcome := c.Findings, c.Outcome
	var base object.Document
	if c.Old != nil && c.Old.Source != nil {
		base = c.Old.Content
	}
	c.sent, c.written = c.Object.Content, base
	if placeholder.Below(c.sent, nil) || placeholder.Below(base, nil) {
		c.sent, c.written = placeholder.FillAlike(c.sent, base, func(doc object.Document) []finding.Finding {
			findings, _ := c.Create(doc)
			return findings
		})
		if findings, outcome = c.Create(c.sent); outcome == nil {
			return false
		}
	}
	c.strategy, c.sent = outcome.Strategy(), withoutDroppedItems(outcome.Document(), c.sent)
	c.createErrors = outcome.Errors(int(c.Schemas.Release), c.Ignores)
	if len(c.createErrors) > mostRatcheted || c.isRefused(slices.DeleteFunc(slices.Clone(findings), c.isCreateError)) {
		return false
	}
	if base != nil && !c.couldExist() {
		c.Old, c.written = nil, nil
	}
	return true
}

func (c *check) isCreateError(found finding.Finding) bool {
	return found.IsError() && slices.ContainsFunc(c.createErrors, func(other finding.Finding) bool {
		return other.Rule == found.Rule && slices.Equal(other.Path, found.Path)
	})
}

// update returns what one way meets over the old object, with paths in the object as it is written.
func (c *check) update(way scope.Way) ([]finding.Finding, error) {
	if way == scope.Create {
		found := finding.ApplyRefused.At(namePath, "the object already exists")
		return []finding.Finding{found.WithHint("apply it another way, or delete it first")}, nil
	}
	old, err := c.stored(way)
	if err != nil {
		return nil, err
	}
	if old == nil {
		return c.createErrors, nil
	}
	if findings := c.preconditions(old.doc); findings != nil {
		return findings, nil
	}
	strategy, merge := c.mergeOf(way)
	merged, findings, err := merge(way, old)
	if merged == nil || err != nil {
		return findings, err
	}
	for _, path := range c.undropped() {
		value, _ := path.Get(c.Object.Content)
		merged = path.Set(merged, value)
	}
	errs, err := strategy.Update(merged, old.doc, int(c.Schemas.Release))
	if len(errs) == 0 {
		errs = c.resizeErrors(merged, old.doc)
	}
	for _, found := range errs {
		if found, stands := c.asWritten(way, found, merged); stands {
			findings = append(findings, found)
		}
	}
	return findings, err
}
