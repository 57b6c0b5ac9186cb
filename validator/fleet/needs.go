package fleet

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/references"
)

var namespacePath = object.NewPath("metadata", "namespace")

// checkNeeds reports the namespace, and the objects that its pods need, which never get to a delivery's members.
func (d *dispatch) checkNeeds(delivery karmada.Delivery, members karmada.MemberSet) {
	if d.holdings.Locate == nil {
		return
	}
	needs := slices.Clip(d.needsIn(delivery))
	if name := object.Field[string](delivery.Content, "metadata", "namespace"); name != "" && name != "default" {
		namespace := object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name}
		needs = append(needs, references.Need{Ref: namespace, Path: namespacePath})
	}
	for _, need := range needs {
		if at := d.holdings.locate(d.ctx, need.Ref); at.isKnown || len(d.running) > 0 {
			if without := members.Minus(at.members); without != karmada.NoMembers {
				d.addMissing(need, d.broughtBy(delivery.Last, need), without, at.isKnown)
			}
		}
	}
}

// needsIn leaves out, in a review, what the template itself names: that may be next in its folder.
func (d *dispatch) needsIn(delivery karmada.Delivery) []references.Need {
	own := func() []references.Need { return d.needsOf(d.template.Stored) }
	switch isPatched := delivery.Last.IsPatched(); {
	case isPatched && d.IsBeingApplied:
		return slices.DeleteFunc(d.needsOf(delivery.Content), func(need references.Need) bool {
			return hasNeed(d.ownNeeds.Get(own), need)
		})
	case isPatched:
		return d.needsOf(delivery.Content)
	case d.IsBeingApplied:
		return nil
	}
	return d.ownNeeds.Get(own)
}

func hasNeed(needs []references.Need, need references.Need) bool {
	return slices.ContainsFunc(needs, func(other references.Need) bool { return other.Ref == need.Ref })
}

func (d *dispatch) needsOf(doc object.Document) []references.Need {
	return references.Needs(&object.Object{Ref: d.ref, Content: doc})
}

// broughtBy returns the revision from which on the object has been needed.
func (d *dispatch) broughtBy(last *karmada.Revision, need references.Need) *karmada.Revision {
	isNeededBy := func(doc object.Document) bool {
		if need.Kind == "Namespace" {
			return object.Field[string](doc, "metadata", "namespace") == need.Name
		}
		return hasNeed(d.needsOf(doc), need)
	}
	for last.Previous != nil && isNeededBy(last.Previous.Content) {
		last = last.Previous
	}
	return last
}

// addMissing is for members that Karmada does not send a needed object to. They may have it of their own.
func (d *dispatch) addMissing(need references.Need, cause *karmada.Revision, members karmada.MemberSet,
	isTemplate bool,
) {
	// What is on no control plane may be a controller's to make, once the template has arrived.
	if isRunning := d.template.Binding != nil && d.template.Was == nil; !isTemplate && cause.Step == nil && !isRunning {
		return
	}
	held := d.heldBy(members, need.Ref)
	var lacking, unknown []*karmada.Member
	for member := range d.In(members) {
		switch obj, isKnown := held[member]; {
		case !isKnown && isTemplate:
			unknown = append(unknown, member)
		case isKnown && (obj == nil || isTemplate && need.Kind != "Namespace" && karmada.IsManaged(obj.Content)):
			lacking = append(lacking, member)
		}
	}
	subject := need.Kind + " " + finding.Quote(need.Name)
	add := func(found finding.Finding, members []*karmada.Member) {
		if members == nil {
			return
		}
		switch found.Hint = "select it in a propagation policy, or set propagateDeps: true"; {
		case need.Kind == "Namespace":
			found.Hint = "have Karmada propagate the Namespace, or create it on the members"
		case cause.Step != nil:
			found.Hint = "select it in a propagation policy: propagateDeps reads the template before the overrides"
		}
		note := karmada.Note{Finding: found, At: found.Path}
		if cause.Step != nil {
			note = *cause.Blame(found)
		}
		note.Members = members
		d.add(note)
	}
	add(finding.MissingObject.At(need.Path, "Karmada does not send %s to the members, which must have it of their own",
		subject), unknown)
	const neither = "%s is not on the member, and Karmada does not send it there"
	switch {
	case need.Kind == "Namespace":
		add(finding.AdmissionRefused.At(need.Path, "it is refused: "+neither, subject), lacking)
	case need.Kind == "ServiceAccount" && isTemplate:
		add(finding.PodsRefused.At(need.Path, "its pods are refused: "+neither, subject), lacking)
	default:
		add(finding.MissingObject.At(need.Path, neither, subject), lacking)
	}
}
