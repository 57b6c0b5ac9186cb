package fleet

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// Probe holds the paths and values of a policy against the members' schemas for one kind.
func (p *ControlPlane) Probe(ctx context.Context, policy *karmada.Policy, ref object.Ref) (report Report) {
	for _, probe := range policy.Probes() {
		for _, v := range p.supportOf(ref).views {
			if members := probe.Members.And(v.serving).And(p.focus); members != karmada.NoMembers {
				notes, gaps := p.probe(ctx, v.Schemas, ref, probe)
				report.Gaps = report.Join(gaps)
				for _, note := range notes {
					note.Object, note.Targets = ref, p.targetsOn(v, members)
					p.addNotes(&report, nil, note)
				}
			}
		}
	}
	return report
}

// explainFailure says better why a step failed, if its path is one that no object of the kind can have.
func (p *ControlPlane) explainFailure(ctx context.Context, ref object.Ref, failure karmada.Note) (karmada.Note, bool) {
	if failure.Step == nil || failure.Fix != nil {
		return failure, false
	}
	probe, hasPath := failure.Step.Probe()
	if !hasPath || !slices.Equal(probe.PathAt, failure.At) {
		return failure, false
	}
	probe.Value = nil
	notes, _ := p.probe(ctx, p.Target.Schemas, ref, probe)
	if len(notes) == 0 || notes[0].Rule != finding.UnknownField {
		return failure, false
	}
	failure.Rule, failure.Hint, failure.Fix = finding.OverrideFailed, notes[0].Hint, notes[0].Fix
	failure.Message = "cannot " + string(probe.Operator) + " " + probe.Path + ": " + notes[0].Message
	return failure, true
}

// probe checks the structure of an object that holds nothing but what the probe writes.
func (p *ControlPlane) probe(ctx context.Context, set *schemas.Set, ref object.Ref, probe karmada.Probe) (
	notes []karmada.Note, gaps finding.Gaps,
) {
	bare, root := object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind}, rootSchema(set, ref)
	switch first, _, _ := strings.Cut(probe.Path, "/"); {
	case root == nil:
		return nil, p.validator.ValidateOn(ctx, set, validator.Request{Object: object.New(bare)}).Gaps
	case probe.Path == "":
		return nil, gaps
	case root.Properties[first] != nil || first == probe.Path:
		return append(notes, *probe.Step.Note(probe.PathAt, probe.Unrooted())), gaps
	}
	doc, path := skeleton(root, probe.Tokens(), probe.Value)
	maps.Copy(bare, doc) // the kind tells whether the values are secret
	kind, _ := set.Lookup(ref.APIVersion, ref.Kind)
	subject := &schemas.Subject{Doc: bare}
	shape, err := p.validator.Structure.Check(subject, set.Release, kind, structure.Options{FromServer: true})
	if err != nil {
		gaps.Incomplete = []finding.Gap{{Source: kind.String(), Reason: "its schema could not be used: " + err.Error()}}
		return nil, gaps
	}
	for _, found := range shape.Findings {
		if len(found.Path) > len(path) || len(found.Path) == len(path) && found.Rule == finding.WrongType {
			at := probe.Step.At.Child("value").Join(found.Path[len(path):])
			notes = append(notes, *probe.Step.Note(at, asOverridden(found, bare, root)))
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
		if parent := root.At(tokens[:i]...); (parent == nil || slices.Contains(parent.Types, schemas.Array)) &&
			(notNumber == nil || token == "-") {
			value, path[i] = []any{value}, object.PathStep{IsIndex: true}
		} else {
			value = object.Document{token: value}
		}
	}
	return object.Field[object.Document](value), path
}

// impossiblePath rewords a finding about a part of the skeleton that the probe's path made.
func impossiblePath(found finding.Finding, root *schemas.Schema, probe karmada.Probe) finding.Finding {
	depth, fix := len(found.Path)-1, found.Fix
	found.Fix = nil
	if found.Rule != finding.WrongType {
		if fix != nil && fix.Action == finding.RenameKey {
			return probe.Renamed(found, depth, fix.Text)
		}
		return found
	}
	failed := finding.OverrideFailed.At(found.Path, "cannot %s %s: %s has no fields", probe.Operator, probe.Path,
		found.Path.Name())
	switch wanted := root.At(found.Path.Keys()...); {
	case wanted != nil && slices.Contains(wanted.Types, schemas.Array):
		failed.Message += ": it is a list"
		return failed.WithHint("pick an item by its index, or append with -")
	case root.At(found.Path.Parent().Keys()...).Values != nil:
		return probe.Escaped(failed, depth)
	}
	return failed
}
