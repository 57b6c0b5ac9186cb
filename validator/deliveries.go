package validator

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// A Template is an object on a fleet's control plane.
type Template struct {
	// Object is where findings about the template itself are reported.
	Object *object.Object
	// Template needs no Lacking, which the fleet works out.
	karmada.Template

	// own holds what the control plane has said of the template, which members need not repeat.
	own []finding.Finding
	// isRefused says that one of those is an error that the user will see.
	isRefused bool
	// undefaulted is set if the kind has no rules, so that the stored form may lack defaults.
	undefaulted   bool
	createParents bool
}

// storedTemplate returns an object that is in its stored form already, with no placement.
func storedTemplate(obj *object.Object) Template {
	return Template{Object: obj, Template: karmada.Template{Stored: obj.Content, ClusterScoped: obj.Ref.Namespace == ""}}
}

// CheckTemplate reports what the members would say of their deliveries of a template, each fault
// at the override step behind it, and returns the deliveries. The tally may be nil.
func (v *Validator) CheckTemplate(f *Fleet, t Template, tally *Tally) []karmada.Delivery {
	d := &dispatch{validator: v, fleet: f, template: t, ref: t.Ref(), judged: map[uint64][]*judgement{}}
	d.support = f.supportOf(d.ref)
	t.Lacking = d.support.lacking
	options := karmada.Options{CreateMissingParents: t.createParents}
	if tally != nil {
		options.Survey = &tally.survey
	}
	deliveries, notes := f.Deliver(t.Template, options)
	d.report(notes...)
	if len(deliveries) != 1 {
		d.digests, d.sound = digests{}, soundDocuments{}
	}
	var reached karmada.MemberSet
	for _, delivery := range deliveries {
		d.check(delivery)
		if delivery.Failure == nil {
			reached = reached.Or(delivery.Members)
		}
	}
	if tally != nil {
		tally.count(f, reached)
	}
	return deliveries
}

// A dispatch is the checking of one template's deliveries.
type dispatch struct {
	validator *Validator
	fleet     *Fleet
	template  Template
	ref       object.Ref
	support   support

	// judged finds, by a hash of their content, the documents that have been judged.
	judged map[uint64][]*judgement
	// These are nil for a lone delivery, which has no other to share with.
	digests digests
	sound   soundDocuments
	// replayed holds the judgements of revisions that blame has gone back to.
	replayed map[*karmada.Revision]*judgement
}

// A judgement is what some of the views say of one document.
type judgement struct {
	doc      object.Document
	findings map[int][]finding.Finding
}

func (d *dispatch) report(notes ...karmada.Note) {
	for _, note := range notes {
		d.validator.reportNote(d.fleet, d.template.Object, note)
	}
}

func (d *dispatch) check(delivery karmada.Delivery) {
	members := delivery.Members.And(d.fleet.focus)
	if members == karmada.NoMembers {
		return
	}
	d.report(delivery.Notes...)
	// Messages hide values by the kind, so a Secret that is overridden into something else is not judged.
	isJudged := d.ref.Kind != "Secret" || delivery.Last.Content["kind"] == "Secret"
	failure := delivery.Failure
	if failure == nil {
		if isJudged {
			d.checkContent(delivery.Content, delivery.Last, members, func(finding.Finding) bool { return true })
		}
		return
	}
	// A step that trips over a wrong type is not the one to edit. Other faults may be mended by the steps that did not run.
	isCause := func(found finding.Finding) bool {
		return found.Rule == finding.WrongType && (delivery.Mistyped || failure.Path.Within(found.Path))
	}
	if !isJudged || delivery.Last.Step == nil || !d.checkContent(delivery.Last.Sent(), delivery.Last, members, isCause) {
		d.reportFailure(*failure)
	}
}

// checkContent judges what a revision sends on each of the members' views, and reports
// the findings that are wanted. It returns whether it blamed an override for an error.
func (d *dispatch) checkContent(sent object.Document, last *karmada.Revision, members karmada.MemberSet, wanted func(finding.Finding) bool) (refused bool) {
	var views []int
	for i, v := range d.fleet.views {
		if members.And(d.support.serving[i]) != karmada.NoMembers {
			views = append(views, i)
		}
		if unserved := members.And(v.members).Minus(d.support.serving[i]); unserved != karmada.NoMembers {
			d.reportUnserved(v, unserved)
		}
	}
	final := d.judgementOf(sent)
	d.judge(final, views...)
	redactor := finding.NewRedactor(sent)
	for _, i := range views {
		for _, found := range final.findings[i] {
			if !wanted(found) {
				continue
			}
			if note, isNew := d.blame(found, last, final, i); isNew {
				note.Targets = d.fleet.targetsOn(d.fleet.views[i], members.And(d.support.serving[i]))
				note.Finding = redactor.Redact(note.Finding)
				d.validator.place(cmp.Or(note.Policy, d.template.Object), d.template.Object, note)
				refused = refused || note.Severity == finding.Error && note.Policy != nil
			}
		}
	}
	return refused
}

