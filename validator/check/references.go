package check

import (
	"context"
	"errors"
	"sync"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/references"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

// scopeReferences is what a scope keeps for its clashes and references. Its zero value is ready.
type scopeReferences struct {
	// common has the objects that all targets get, and varying those that a chart renders only for some.
	common  references.Index
	mu      sync.Mutex
	varying []references.Incoming
	// removed and replaced are objects of the base.
	removed, replaced []*object.Object
}

// noteReferences takes an object as it is written, as it goes to a scope, and what the scope has answered.
func (r *run) noteReferences(in *groupScope, written, obj *object.Object, responses []validator.Response) {
	if r.Diff || r.Render != nil {
		return
	}
	reread := source.Reread(written)
	input := references.Incoming{
		Object: obj, Reread: reread,
		IsUnchanged: r.base != nil && obj.Ref.Kind == "Service" && r.input.IsUnchanged(written),
	}
	if obj != written {
		input.Reread = func() *object.Object { return in.Namespaced(reread()) }
	}
	if in.fleet != nil {
		input.Uncertain = in.fleet.Overridden(obj)
	}
	if r.input.IsFromPartialUnit(written) { // which leaves out the generators that add to others
		input.Uncertain = append(input.Uncertain, []string{"data"})
	}
	// A reference that is broken only by a mistake which is reported anyway is no second finding.
	for _, response := range responses {
		for _, found := range response.Findings {
			if path, isMistake := misreadField(found); isMistake && !r.to.Ignores(obj, found) {
				input.Uncertain = append(input.Uncertain, path.Keys())
			}
		}
	}
	if len(source.ScopeFor(obj, &in.Scope).Targets) == len(in.Targets) {
		in.references.common.Add(input)
		return
	}
	in.references.mu.Lock()
	defer in.references.mu.Unlock()
	in.references.varying = append(in.references.varying, input)
}

// misreadField returns the field that, going by a finding, does not say what its author meant.
func misreadField(found finding.Finding) (object.Path, bool) {
	if found.Rule == finding.UnknownField {
		return found.Path.Parent(), true
	}
	return found.Path, found.IsError() && found.Path.Last().Key == "labels"
}

// checkReferences reports the clashes and broken references within a scope, once all its objects are noted.
func (r *run) checkReferences(ctx context.Context, in *groupScope) {
	switch {
	case r.Diff || r.Render != nil:
	case in.references.varying == nil:
		r.checkReferencesOn(ctx, in, in.Targets)
	default:
		for _, target := range in.Targets {
			r.checkReferencesOn(ctx, in, []scope.Target{target})
		}
	}
}

// checkReferencesOn takes targets that get the same objects.
func (r *run) checkReferencesOn(ctx context.Context, in *groupScope, targets []scope.Target) {
	index := in.references.common.Clone()
	goesThere := func(obj *object.Object) bool { return source.GoesTo(obj, in.Name, targets[0].Schemas.Release) }
	for _, input := range in.references.varying {
		if goesThere(input.Object) {
			index.Add(input)
		}
	}
	for _, old := range in.references.removed {
		if goesThere(old) {
			index.AddRemoved(old)
		}
	}
	for _, old := range in.references.replaced {
		if goesThere(old) {
			index.AddReplaced(old)
		}
	}
	var partial memo.Map[string, bool]
	index.Check(ctx, references.Options{
		Live: in.Current,
		IsPartial: func(namespace string) bool {
			return partial.Get(namespace, func() bool { return r.input.FailedIn(in.group, namespace) != nil })
		},
		IsControlPlane: r.Live != nil && fleet.IsControlPlane(r.Live),
		Report: func(obj *object.Object, findings ...finding.Finding) {
			for i := range findings {
				for _, target := range targets {
					findings[i].Targets = append(findings[i].Targets, target.Ref())
				}
			}
			r.to.Report(obj, findings...)
		},
		Unread: func(kind string, err error) {
			const what = "references and clashes that depend on the live objects: "
			if errors.Is(err, scope.ErrForbidden) {
				r.to.Skip(in.Name+": "+kind, what+"they may not be read")
			} else {
				r.to.Incomplete(in.Name+": "+kind, what+err.Error())
			}
		},
	})
}

// noteChanges gives each scope the objects of the base that the change removes or edits.
func (r *run) noteChanges() {
	for old := range r.removed() {
		if in := r.byName[old.group.Name]; in != nil && !isMarkedToKeep(old.Content) {
			in.references.removed = append(in.references.removed, in.Namespaced(old.Object))
		}
	}
	for _, objects := range r.base.changed {
		for _, old := range objects {
			if in := r.byName[old.group.Name]; in != nil && old.isKept.Load() {
				in.references.replaced = append(in.references.replaced, in.Namespaced(old.Object))
			}
		}
	}
}
