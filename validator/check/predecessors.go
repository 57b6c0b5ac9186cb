package check

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// baseFleets returns the Clusters and policies that each group of the base sees, by its name.
func (r *run) baseFleets(ctx context.Context) (map[string][]*object.Object, error) {
	if r.base == nil || r.Live != nil {
		return nil, nil
	}
	_, written, _, err := readDefinitions(ctx, r.Base)
	for i, obj := range written {
		if groups := r.Base.GroupsOf(obj); len(groups) > 0 {
			written[i] = cmp.Or(r.byName[groups[0].Name], r.fallback).Namespaced(obj)
		}
	}
	visible, byName := r.Base.Visible(ctx, written), map[string][]*object.Object{}
	for _, group := range r.Base.Groups() {
		byName[group.Name] = visible(group)
	}
	return byName, err
}

// fleetOfBase returns the scope whose fleet stands for that of a group of the base, or nil.
func (r *run) fleetOfBase(group *source.Group) *groupScope {
	in := r.byName[group.Name]
	if in == nil && len(r.fleets.all) == 1 && !group.IsCluster {
		in = r.fleets.all[0].first
	}
	if in == nil || in.fleet == nil || in.fleet.before == nil {
		return nil
	}
	return in
}

// findBaseDependencies makes an extra pass over the base, if any of its policies sets propagateDeps.
func (r *run) findBaseDependencies(ctx context.Context) error {
	var words []string
	for _, f := range r.fleets.all {
		if f.before != nil && r.Live == nil {
			words = append(words, f.before.ParentWords()...)
		}
	}
	if words == nil {
		return nil
	}
	var mu sync.Mutex
	return r.Base.Mentioning(ctx, slices.Compact(slices.Sorted(slices.Values(words))), func(written *object.Object) {
		for _, group := range r.Base.GroupsOf(written) {
			in := r.fleetOfBase(group)
			if in == nil || !in.fleet.before.MayHaveDependencies(written.Ref) {
				continue
			}
			template, _ := r.stored(ctx, in, in.Namespaced(written))
			required, _ := in.fleet.before.Dependencies(template)
			mu.Lock()
			in.fleet.wasRequired.Add(required)
			mu.Unlock()
		}
	})
}

// stored returns an object of a file as a control plane would keep it after a create.
func (r *run) stored(ctx context.Context, in *groupScope, obj *object.Object) (fleet.ResourceTemplate, error) {
	t, err := in.fleet.Store(obj, r.validator.ValidateOn(ctx, in.fleet.Target.Schemas, validator.Request{Object: obj}))
	t.IsFromFile, t.Way = true, in.Way
	return t, err
}

// template returns an object of the input as it is to be stored and placed, over old, which is the base's or nil.
// With an error, it is as written.
func (r *run) template(ctx context.Context, in *groupScope, obj, old *object.Object, response validator.Response) (
	fleet.ResourceTemplate, error,
) {
	f := in.fleet
	t, err := f.Store(obj, response)
	t.IsFromFile, t.Way = true, source.ScopeFor(obj, &in.Scope).Way
	t.Holdings, t.CreateMissingParents = in.holdings, r.Render.createsMissingParents()
	switch {
	case err != nil:
	case r.fleets.live != nil:
		t = r.overStored(ctx, in, t, response)
	case old != nil && f.before != nil:
		was, wasRefused := t, error(nil)
		if old != obj {
			was, wasRefused = r.stored(ctx, in, old)
			was.Way = t.Way
		}
		if was.RequiredOn = f.wasRequired.On(was.Ref(), was.Stored); wasRefused == nil {
			t = t.Succeeding(f.before, was)
		}
	}
	return t, err
}

// overStored merges a template with the stored one, which has its claim and what the control plane has allocated.
func (r *run) overStored(ctx context.Context, in *groupScope, t fleet.ResourceTemplate, response validator.Response,
) fleet.ResourceTemplate {
	ref := t.Ref()
	binding := r.fleets.live.Binding(ref)
	t.Outdated = binding
	old, _ := r.live.Get(ctx, ref) // the check on the control plane tells of an error
	if old == nil || object.Field[string](t.Object.Content, "metadata", "name") == "" {
		return t
	}
	if ref.APIVersion == t.Object.Ref.APIVersion && isWhole(response) && !finding.HasError(response.Findings) {
		request := validator.Request{Object: t.Object, Old: old}
		if _, after, err := r.validator.Merged(ctx, source.ScopeFor(t.Object, &in.Scope), request, response); err == nil {
			t.Stored = after
			t.Allocated = slices.DeleteFunc(slices.Clone(t.Allocated), func(path object.Path) bool {
				_, isKept := path.Get(old.Content)
				return isKept
			})
		}
	}
	return t.Replacing(in.fleet.before, fleet.StoredTemplate(old), binding)
}

