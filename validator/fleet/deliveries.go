package fleet

import (
	"context"
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// CheckTemplate returns a template's deliveries, and what the members would say of them,
// each finding at the override step behind it. The tally may be nil.
func (p *ControlPlane) CheckTemplate(ctx context.Context, t ResourceTemplate, tally *Tally) (
	Report, []karmada.Delivery,
) {
	d := &dispatch{ControlPlane: p, ctx: ctx, template: t, ref: t.Ref(), variants: map[uint64][]*variant{}}
	d.support = p.supportOf(d.ref)
	t.Lacking = d.support.lacking
	options := karmada.Options{CreateMissingParents: t.CreateMissingParents}
	if tally != nil {
		options.Survey = &tally.Survey
	}
	deliveries, notes := p.Deliver(t.Template, options)
	if d.add(notes...); len(deliveries) > 1 {
		d.hasMany = true
	}
	var reached karmada.MemberSet
	for _, delivery := range deliveries {
		if d.check(delivery); delivery.Failure == nil {
			reached = reached.Or(delivery.Members)
		}
	}
	if tally != nil {
		tally.count(reach{p.Fleet, reached})
	}
	return d.report, deliveries
}

// A dispatch is the checking of one template's deliveries.
type dispatch struct {
	*ControlPlane
	ctx      context.Context
	template ResourceTemplate
	ref      object.Ref
	support  support
	report   Report
	// variants holds the documents that have been validated, by a hash of what the overrides wrote.
	variants map[uint64][]*variant
	// hasMany is false for a lone delivery, which has no other to share with.
	hasMany bool
	// replayed holds the variants of the revisions that blame has gone back to.
	replayed map[*karmada.Revision]*variant
	// writes is of the delivery that was last blamed.
	writes *writes
}

// A variant is one document, with what some of the views say of it.
type variant struct {
	doc      object.Document
	findings map[int][]finding.Finding
}

func (d *dispatch) add(notes ...karmada.Note) { d.addTemplateNotes(&d.report, d.template, notes...) }

func (d *dispatch) check(delivery karmada.Delivery) {
	members, failure, last := delivery.Members.And(d.focus), delivery.Failure, delivery.Last
	if members == karmada.NoMembers {
		return
	}
	d.add(delivery.Notes...)
	// Messages hide values by the kind, so a Secret that is overridden into something else is not validated.
	isValidated := d.ref.Kind != "Secret" || last.Content["kind"] == "Secret"
	if failure == nil {
		if isValidated {
			d.checkContent(delivery.Content, last, members, func(finding.Finding) bool { return true })
		}
		return
	}
	// A step that trips over a wrong type is not the one to edit. The steps that did not run may fix other faults.
	isCause := func(found finding.Finding) bool {
		return found.Rule == finding.WrongType && (delivery.Mistyped || failure.Path.Within(found.Path))
	}
	if !isValidated || last.Step == nil || !d.checkContent(last.Sent(), last, members, isCause) {
		d.addFailure(*failure, last, members)
	}
}

// checkContent validates what a revision sends on each of the members' views, and adds
// the findings that are wanted. It returns whether it blamed an override for an error.
func (d *dispatch) checkContent(sent object.Document, last *karmada.Revision, members karmada.MemberSet,
	isWanted func(finding.Finding) bool,
) (isRefused bool) {
	var views []int
	for i, v := range d.support.views {
		if members.And(v.serving) != karmada.NoMembers {
			views = append(views, i)
		}
		if unserved := members.And(v.members).Minus(v.serving); unserved != karmada.NoMembers {
			d.addUnserved(v, unserved)
		}
	}
	final := d.variantOf(sent, last)
	d.validate(final, views...)
	redactor := finding.NewRedactor(sent)
	for _, i := range views {
		for _, found := range final.findings[i] {
			if !isWanted(found) {
				continue
			}
			if note, isNew := d.blame(found, last, final, i); isNew {
				note.Finding = redactor.Redact(note.Finding)
				note.Targets = d.targetsOn(d.support.views[i], members.And(d.support.views[i].serving))
				d.report.Findings = append(d.report.Findings, located(note, d.template.Object))
				isRefused = isRefused || note.IsError() && note.Policy != nil
			}
		}
	}
	return isRefused
}

// addUnserved is for members that get the template, though on this view they lack its API:
// it is a dependency, it is bound there already, or only another of their releases has the API.
func (d *dispatch) addUnserved(v view, members karmada.MemberSet) {
	found := karmada.PassedOver(d.ref)
	if d.template.Binding != nil {
		found.Severity = finding.Error
		found.Message = "it is bound to members that do not serve " + d.ref.APIVersion + " " + d.ref.Kind
	}
	found.Targets = d.targetsOn(v, members)
	d.add(karmada.Note{Finding: found, At: found.Path})
}

func (d *dispatch) addFailure(failure karmada.Note, last *karmada.Revision, members karmada.MemberSet) {
	if slices.ContainsFunc(d.template.own, func(own finding.Finding) bool {
		isMisspelt := own.Rule == finding.UnknownField && slices.Equal(own.Path.Parent(), failure.Path.Parent())
		return isStructural(own) && (isMisspelt || failure.Path.Within(own.Path))
	}) {
		return // it follows from the template's own fault
	}
	if failure.IfHinted != nil && d.bringsError(failure.IfHinted, last, members) {
		failure.Hint = karmada.SelectFewer + ": with operator: add, the members would refuse it"
	}
	if better, isBetter := d.explainFailure(d.ctx, d.ref, failure); isBetter {
		failure = better
	} else if d.template.lacksDefaults {
		failure = unlessDefaulted(failure)
	}
	d.add(failure)
}

// bringsError reports whether any of the members has an error for a document that it has not for the revision.
func (d *dispatch) bringsError(doc object.Document, last *karmada.Revision, members karmada.MemberSet) bool {
	tried := &variant{doc, map[int][]finding.Finding{}}
	for i, v := range d.support.views {
		if members.And(v.serving) == karmada.NoMembers {
			continue
		}
		d.validate(tried, i)
		if slices.ContainsFunc(tried.findings[i], func(found finding.Finding) bool {
			return found.IsError() && !slices.ContainsFunc(d.replay(last, i), found.IsLike)
		}) {
			return true
		}
	}
	return false
}

// variantOf returns the one variant of all revisions that send this document.
func (d *dispatch) variantOf(sent object.Document, last *karmada.Revision) *variant {
	var hash uint64
	for revision := last; revision.Step != nil && d.hasMany; revision = revision.Previous {
		wrote, _ := revision.Wrote.Get(sent)
		hash += digest(object.PathStep{}, wrote)
	}
	for _, earlier := range d.variants[hash] {
		if reflect.DeepEqual(earlier.doc, sent) {
			return earlier
		}
	}
	fresh := &variant{sent, map[int][]finding.Finding{}}
	d.variants[hash] = append(d.variants[hash], fresh)
	return fresh
}

func digest(_ object.PathStep, value any) uint64 { return object.Digest(value, digest) }

// validate adds to a variant what it lacks of the given views.
func (d *dispatch) validate(of *variant, views ...int) {
	var missing []int
	var members scope.Scope
	for _, i := range views {
		if _, isKnown := of.findings[i]; !isKnown {
			missing, members.Targets = append(missing, i), append(members.Targets, d.support.views[i].Target)
		}
	}
	if missing == nil {
		return
	}
	members.Way = scope.Create
	delivered := &object.Object{Ref: d.ref, Content: of.doc, Source: d.template.Object.Source}
	request := validator.Request{Object: delivered, Options: structure.Options{FromServer: true}}
	for k, response := range d.validator.Validate(d.ctx, &members, request) {
		of.findings[missing[k]], d.report.Gaps = response.Findings, d.report.Join(response.Gaps)
	}
}
