// Package check takes the objects of some files through the scopes that they belong to.
package check

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apply"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// Settings say what a cluster serves, and how objects get there.
type Settings struct {
	Releases  scope.Releases
	Namespace string
	Way       scope.Way
}

// Options say what to check the input against.
type Options struct {
	// Settings hold for each group of the input that is not among Clusters, which are by name.
	Settings
	Clusters map[string]Settings
	// Live, if set, is the cluster that the whole input goes to. If it is a Karmada control plane,
	// the input is laid over what it stores.
	Live *cluster.Connection
	// Base, if set, is what the input replaces. With Live, it serves only to tell what is removed.
	Base *source.Input
	// IsNarrowed says that the input has been left with only what differs from Base, which may be nothing.
	IsNarrowed bool
	// Diff lists what changes, beside Base or Live, in place of checking it.
	Diff bool
	// Render, if set, gathers what is applied. With a member, it limits the run to the deliveries to that.
	Render *Render
}

// A run is the checking of one input.
type run struct {
	Options
	validator *validator.Validator
	input     *source.Input
	to        *finding.Collector
	scopes    map[*source.Group]*groupScope
	// byName finds the scope of one of the base's groups, and fallback stands for those that the input lacks.
	byName   map[string]*groupScope
	fallback *groupScope
	base     *base
	live     scope.Lister
	fleets   fleets
	quotas   quotas
	// crds are all that the input has.
	crds []*object.Object
}

// A groupScope is the scope of one group of the input.
type groupScope struct {
	scope.Scope
	group    *source.Group
	settings Settings
	crds     []*object.Object
	// fleet is nil unless the scope is a Karmada control plane.
	fleet      *fleetState
	holdings   *fleet.Holdings
	references scopeReferences
	duplicates duplicates
}

// Run checks every object of the input on its clusters or, where the input describes a Karmada fleet, on its control
// plane and as delivered to its members. The error is for a run that cannot go on; all else goes to the collector.
func Run(ctx context.Context, v *validator.Validator, input *source.Input, o Options, to *finding.Collector) error {
	r := &run{Options: o, validator: v, input: input, to: to, scopes: map[*source.Group]*groupScope{}}
	if r.byName = map[string]*groupScope{}; o.Live != nil {
		r.live = o.Live.Lister()
	}
	// Charts are rendered for their scopes, whose CRDs they may bring: first without those, then again if that matters.
	if err := r.buildScopes(ctx, nil); err != nil {
		return err
	}
	crds, fleetObjects, rules, err := readDefinitions(ctx, input)
	if err != nil {
		return err
	}
	if err := r.buildScopes(ctx, crds); err != nil {
		return err
	}
	if o.Base != nil {
		if r.base, err = readBase(ctx, o.Base, r.keyOf); err != nil {
			return err
		}
	}
	r.prepareAdmission(ctx, rules)
	if o.Render == nil || o.Render.Member != "" {
		if err := r.buildFleets(ctx, fleetObjects, rules); err != nil {
			return err
		}
	}
	if o.Render.member() != "" && len(r.fleets.all) == 0 {
		return nil // the control plane could not be read, as the report says
	}

	for _, in := range r.scopes {
		in.IsControlPlane = in.fleet != nil
	}

	// What a scope keeps of its objects is let go early, unless the base makes it depend on other scopes.
	done := func(group *source.Group) { r.conclude(ctx, r.scopes[group]) }
	if r.base != nil {
		done = nil
	}
	err = input.Each(ctx, to, func(written *object.Object) {
		var responses []validator.Response
		isUnchanged := r.base != nil && input.IsUnchanged(written)
		for i, group := range input.GroupsOf(written) {
			in := r.scopes[group]
			obj := in.Namespaced(written)
			shown := source.ShownRef(obj)
			if to.ShowAs(obj.Ref, shown); i == 0 {
				to.Check(finding.Checked{Object: shown, File: obj.File()})
			}
			if source.GoesTo(obj, in.Name, in.Targets[0].Schemas.Release) && !apply.MayPatch(source.ScopeFor(obj, &in.Scope)) {
				in.duplicates.add(obj, input.OwnerOf(obj))
			}
			r.Render.keepApplied(in, obj)
			own := r.validate(ctx, in, obj, isUnchanged)
			responses = append(responses, own...)
			r.countIn(group, own)
			r.noteReferences(in, written, obj, responses)
		}
		validator.Report(to, written, responses)
	}, done)
	if err == nil {
		r.checkQuotas(ctx)
	}
	if r.countUnrendered(); err == nil && r.base != nil {
		r.noteChanges()
		for _, group := range input.Groups() {
			r.conclude(ctx, r.scopes[group])
		}
		r.reportRemoved()
	}
	if err == nil && to.Objects() == 0 && !o.IsNarrowed && !o.Render.isOfStored() &&
		(r.base == nil || len(r.base.changed) == 0) {
		if said := to.Result(); said.Summary.Errors+len(said.Incomplete) == 0 {
			to.Incomplete("input", "it holds no Kubernetes object: name the files or folders that do")
		}
	}
	return cmp.Or(err, r.concludeFleets(ctx))
}

// conclude reports what can be said only once all objects of a scope have been visited.
func (r *run) conclude(ctx context.Context, in *groupScope) {
	r.checkReferences(ctx, in)
	in.duplicates.report(r.to, in.group, r.input.AreAlternatives)
	in.references, in.duplicates = scopeReferences{}, duplicates{}
}

