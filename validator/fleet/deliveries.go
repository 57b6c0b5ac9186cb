package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/references"
)

// CheckTemplate returns a template's deliveries, and what the members would say of them,
// each finding at the override step behind it. The tally may be nil.
func (p *ControlPlane) CheckTemplate(ctx context.Context, t ResourceTemplate, tally *Tally) (
	Report, []karmada.Delivery,
) {
	d := &dispatch{ControlPlane: p, ctx: ctx, template: t, ref: t.Ref(), tally: tally, variants: map[uint64][]*variant{}}
	if d.support, d.holdings = p.supportOf(d.ref), t.Holdings; d.holdings == nil {
		d.holdings = &Holdings{}
	}
	d.locate = locator(t.Object)
	d.classes = cmp.Or(d.holdings.Rules, p.liveRules).classesIn(ctx, d.ref.Namespace)
	if d.template.Lacking = d.support.lacking; p.addsMapsTo(d.ref) {
		d.addMaps()
	}
	options := karmada.Options{CreateMissingParents: t.CreateMissingParents, RecordsVisits: t.Was != nil}
	if tally != nil {
		options.Coverage = &tally.Coverage
	}
	deliveries, notes := p.Deliver(d.template.Template, options)
	if d.add(notes...); len(deliveries) > 1 {
		d.hasMany = true
	}
	if d.recall(deliveries); t.Was != nil || p.ListsDifferences {
		d.plan(deliveries)
	}
	if p.ListsDifferences {
		return d.finish(), deliveries
	}
	var reached karmada.MemberSet
	for _, delivery := range deliveries {
		if d.check(delivery); delivery.Failure == nil {
			reached = reached.Or(delivery.Members)
		}
	}
	if tally != nil {
		tally.count(recipients{p.Fleet, reached})
	}
	return d.finish(), deliveries
}

// A dispatch is the checking of one template's deliveries.
type dispatch struct {
	*ControlPlane
	ctx      context.Context
	template ResourceTemplate
	ref      object.Ref
	support  support
	holdings *Holdings
	classes  []class
	tally    *Tally
	locate   func(karmada.Note) finding.Finding
	// notes join the report at the end.
	report Report
	notes  []karmada.Note
	// past holds what the members have got so far, and failing those that have refused it.
	past    []karmada.Delivery
	failing karmada.MemberSet
	// held has an item of past as the members of a view hold it, by the two indexes.
	held     memo.Map[[2]int, *object.Object]
	ownNeeds memo.Lazy[[]references.Need]
	// defaults holds the answers of isDefault, by path.
	defaults memo.Map[string, bool]
	// variants holds the documents that have been validated, by a hash of what the overrides wrote.
	variants map[uint64][]*variant
	// hasMany is false for a lone delivery, which has no other to share with.
	hasMany bool
	// replayed holds the variants of the revisions that blame has gone back to.
	replayed map[*karmada.Revision]*variant
	// writes is of the delivery that was last blamed.
	writes *writes
}

func (d *dispatch) add(notes ...karmada.Note) { d.notes = append(d.notes, notes...) }

func (d *dispatch) finish() Report {
	d.addTemplateNotes(&d.report, d.template, d.notes...)
	return d.report
}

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
			d.addUnserved(members)
			final := d.variantOf(delivery.Content, last)
			d.checkContent(final, last, d.cohorts(delivery, members, final), func(finding.Finding) bool { return true })
			d.checkNeeds(delivery, members)
			d.claimPorts(delivery, members)
		}
		return
	}
	// A step that trips over a wrong type is not the one to edit. The steps that did not run may fix other faults.
	isCause := func(found finding.Finding) bool {
		return found.Rule == finding.WrongType && (delivery.Mistyped || failure.Path.Within(found.Path))
	}
	if isValidated && last.Step != nil {
		if d.addUnserved(members); d.checkContent(d.variantOf(last.Sent(), last), last, d.bare(members), isCause) {
			return
		}
	}
	d.addOverrideFailure(*failure, last, members)
}

// bare divides members by their schemas alone.
func (d *dispatch) bare(members karmada.MemberSet) (cohorts []cohort) {
	for i, v := range d.support.views {
		if serving := members.And(v.serving); serving != karmada.NoMembers {
			cohorts = append(cohorts, cohort{setting{view: i}, serving})
		}
	}
	return cohorts
}

// checkContent validates what a revision sends to each cohort, and adds
// the findings that are wanted. It returns whether it blamed an override for an error.
func (d *dispatch) checkContent(final *variant, last *karmada.Revision, cohorts []cohort,
	isWanted func(finding.Finding) bool,
) (isRefused bool) {
	d.validate(final, settingsOf(cohorts)...)
	redactor := finding.NewRedactor(final.doc)
	for _, c := range cohorts {
		for _, found := range final.findings[c.setting] {
			if !isWanted(found) {
				continue
			}
			if note, isNew := d.blame(found, last, final, c.setting); isNew {
				note.Finding = redactor.Redact(note.Finding)
				note.Targets = d.targetsOn(d.support.views[c.view], c.members)
				d.report.Findings = append(d.report.Findings, d.locate(note))
				isRefused = isRefused || note.IsError() && note.Policy != nil
			}
		}
	}
	return isRefused
}

// addUnserved is for members that get the template, though on some view they lack its API:
// it is a dependency, it is bound there already, or only another of their releases has the API.
func (d *dispatch) addUnserved(members karmada.MemberSet) {
	for _, v := range d.support.views {
		unserved := members.And(v.members).Minus(v.serving)
		if unserved == karmada.NoMembers {
			continue
		}
		found := karmada.PassedOver(d.ref)
		if d.template.Binding != nil {
			found.Severity = finding.Error
			found.Message = "it is bound to members that do not serve " + d.ref.APIVersion + " " + d.ref.Kind
		}
		found.Targets = d.targetsOn(v, unserved)
		d.add(karmada.Note{Finding: found, At: found.Path})
	}
}

func (d *dispatch) addOverrideFailure(failure karmada.Note, last *karmada.Revision, members karmada.MemberSet) {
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
	tried := newVariant(doc)
	for _, c := range d.bare(members) {
		d.validate(tried, c.setting)
		if slices.ContainsFunc(tried.findings[c.setting], func(found finding.Finding) bool {
			return found.IsError() && !slices.ContainsFunc(d.replay(last, c.setting), found.IsLike)
		}) {
			return true
		}
	}
	return false
}
