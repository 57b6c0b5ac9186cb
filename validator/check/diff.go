package check

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/diff"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

// compare records how an object differs from its old one, which may be nil.
func (r *run) compare(ctx context.Context, in *groupScope, obj, old *object.Object) {
	at := new(obj.Source.Start())
	own := source.ScopeFor(obj, &in.Scope)
	add := func(before, after object.Document) {
		if old != nil {
			before = source.Shown(old, source.Shown(obj, before))
		}
		r.addChange(in.group, source.ShownRef(obj), at, before, source.Shown(obj, after))
	}
	switch {
	case old == obj:
	case old == nil:
		add(nil, obj.Content)
	case old.Source == nil:
		// Only a merge tells what becomes of the fields that the server and other clients have set.
		if before, after, isMerged := r.merged(ctx, own, validator.Request{Object: obj, Old: old}); isMerged {
			add(before, after)
		} else {
			r.to.Incomplete(obj.Ref.String(), "it cannot be compared with the live object: fleetvet check says why")
		}
	default:
		empty := &scope.Scope{Targets: own.Targets, Way: scope.Create}
		before, wasStored := r.storedForm(ctx, empty, old)
		after, isStored := r.storedForm(ctx, empty, obj)
		if !wasStored || !isStored {
			before, after = old.Content, obj.Content
		}
		add(before, after)
	}
}

// merged returns a live object, and what the request makes of it.
func (r *run) merged(ctx context.Context, in *scope.Scope, request validator.Request) (_, _ object.Document, _ bool) {
	response := r.validator.Validate(ctx, in, request)[0]
	if !isWhole(response) {
		return nil, nil, false
	}
	before, after, err := r.validator.Merged(ctx, in, request, response)
	return before, after, err == nil
}

// storedForm returns an object with its defaults, and whether that could be made.
func (r *run) storedForm(ctx context.Context, in *scope.Scope, obj *object.Object) (object.Document, bool) {
	response := r.validator.Validate(ctx, in, validator.Request{Object: obj})[0]
	if !isWhole(response) {
		return nil, false
	}
	stored, err := r.validator.StoredForm(obj.Content, response)
	for _, allocated := range response.Outcome.Allocated() {
		stored = allocated.Delete(stored)
	}
	return stored, err == nil
}

// isWhole reports whether all that is written of an object is in the response's outcome.
func isWhole(response validator.Response) bool {
	return response.Outcome != nil && response.Excused == nil && !slices.ContainsFunc(response.Findings, losesValue)
}

// losesValue leaves out the errors of an update, whose object is whole.
func losesValue(found finding.Finding) bool {
	return found.Rule == finding.WrongType || found.Rule == finding.DroppedField ||
		found.IsError() && (found.IsAboutKey() || found.Rule == finding.InvalidValue && found.Detail == "")
}

func changeOf(ref object.Ref, before, after object.Document) (_ finding.Change, differs bool) {
	text, differs := diff.Between(before, after)
	change := finding.Change{Object: ref, Action: finding.Changed, Diff: text}
	if before == nil {
		change.Action = finding.Added
	} else if after == nil {
		change.Action = finding.Removed
	}
	return change, differs
}

func (r *run) addChange(group *source.Group, ref object.Ref, at *object.Location, before, after object.Document) {
	change, differs := changeOf(ref, before, after)
	change.Cluster, change.Location = group.Name, at
	if !group.IsNamed() && r.Live == nil && len(r.input.Groups()) <= 1 && len(r.base.Groups()) <= 1 {
		change.Cluster = ""
	}
	if differs {
		r.to.AddChange(change)
	}
}
