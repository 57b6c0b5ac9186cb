package fleet

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Difference is what a change does to one object on some members. Either document may be nil.
type Difference struct {
	Template      *object.Object
	Members       []*karmada.Member
	Before, After object.Document
}

// plan warns of what the change deletes or moves under an index and, if they are wanted, lists the differences.
func (d *dispatch) plan(deliveries []karmada.Delivery) {
	var lost karmada.MemberSet
	if was := d.template.Was; was != nil && reachedBy(d.past).Minus(reachedBy(deliveries)) != karmada.NoMembers {
		var notes []karmada.Note
		lost, notes = d.Deletion(d.template.Template, was.Plane.Fleet, was.withLacking(was.Plane))
		d.addToInput(notes...)
	}
	for _, was := range d.past {
		if was.Failure == nil {
			d.differ(was.Members.And(lost), &was, nil)
		}
	}
	for _, now := range deliveries {
		gaining := now.Members
		for _, was := range d.past {
			both := was.Members.And(now.Members)
			if both == karmada.NoMembers || was.Failure != nil || now.Failure != nil {
				continue
			}
			if gaining = gaining.Minus(both); d.template.Was == nil {
				continue
			}
			for _, note := range karmada.Shifts(was, now) {
				note.Members = slices.Collect(d.In(both))
				d.addToInput(note)
			}
			if d.ListsDifferences && !isSameDelivery(was, now) {
				d.differ(both, &was, &now)
			}
		}
		if now.Failure == nil {
			d.differ(gaining, nil, &now)
		} else if d.ListsDifferences {
			d.report.incomplete(d.ref.String(), "an override fails on it for some members: fleetvet check says why")
		}
	}
}

func reachedBy(deliveries []karmada.Delivery) (members karmada.MemberSet) {
	for _, delivery := range deliveries {
		members = members.Or(delivery.Members)
	}
	return members
}

// addToInput puts a note at the template's line if that is in a file, and the policy is not.
func (d *dispatch) addToInput(notes ...karmada.Note) {
	for _, note := range notes {
		if note.Policy != nil && note.Policy.Source == nil && d.template.Object.Source != nil {
			note.Policy, note.At = nil, note.Path
		}
		d.add(note)
	}
}

func (d *dispatch) differ(members karmada.MemberSet, was, now *karmada.Delivery) {
	if !d.ListsDifferences || members == karmada.NoMembers {
		return
	}
	difference := Difference{Template: d.template.Object, Members: slices.Collect(d.In(members))}
	if was != nil {
		difference.Before = was.Predicted()
	}
	if now != nil {
		difference.After = now.Predicted()
	}
	d.report.Differences = append(d.report.Differences, difference)
}

// Deletions returns just the warning for the members that lose a template which has a predecessor.
func (p *ControlPlane) Deletions(t ResourceTemplate) (report Report) {
	_, notes := p.Deletion(t.withLacking(p), t.Was.Plane.Fleet, t.Was.withLacking(t.Was.Plane))
	p.addNotes(&report, t.Object, notes...)
	return report
}

// Withdraw tells what the members lose when a template is deleted from this control plane.
func (p *ControlPlane) Withdraw(old ResourceTemplate) Report {
	d, template := &dispatch{ControlPlane: p, template: old}, old.withLacking(p)
	lost, notes := p.Withdrawal(template)
	for _, note := range notes {
		note.Targets = p.targetsOf(note.Members...)
		d.report.Findings = append(d.report.Findings, note.Finding)
	}
	deliveries, _ := p.Deliver(template, karmada.Options{})
	for _, was := range deliveries {
		if was.Failure == nil {
			d.differ(was.Members.And(lost), &was, nil)
		}
	}
	return d.report
}

// IsPlanned reports whether a finding belongs beside the differences.
func IsPlanned(found finding.Finding) bool {
	return found.Rule == finding.DeletedFromMember || found.Rule == finding.ShiftedIndex
}