// placed gives a template the members that it follows others to.
func (r *run) placed(f *fleetState, t fleet.ResourceTemplate) fleet.ResourceTemplate {
	var binding object.Document
	if live := r.fleets.live; live != nil {
		binding = live.Binding(t.Ref())
	}
	t.RequiredOn = f.followers.On(f.ControlPlane, t.Ref(), t.Stored, binding)
	return t
}

// templateAhead is template for an object that is needed out of turn.
func (r *run) templateAhead(ctx context.Context, in *groupScope, written *object.Object) fleet.ResourceTemplate {
	obj := in.Namespaced(written)
	var old *object.Object
	if r.base != nil && r.Live == nil {
		old, _ = r.inBase(ctx, in, obj, r.input.IsUnchanged(written)) // its own turn tells of an error
	}
	response := r.validator.ValidateOn(ctx, in.fleet.Target.Schemas, validator.Request{Object: obj})
	t, _ := r.template(ctx, in, obj, old, response)
	return t
}

// locator is for the [fleet.Holdings] of a scope. It finds the scope's own objects, and those that are stored.
func (r *run) locator(in *groupScope) func(context.Context, object.Ref) (karmada.MemberSet, bool) {
	return func(ctx context.Context, ref object.Ref) (karmada.MemberSet, bool) {
		if f := in.fleet; f.change == nil && f.before == nil && f.GoesEverywhere(ref) { // which spares reading its kind
			return f.Where(func(*karmada.Member) bool { return true }), false
		}
		written, _ := in.Desired.Get(ctx, ref) // the only error is the context's
		if written == nil && ref.Namespace == in.DefaultNamespace {
			bare := object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}
			if unplaced, _ := in.Desired.Get(ctx, bare); unplaced != nil && unplaced.Ref.Namespace == "" {
				written = unplaced
			}
		}
		switch {
		case written != nil:
			return in.fleet.Destinations(r.placed(in.fleet, r.templateAhead(ctx, in, written))), true
		case in.fleet.change != nil:
			return in.fleet.change.Locate(ctx, ref)
		}
		return karmada.NoMembers, false
	}
}

// reportWithdrawn tells what the members lose with the templates that the change removes.
func (r *run) reportWithdrawn(ctx context.Context) {
	for old := range r.removed() {
		in := r.fleetOfBase(old.group)
		if in == nil || karmada.IsFleetConfig(old.Ref) || isMarkedToKeep(old.Content) {
			continue
		}
		f := in.fleet
		was, err := r.stored(ctx, in, in.Namespaced(old.Object))
		if was.RequiredOn = f.wasRequired.On(was.Ref(), was.Stored); r.fleets.live != nil {
			stored, _ := r.live.Get(ctx, was.Ref())
			if stored == nil {
				continue
			}
			was, err = r.fleets.live.Template(stored), nil
		}
		if err == nil {
			r.reportDeliveries(f.before.Withdraw(was))
		}
	}
}

// reportDeliveries adds a report on some templates. A diff has only the findings that are about the change itself.
func (r *run) reportDeliveries(report fleet.Report) {
	if r.Diff {
		report.Findings = slices.DeleteFunc(report.Findings,
			func(found finding.Finding) bool { return !fleet.IsPlanned(found) })
	}
	report.Findings = r.fleets.tally.Fold(report.Findings)
	report.AddTo(r.to)
	for _, difference := range report.Differences {
		template := difference.Template
		shown := func(doc object.Document) object.Document {
			if doc == nil {
				return nil
			}
			return source.Shown(template, doc)
		}
		change, differs := changeOf(template.Ref, shown(difference.Before), shown(difference.After))
		if template.Source != nil && difference.After != nil {
			change.Location = new(template.Source.Start())
		}
		for _, member := range difference.Members {
			if change.Cluster = member.Name; differs {
				r.to.AddChange(change)
			}
		}
	}
}
