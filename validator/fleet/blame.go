package fleet

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// blame puts a finding about a delivery at the line to edit. It reports false
// for one that has been said of the template already, or that concerns nothing the user wrote.
func (d *dispatch) blame(found finding.Finding, last *karmada.Revision, final *variant, in setting) (
	karmada.Note, bool,
) {
	if found.Rule == finding.DroppedField && last.Keeps(found.Path) && d.isDefault(found.Path) {
		return karmada.Note{}, false // common enough to spare it the replay
	}
	cause, found := d.cause(found, last, final, in)
	isWritten := cause.Step != nil && cause.Wrote != nil && found.Path.Within(cause.Wrote)
	isOwn := func(own finding.Finding) bool { return own.Rule == found.Rule && slices.Equal(own.Path, found.Path) }
	switch set := d.support.views[in.view].Schemas; {
	case isWritten:
		return *cause.Blame(asOverridden(found, final.doc, rootSchema(set, d.ref))), true
	case slices.ContainsFunc(d.template.own, isOwn), cause.Step == nil && d.template.isRefused:
	case cause.Step != nil:
		return *cause.Blame(found), true
	case found.Rule == finding.DroppedField && d.isDefault(found.Path):
	case found.Rule == finding.DisabledAPI, found.Rule == finding.UnknownKind, found.Rule == finding.RemovedAPI:
		d.report.incomplete(d.ref.APIVersion+" "+d.ref.Kind,
			"a member lists it, though Kubernetes "+set.Release.String()+" does not serve it by default")
	default:
		return karmada.Note{Finding: found, At: found.Path}, true
	}
	return karmada.Note{}, false
}

// cause replays a delivery backwards, and returns the revision from which on the fault has been there.
// If that is the template itself, the finding is returned as it is there, before any step moved list items.
func (d *dispatch) cause(found finding.Finding, last *karmada.Revision, final *variant, at setting) (
	cause *karmada.Revision, atCause finding.Finding,
) {
	start := last.Previous
	// A fault of keys or types depends on nothing but its own place, so later steps need no replay.
	if isStructural(found) && start != nil {
		if d.writes == nil || d.writes.last != last {
			d.writes = writesOf(last)
		}
		settled := d.writes.settled(found.Path)
		if isNewIn(settled, found) {
			return settled, found
		}
		if settled != last {
			start = settled
		}
	}
	alike := func(in []finding.Finding) []finding.Finding {
		return slices.DeleteFunc(slices.Clone(in), func(other finding.Finding) bool { return !found.IsLike(other) })
	}
	isHere := func(other finding.Finding) bool { return slices.Equal(other.Path, found.Path) }
	// Other faults cannot be seen behind a passing one of structure.
	isPassing := func(earlier finding.Finding) bool {
		return isStructural(earlier) && !slices.ContainsFunc(final.findings[at], earlier.IsLike)
	}
	cause, atCause = last, found
	atEnd := alike(final.findings[at])
	for revision := start; revision != nil; revision = revision.Previous {
		earlier := d.replay(revision, at)
		switch same := alike(earlier); {
		case len(same) == len(atEnd):
			cause, atCause = revision, same[slices.IndexFunc(atEnd, isHere)]
		case slices.ContainsFunc(same, isHere):
			cause, atCause = revision, found
		case !slices.ContainsFunc(earlier, isPassing):
			return cause, atCause
		}
	}
	return cause, atCause
}

// isNewIn reports whether a revision's step made the field that a finding is about, and all that its hint draws on.
func isNewIn(revision *karmada.Revision, found finding.Finding) bool {
	made := disturbed(revision)
	if len(made) == 0 || found.Rule != finding.WrongType && len(made) == len(found.Path) {
		return false
	}
	_, existed := made.Get(revision.Previous.Content)
	return !existed
}

func (d *dispatch) replay(revision *karmada.Revision, in setting) []finding.Finding {
	if d.replayed == nil {
		d.replayed = map[*karmada.Revision]*variant{}
	}
	if d.replayed[revision] == nil {
		d.replayed[revision] = d.variantOf(revision.Sent(), revision)
	}
	d.validate(d.replayed[revision], in)
	return d.replayed[revision].findings[in]
}

// isDefault reports whether a field of the stored template is there by defaulting alone.
func (d *dispatch) isDefault(path object.Path) bool {
	if d.template.Written != nil {
		_, isWritten := path.Get(d.template.Written)
		return !isWritten
	}
	return d.defaults.Get(path.String(), func() bool {
		without := path.Delete(d.template.Stored)
		response := d.validator.ValidateOn(d.ctx, d.Target.Schemas, validator.Request{Object: object.New(without)})
		again, err := d.validator.StoredForm(without, response)
		stored, _ := path.Get(d.template.Stored)
		restored, _ := path.Get(again)
		return err == nil && object.Equal(stored, restored)
	})
}

// rootSchema returns nil if the set has no usable schema for the kind.
func rootSchema(set *schemas.Set, ref object.Ref) *schemas.Schema {
	kind, _ := set.Lookup(ref.APIVersion, ref.Kind)
	if kind == nil {
		return nil
	}
	root, _ := kind.Schema()
	return root
}

// asOverridden rewords a finding about a value that an override wrote, and says what is wanted
// there: whoever reads a policy does not have the rest of the object to go by.
func asOverridden(found finding.Finding, doc object.Document, root *schemas.Schema) finding.Finding {
	found = found.SetBy("the override")
	wanted := root.At(found.Path.Parent().Keys()...)
	if found.Rule != finding.UnknownField || found.Hint != "" || wanted == nil {
		return found
	}
	const mostNamed = 8
	found.Hint = structure.SuggestEntry(doc, found.Path.Parent(), wanted)
	if names := wanted.FieldNames(); found.Hint == "" && len(names) > 0 && len(names) <= mostNamed {
		found.Hint = "use only " + strings.Join(names, ", ")
	}
	return found
}
