package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
)

// fleets are the Karmada fleets that the input describes. Scopes that see the same Clusters and policies share one.
type fleets struct {
	all   []*fleetState
	tally fleet.Tally
	// policies holds each policy of the input, with the fleet of its own group.
	policies map[*object.Object]*fleetState
	admitted memo.Map[admissionKey, []validator.Response]

	// live is nil unless the input is laid over a running control plane.
	live *fleet.Live
	// release is that of the running control plane, or zero.
	release karmada.Release
	// replaced has the Key of each stored template that the input holds too.
	replaced sync.Map
}

type fleetState struct {
	*fleet.ControlPlane
	// before is the fleet as it is stored, if it is a running one.
	before *fleet.ControlPlane
	// required holds the members that each object goes to as a dependency.
	required karmada.Requirements
}

type admissionKey struct {
	object.Position
	target  scope.Target
	release karmada.Release
}

func describesFleet(obj *object.Object) bool {
	return karmada.IsCluster(obj.Ref) || karmada.IsPolicy(obj.Ref)
}

func (r *run) buildFleets(ctx context.Context, written []*object.Object) error {
	cache, stored, isRead := r.readLive(ctx)
	if !isRead && r.Render != nil {
		return nil
	}
	for i, obj := range written {
		if groups := r.input.GroupsOf(obj); len(groups) > 0 {
			written[i] = r.scopes[groups[0]].Namespaced(obj)
		}
	}
	type fleetKey struct {
		sharedKey
		objects listKey
	}
	visible, shared := r.input.Visible(ctx, written), map[fleetKey]*fleetState{}
	for _, group := range r.input.Groups() {
		in, objects := r.scopes[group], visible(group)
		if stored == nil && !slices.ContainsFunc(objects, describesFleet) {
			continue
		}
		key := fleetKey{sharedKey{in.Targets[0].Cluster, keyOf(in.crds)}, keyOf(objects)}
		if shared[key] == nil {
			state, err := r.newFleet(ctx, in, cache, stored, objects)
			if err != nil {
				return err
			}
			shared[key], r.fleets.all = state, append(r.fleets.all, state)
		}
		in.fleet, in.Targets = shared[key], []scope.Target{shared[key].Target}
	}
	r.fleets.policies = map[*object.Object]*fleetState{}
	for _, obj := range written {
		if groups := r.input.GroupsOf(obj); len(groups) > 0 && karmada.IsPolicy(obj.Ref) {
			r.fleets.policies[obj] = r.scopes[groups[0]].fleet
		}
	}
	if r.Render != nil {
		if err := r.Render.checkMember(r.fleets.all); err != nil {
			return err
		}
	}
	return r.findDependencies(ctx)
}

// readLive returns what a running control plane with members stores, and reports whether that could be read.
func (r *run) readLive(ctx context.Context) (cache *fleet.SchemaCache, stored []*object.Object, isRead bool) {
	if r.Live == nil || !fleet.IsControlPlane(r.Live) {
		return nil, nil, true
	}
	release, report := fleet.ReleaseOf(ctx, r.Live, karmada.Release(r.Releases.Karmada))
	r.fleets.release = release
	report.AddTo(r.to)
	live, report := fleet.ReadLive(ctx, r.Live, nil)
	if report.AddTo(r.to); live == nil {
		return nil, nil, report.Incomplete == nil
	}
	r.fleets.live, cache = live, &fleet.SchemaCache{Releases: r.Releases}
	live.ReadMembers(ctx, cache, r.Render.member())
	return cache, live.Objects, true
}

// newFleet lays the written Clusters and policies over the stored ones. The cache is nil if there are none of those.
func (r *run) newFleet(
	ctx context.Context, in *groupScope, cache *fleet.SchemaCache, stored, written []*object.Object,
) (*fleetState, error) {
	releases := in.settings.Releases
	own := scope.Target{Cluster: in.Targets[0].Cluster, Schemas: cmp.Or(in.Targets[0].Today, in.Targets[0].Schemas)}
	if r.Live == nil || releases.ControlPlane != 0 {
		set, err := releases.Store.Release(ctx, cmp.Or(releases.ControlPlane, releases.Store.DefaultRelease()))
		if err != nil {
			return nil, err
		}
		own.Schemas = set.With(r.validator.Define(in.crds)...)
	}
	in.Targets = []scope.Target{own}

	// A refused policy or script has no effect; a Cluster describes a member whatever its faults.
	admitted, refused := slices.Clone(stored), []*object.Object(nil)
	for _, obj := range written {
		if karmada.IsAdmitted(obj.Ref) && r.validator.IsRefused(obj, r.admit(ctx, in, obj)[0]) {
			refused = append(refused, obj)
		} else {
			admitted = append(admitted, obj)
		}
	}
	cache = cmp.Or(cache, &fleet.SchemaCache{Releases: releases})
	plane, report := cache.ControlPlane(ctx, r.validator, karmada.New(r.releaseIn(in), admitted, refused), own, in.crds)
	report.AddTo(r.to)
	r.to.Add(plane.Conflicts()...)
	state := &fleetState{ControlPlane: plane}
	if r.Render != nil {
		state.ControlPlane = plane.FocusedOn(r.Render.Member)
	}
	if stored != nil {
		state.before, _ = cache.ControlPlane(ctx, r.validator, karmada.New(r.releaseIn(in), stored, nil), own, nil)
	}
	return state, nil
}

