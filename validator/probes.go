package validator

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// checkProbes holds the paths and values of a policy against the members' schemas for one kind.
func (v *Validator) checkProbes(f *Fleet, policy *karmada.Policy, ref object.Ref) (notes []karmada.Note) {
	for _, probe := range policy.Probes() {
		for i, view := range f.views {
			members := probe.Members.And(f.supportOf(ref).serving[i]).And(f.focus)
			if members == karmada.NoMembers {
				continue
			}
			faults, gaps := v.judge.probe(view.Schemas, ref, probe)
			v.reportGaps(gaps.Gaps)
			for _, note := range faults {
				note.Object, note.Targets = ref, f.targetsOn(view, members)
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// explainFailure says better why a step failed, if its path is one that no object of the kind can have.
func (v *Validator) explainFailure(f *Fleet, ref object.Ref, failure karmada.Note) (karmada.Note, bool) {
	if failure.Step == nil || failure.Fix != nil {
		return failure, false
	}
	probe, hasPath := failure.Step.Probe()
	if !hasPath || !slices.Equal(probe.PathAt, failure.At) {
		return failure, false
	}
	probe.Value = nil
	notes, _ := v.judge.probe(f.ControlPlane.Schemas, ref, probe)
	if len(notes) == 0 || notes[0].Rule != finding.UnknownField {
		return failure, false
	}
	failure.Rule, failure.Hint, failure.Fix = finding.OverrideFailed, notes[0].Hint, notes[0].Fix
	failure.Message = "cannot " + string(probe.Operator) + " " + probe.Path + ": " + notes[0].Message
	return failure, true
}

// probe checks the structure of an object that holds nothing but what the probe writes.
func (j *Judge) probe(set *schemas.Set, ref object.Ref, probe karmada.Probe) (notes []karmada.Note, gaps Verdict) {
	h := &hearing{judge: j, obj: ref, mode: Delivered}
	kind, _ := set.Lookup(ref.APIVersion, ref.Kind)
	root := rootSchema(set, ref)
	if root == nil {
		return nil, j.Verdicts(object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind}, Delivered, set)[0]
	}
	if probe.Path == "" {
		return nil, gaps
	}
	if !strings.HasPrefix(probe.Path, "/") {
		if first, _, _ := strings.Cut(probe.Path, "/"); root.Properties[first] != nil || first == probe.Path {
			return append(notes, *probe.Step.Note(probe.PathAt, probe.Unrooted())), gaps
		}
	}
	var path object.Path
	h.doc, path = skeleton(root, probe.Tokens(), probe.Value)
	if _, setsKind := h.doc["kind"]; !setsKind {
		h.doc["kind"] = ref.Kind // which tells whether its values are secret
	}
	shape, err := h.checkStructure(set, kind)
	if err != nil {
		gaps.Incomplete = h.kindGap("its schema could not be used: %v", err)
		return nil, gaps
	}
	for _, found := range shape.findings {
		found.Object = ref
		if len(found.Path) > len(path) || len(found.Path) == len(path) && found.Rule == finding.WrongType {
			notes = append(notes, *probe.Step.Note(probe.Step.At.Child("value").Join(found.Path[len(path):]), asOverridden(found, h.doc, root)))
		} else {
			notes = append(notes, *probe.Step.Note(probe.PathAt, impossiblePath(found, root, probe)))
		}
	}
	return notes, gaps
}

// skeleton returns a document with just value at the end of tokens, and the path to it. Each list has one item.
func skeleton(root *schemas.Schema, tokens []string, value any) (object.Document, object.Path) {
	path := object.NewPath(tokens...)
	for i, token := range slices.Backward(tokens) {
		_, notNumber := strconv.Atoi(token)
		if parent := root.At(tokens[:i]...); (parent == nil || slices.Contains(parent.Types, schemas.Array)) && (notNumber == nil || token == "-") {
			value, path[i] = []any{value}, object.PathStep{IsIndex: true}
		} else {
			value = object.Document{token: value}
		}
	}
	return object.Field[object.Document](value), path
}

// impossiblePath rewords a finding about a part of the skeleton that the probe's path made.
func impossiblePath(found finding.Finding, root *schemas.Schema, probe karmada.Probe) finding.Finding {
	depth, mend := len(found.Path)-1, found.Fix
	found.Fix = nil
	if found.Rule != finding.WrongType {
		if mend != nil && mend.Action == finding.RenameKey {
			return probe.Renamed(found, depth, mend.Text)
		}
		return found
	}
	failed := finding.OverrideFailed.At(found.Path, "cannot %s %s: %s has no fields", probe.Operator, probe.Path, found.Path.Name())
	failed.Object = found.Object
	switch wanted := root.At(found.Path.Keys()...); {
	case wanted != nil && slices.Contains(wanted.Types, schemas.Array):
		failed.Message += ": it is a list"
		return failed.WithHint("pick an item by its index, or append with -")
	case root.At(found.Path.Parent().Keys()...).Values != nil:
		return probe.Escaped(failed, depth)
	}
	return failed
}
