package validator

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// blame puts a finding about a delivery at the line to edit. It reports false
// for one that has been said of the template already, or that concerns nothing the user wrote.
func (d *dispatch) blame(found finding.Finding, last *karmada.Revision, final *judgement, view int) (karmada.Note, bool) {
	if found.Rule == finding.DroppedField && last.Keeps(found.Path) && d.isDefault(found.Path) {
		return karmada.Note{}, false // common enough to spare it the replay
	}
	cause, found := d.cause(found, last, final, view)
	isWritten := cause.Step != nil && cause.Wrote != nil && found.Path.Within(cause.Wrote)
	if !isWritten && slices.ContainsFunc(d.template.own, func(own finding.Finding) bool {
		return own.Rule == found.Rule && slices.Equal(own.Path, found.Path) || cause.Step == nil && own.Severity == finding.Error && d.template.isRefused
	}) {
		return karmada.Note{}, false
	}
	if cause.Step != nil {
		if isWritten {
			found = asOverridden(found, final.doc, rootSchema(d.fleet.views[view].Schemas, d.ref))
		}
		return *cause.Blame(found), true
	}
	switch {
	case found.Rule == finding.DroppedField && d.isDefault(found.Path):
		return karmada.Note{}, false
	case found.Rule == finding.DisabledAPI, found.Rule == finding.UnknownKind, found.Rule == finding.RemovedAPI:
		d.validator.to.Incomplete(d.ref.APIVersion+" "+d.ref.Kind, "a member lists it, though Kubernetes "+
			d.fleet.views[view].Schemas.Release.String()+" does not serve it by default")
		return karmada.Note{}, false
	}
	return karmada.Note{Finding: found, At: found.Path}, true
}

// cause replays a delivery backwards, and returns the revision from which on the fault has been there.
// If that is the template itself, the finding is returned as it is there, before any step moved list items.
func (d *dispatch) cause(found finding.Finding, last *karmada.Revision, final *judgement, view int) (*karmada.Revision, finding.Finding) {
	cause, atCause := last, found
	alike := func(j *judgement) []finding.Finding {
		return slices.DeleteFunc(slices.Clone(j.findings[view]), func(other finding.Finding) bool { return !isAlike(found, other) })
	}
	atEnd := alike(final)
	for revision := last.Previous; revision != nil; revision = revision.Previous {
		earlier := d.replay(revision, view)
		same := alike(earlier)
		isHere := func(other finding.Finding) bool { return slices.Equal(other.Path, found.Path) }
		switch {
		case len(same) == len(atEnd):
			cause, atCause = revision, same[slices.IndexFunc(atEnd, isHere)]
		case slices.ContainsFunc(same, isHere):
			cause, atCause = revision, found
		case !hidesFaults(earlier.findings[view], final.findings[view]):
			return cause, atCause
		}
	}
	return cause, atCause
}

func (d *dispatch) replay(revision *karmada.Revision, view int) *judgement {
	if d.replayed == nil {
		d.replayed = map[*karmada.Revision]*judgement{}
	}
	if d.replayed[revision] == nil {
		d.replayed[revision] = d.judgementOf(revision.Sent())
	}
	d.judge(d.replayed[revision], view)
	return d.replayed[revision]
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// isAlike reports whether two findings are the same but for the positions of list items.
func isAlike(a, b finding.Finding) bool {
	return a.Rule == b.Rule && a.Severity == b.Severity &&
		slices.EqualFunc(a.Path, b.Path, func(x, y object.PathStep) bool { return x.Key == y.Key }) &&
		(a.Message == b.Message || listIndex.ReplaceAllString(a.Message, "") == listIndex.ReplaceAllString(b.Message, ""))
}

// hidesFaults reports whether a revision has a passing fault of structure, behind which others cannot be seen.
func hidesFaults(earlier, final []finding.Finding) bool {
	return slices.ContainsFunc(earlier, func(found finding.Finding) bool {
		return isStructural(found) && !slices.ContainsFunc(final, func(other finding.Finding) bool { return isAlike(found, other) })
	})
}

// isDefault reports whether a field of the stored template is there by defaulting alone.
func (d *dispatch) isDefault(path object.Path) bool {
	if d.template.Written != nil {
		_, isWritten := path.Get(d.template.Written)
		return !isWritten
	}
	judge, set := d.validator.judge, d.fleet.ControlPlane.Schemas
	without := path.Delete(d.template.Stored)
	again, err := judge.StoredForm(without, judge.Verdicts(without, Written, set)[0], set)
	stored, _ := path.Get(d.template.Stored)
	restored, _ := path.Get(again)
	return err == nil && reflect.DeepEqual(stored, restored)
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
	found.Message = strings.Replace(found.Message, ", but is ", ", but the override sets ", 1)
	parent := found.Path.Parent()
	wanted := root.At(parent.Keys()...)
	if found.Rule != finding.UnknownField || found.Hint != "" || wanted == nil {
		return found
	}
	value, _ := parent.Get(doc)
	if entries := object.Field[object.Document](value); len(entries) == 1 && parent.Last().IsIndex {
		if hint, _ := listFromMap(doc, parent, wanted, entries); hint != "" {
			found.Hint = strings.Replace(strings.TrimSuffix(hint, "]"), "[", "", 1)
			return found
		}
	}
	if names := wanted.FieldNames(); len(names) > 0 && len(names) <= 8 {
		found.Hint = "use only " + strings.Join(names, ", ")
	}
	return found
}