// reportUnserved is for members that get the template, though on this view they lack its API:
// it is a dependency, it is bound there already, or only another of their releases has the API.
func (d *dispatch) reportUnserved(v view, members karmada.MemberSet) {
	found := karmada.PassedOver(d.ref)
	if d.template.Binding != nil {
		found.Severity = finding.Error
		found.Message = "it is bound to members that do not serve " + d.ref.APIVersion + " " + d.ref.Kind
	}
	found.Targets = d.fleet.targetsOn(v, members)
	d.report(karmada.Note{Finding: found, At: found.Path})
}

func (d *dispatch) reportFailure(failure karmada.Note) {
	if slices.ContainsFunc(d.template.own, func(own finding.Finding) bool {
		misspelt := own.Rule == finding.UnknownField && slices.Equal(own.Path.Parent(), failure.Path.Parent())
		return isStructural(own) && (misspelt || failure.Path.Within(own.Path))
	}) {
		return // it follows from the template's own fault
	}
	if better, isBetter := d.validator.explainFailure(d.fleet, d.ref, failure); isBetter {
		failure = better
	} else if d.template.undefaulted {
		failure.Severity = finding.Warning
		failure.Message += ", unless a default of its CRD supplies it"
	}
	d.report(failure)
}

// isStructural reports whether a finding is about a value that the stored form cannot hold as it was written.
func isStructural(found finding.Finding) bool {
	return found.Severity == finding.Error && (found.Rule == finding.WrongType || found.Rule == finding.UnknownField || found.Rule == finding.RemovedField)
}

// judgementOf returns the one judgement of all documents with this content.
func (d *dispatch) judgementOf(doc object.Document) *judgement {
	var hash uint64
	if d.digests != nil {
		hash = d.digests.of(object.PathStep{}, doc)
	}
	for _, earlier := range d.judged[hash] {
		if reflect.DeepEqual(earlier.doc, doc) {
			return earlier
		}
	}
	fresh := &judgement{doc, map[int][]finding.Finding{}}
	d.judged[hash] = append(d.judged[hash], fresh)
	return fresh
}

// judge adds to a judgement what it lacks of the given views.
func (d *dispatch) judge(j *judgement, views ...int) {
	var missing []int
	var targets []Target
	for _, i := range views {
		if _, isJudged := j.findings[i]; !isJudged {
			missing, targets = append(missing, i), append(targets, d.fleet.views[i].Target)
		}
	}
	v := d.validator
	for k, verdict := range v.judge.verdicts(j.doc, Delivered, d.sound, setsOf(targets)) {
		v.reportGaps(verdict.Gaps)
		if d.template.Object.Source != nil {
			var unchecked []object.Path
			verdict.Findings, unchecked = placeholder.Excuse(j.doc, verdict.Findings, func(doc object.Document) []finding.Finding {
				return v.judge.Verdicts(doc, Delivered, targets[k].Schemas)[0].Findings
			})
			if slices.ContainsFunc(unchecked, func(path object.Path) bool { return !placeholder.At(d.template.Stored, path) }) {
				v.to.Skip(d.ref.String(), "a value with a Flux or Argo CD placeholder that an override sets")
			}
		}
		j.findings[missing[k]] = v.onTarget(j.doc, Delivered, targets[k], verdict.Findings)
	}
}

// digests holds the digest of each map by its address, since deliveries share most of theirs.
// An address that is used again costs no more than a second judging.
type digests map[uintptr]uint64

func (d digests) of(_ object.PathStep, value any) uint64 {
	if _, isMap := value.(object.Document); !isMap {
		return object.Digest(value, d.of)
	}
	address := reflect.ValueOf(value).Pointer()
	if d[address] == 0 {
		d[address] = object.Digest(value, d.of)
	}
	return d[address]
}