func (r *run) validate(ctx context.Context, in *groupScope, obj *object.Object, isUnchanged bool) []validator.Response {
	old, gaps := r.oldOf(ctx, in, obj, isUnchanged)
	switch {
	case r.Diff:
		if gaps.Skipped == nil && gaps.Incomplete == nil {
			r.compare(ctx, in, obj, old)
			r.compareDeliveries(ctx, in, obj, old)
		}
		return []validator.Response{{Gaps: finding.Gaps{Incomplete: slices.Concat(gaps.Skipped, gaps.Incomplete)}}}
	case in.fleet == nil && r.Render.member() != "":
		return nil
	case source.IsLeftAlone(obj):
		gap := finding.Gap{Source: obj.Ref.String(), Reason: "it is marked for Flux not to apply it"}
		return []validator.Response{{Gaps: finding.Gaps{Skipped: []finding.Gap{gap}}}}
	case in.fleet != nil && karmada.IsFleetConfig(obj.Ref), karmada.HasAdmissionRules(obj.Ref):
		return r.admit(ctx, in, obj)
	}
	own := source.ScopeFor(obj, &in.Scope)
	responses := r.validator.Validate(ctx, own, validator.Request{Object: obj, Old: old})
	r.checkRevealed(ctx, own, obj, responses)
	r.allowForParents(obj, responses)
	allowForTemplate(obj, responses)
	allowForToolFile(obj, responses)
	r.allowForOtherCRD(ctx, in, obj, responses)
	responses[0].Gaps = responses[0].Join(gaps)
	if r.noteCharges(ctx, in, obj, old, responses); in.fleet != nil {
		r.checkTemplate(ctx, in, obj, old, responses[0])
	} else if obj.Ref.Group() == schemas.MultiClusterGroup {
		r.outsideKarmada(obj.Ref, responses)
	}
	return responses
}

// readDefinitions returns, in order, the objects that bear on others, and so are read first.
func readDefinitions(ctx context.Context, input *source.Input) (crds, fleetObjects, rules []*object.Object, err error) {
	var mu sync.Mutex
	words := append([]string{"CustomResourceDefinition", "karmada.io"}, admissionWords...)
	err = input.Mentioning(ctx, words, func(obj *object.Object) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case schemas.IsCRD(obj.Content):
			crds = append(crds, obj)
		case karmada.IsFleetConfig(obj.Ref):
			fleetObjects = append(fleetObjects, obj)
		case isAdmissionRule(obj):
			rules = append(rules, obj)
		}
	})
	inOrder := func(a, b *object.Object) int { return a.Position().Compare(b.Position()) }
	slices.SortFunc(crds, inOrder)
	slices.SortFunc(fleetObjects, inOrder)
	slices.SortFunc(rules, inOrder)
	input.Keep(slices.Concat(crds, fleetObjects, rules)...)
	return crds, fleetObjects, rules, err
}

// A sharedKey is the same for scopes that have the same targets.
type sharedKey struct {
	cluster string
	crds    listKey
}

// A listKey stands for one of the lists that [source.Input.Visible] shares among groups.
type listKey struct {
	first  **object.Object
	length int
}

func keyOf(list []*object.Object) listKey {
	if len(list) == 0 {
		return listKey{}
	}
	return listKey{&list[0], len(list)}
}

func (r *run) buildScopes(ctx context.Context, crds []*object.Object) error {
	r.crds = crds
	visible := r.input.Visible(ctx, crds)
	var shared memo.Map[sharedKey, []scope.Target]
	unknown := &source.Group{}
	for _, group := range append([]*source.Group{unknown}, r.input.Groups()...) {
		in := &groupScope{group: group, settings: r.Settings}
		if group != unknown {
			in.crds = visible(group)
		}
		var own *schemas.Set
		name := ""
		switch {
		case r.Live != nil:
			name, own = r.Live.Name, r.Live.Schemas
		case group.IsCluster:
			name, in.settings = group.Name, r.Clusters[group.Name]
		case group.IsSynced:
			name = group.Name
		}
		targets, err := shared.Try(sharedKey{name, keyOf(in.crds)}, func() ([]scope.Target, error) {
			targets, err := in.settings.Releases.Targets(ctx, name, own)
			return scope.WithKinds(targets, r.validator.Define(in.crds)...), err
		})
		if err != nil {
			return err
		}
		in.Scope = scope.Scope{
			Name: group.Name, Targets: targets, DefaultNamespace: in.settings.Namespace, Way: in.settings.Way,
			Desired: r.input.Lister(group), Current: r.live, Enabling: r.input.Enabling,
		}
		if r.Base != nil {
			in.Base = r.Base.Lister(group)
		}
		r.scopes[group], r.byName[group.Name] = in, in
	}
	r.fallback = r.scopes[unknown]
	if r.input.RenderFor(ctx, r.renderTargets); r.Base != nil {
		r.Base.RenderFor(ctx, r.renderTargets)
	}
	return nil
}

// renderTargets also takes a group of the base.
func (r *run) renderTargets(group *source.Group) (targets []render.Target) {
	in := cmp.Or(r.byName[group.Name], r.fallback)
	for _, target := range in.Targets {
		targets = append(targets, render.Target{
			Target: target, Namespace: in.DefaultNamespace, Way: in.Way, Live: in.Current,
		})
	}
	return targets
}
