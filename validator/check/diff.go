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
	switch {
	case old == obj:
	case old == nil:
		r.addChange(in.group, obj.Ref, at, nil, obj.Content)
	case old.Source == nil:
		// Only a merge tells what becomes of the fields that the server and other clients have set.
		if after, isStored := r.storedForm(ctx, &in.Scope, validator.Request{Object: obj, Old: old}); isStored {
			r.addChange(in.group, obj.Ref, at, old.Content, after)
		} else {
			r.to.Incomplete(obj.Ref.String(), "it cannot be compared with the live object: fleetvet check says why")
		}
	default:
		empty := &scope.Scope{Targets: in.Targets, Way: scope.Create}
		before, wasStored := r.storedForm(ctx, empty, validator.Request{Object: old})
		after, isStored := r.storedForm(ctx, empty, validator.Request{Object: obj})
		if !wasStored || !isStored {
			before, after = old.Content, obj.Content
		}
		r.addChange(in.group, obj.Ref, at, before, after)
	}
}

// storedForm returns an object with its defaults. It reports false if some of what is written would be lost on the way.
func (r *run) storedForm(ctx context.Context, in *scope.Scope, request validator.Request) (object.Document, bool) {
	response := r.validator.Validate(ctx, in, request)[0]
	if response.Outcome == nil || response.Excused != nil || slices.ContainsFunc(response.Findings, losesValue) {
		return nil, false
	}
	stored, err := r.validator.StoredForm(request.Object.Content, response)
	if request.Old == nil {
		for _, allocated := range response.Outcome.Allocated() {
			stored = allocated.Delete(stored)
		}
	}
	return stored, err == nil
}

// losesValue leaves out the errors of an update, whose object is whole.
func losesValue(found finding.Finding) bool {
	return found.Rule == finding.WrongType || found.Rule == finding.DroppedField ||
		found.IsError() && (found.IsAboutKey() || found.Rule == finding.InvalidValue && found.Detail == "")
}

func (r *run) addChange(group *source.Group, ref object.Ref, at *object.Location, before, after object.Document) {
	text, differs := diff.Between(before, after)
	change := finding.Change{Cluster: group.Name, Object: ref, Action: finding.Changed, Location: at, Diff: text}
	if before == nil {
		change.Action = finding.Added
	} else if after == nil {
		change.Action = finding.Removed
	}
	if !group.IsCluster && r.Live == nil && len(r.input.Groups()) <= 1 && len(r.base.Groups()) <= 1 {
		change.Cluster = ""
	}
	if differs {
		r.to.AddChange(change)
	}
}