func (r *run) releaseIn(in *groupScope) karmada.Release {
	return cmp.Or(r.fleets.release, karmada.Release(in.settings.Releases.Karmada))
}

// admit returns what a control plane says of a Cluster, policy or interpreter.
func (r *run) admit(ctx context.Context, in *groupScope, obj *object.Object) []validator.Response {
	key := admissionKey{obj.Position(), in.Targets[0], r.releaseIn(in)}
	return r.fleets.admitted.Get(key, func() []validator.Response {
		webhook := fleet.Admission(ctx, r.validator, r.releaseIn(in), in.Targets[0].Schemas, obj.Ref)
		return r.validator.Validate(ctx, &in.Scope, validator.Request{Object: obj, Webhook: webhook})
	})
}

// findDependencies makes an extra pass over the input, if any policy sets propagateDeps.
func (r *run) findDependencies(ctx context.Context) error {
	var words []string
	for _, f := range r.fleets.all {
		words = append(words, f.ParentWords()...)
	}
	if words == nil {
		return nil
	}
	slices.Sort(words)
	var mu sync.Mutex
	return r.input.Mentioning(ctx, slices.Compact(words), func(written *object.Object) {
		for _, group := range r.input.GroupsOf(written) {
			in := r.scopes[group]
			if in.fleet == nil || !in.fleet.MayHaveDependencies(written.Ref) {
				continue
			}
			obj := in.Namespaced(written)
			template, _ := in.fleet.Store(obj, r.validator.Validate(ctx, &in.Scope, validator.Request{Object: obj})[0])
			required, report := in.fleet.Dependencies(template)
			report.AddTo(r.to)
			mu.Lock()
			in.fleet.required.Add(required)
			mu.Unlock()
		}
	})
}

// checkTemplate checks an object's deliveries, given what the control plane says of it.
func (r *run) checkTemplate(ctx context.Context, in *groupScope, obj *object.Object, response validator.Response) {
	f := in.fleet
	t, err := f.Store(obj, response)
	t.IsFromFile, t.Way = true, source.ScopeFor(obj, &in.Scope).Way
	t.RequiredOn, t.CreateMissingParents = f.required.On(t.Ref(), t.Stored), r.Render.createsMissingParents()
	if live := r.fleets.live; live != nil {
		r.fleets.replaced.Store(t.Ref().Key(), true)
		t.RequiredOn = t.RequiredOn.Or(f.RequiredOn(live.Binding(t.Ref())))
	}
	if err != nil {
		if !errors.Is(err, fleet.ErrRefused) {
			r.to.Incomplete(obj.Ref.String(), "its deliveries cannot be predicted: "+err.Error())
		}
		r.fleets.tally.Excuse(f.Fleet, t.Template)
		return
	}
	report, deliveries := f.CheckTemplate(ctx, t, &r.fleets.tally)
	if report.AddTo(r.to); !t.IsGuessed() {
		r.Render.keep(f.ControlPlane, obj, deliveries)
	}
}

// concludeFleets reports what can be said only once every template of the input has been checked.
func (r *run) concludeFleets(ctx context.Context) error {
	var planes []*fleet.ControlPlane
	for _, f := range r.fleets.all {
		if planes = append(planes, f.ControlPlane); f.before != nil {
			if err := r.checkStoredTemplates(ctx, f); err != nil {
				return err
			}
		}
	}
	getsAny := map[string]bool{}
	for member, objects := range r.fleets.tally.Deliveries(planes...) {
		r.to.Deliver(member, objects)
		getsAny[member.Cluster] = objects > 0
	}
	for obj, f := range r.fleets.policies {
		if policy := f.Policy(obj); policy != nil && policy.Object == obj {
			f.CheckPolicy(ctx, policy, &r.fleets.tally).AddTo(r.to)
		}
	}
	if r.fleets.live != nil {
		r.fleets.live.Unread(func(member string) bool { return getsAny[member] }).AddTo(r.to)
	}
	return nil
}

// outsideKarmada takes back the refusal of a ServiceExport or ServiceImport where there is no fleet.
// The catalog has Karmada's CRDs of them, and other implementations have more fields.
func (r *run) outsideKarmada(ref object.Ref, responses []validator.Response) {
	for i, response := range responses {
		kind, _ := response.Target.Schemas.Lookup(ref.APIVersion, ref.Kind)
		if !schemas.IsKarmadas(kind) || !finding.HasError(response.Findings) {
			continue
		}
		gaps := []finding.Gap{{Source: kind.String(),
			Reason: "it does not fit the CRD that Karmada installs: add your cluster's own to the input"}}
		responses[i] = validator.Response{Target: response.Target, Gaps: finding.Gaps{Incomplete: gaps, NoSchema: true}}
		if r.validator.IgnoreMissingSchemas {
			responses[i].Incomplete, responses[i].Skipped = nil, gaps
		}
	}
}
