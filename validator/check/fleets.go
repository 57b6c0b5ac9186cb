package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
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
	// first is one of its scopes.
	first *groupScope
	// before is the fleet as it is stored or else as the base has it, or nil.
	before *fleet.ControlPlane
	// followers tell where each object goes as a dependency, and wasRequired where it does in the base.
	followers   fleet.Followers
	wasRequired karmada.Requirements
	// change is what the input does to the stored templates of a running fleet, of which it bears on those affected.
	change   *fleet.PolicyChange
	affected []*fleet.PackedTemplate
}

type admissionKey struct {
	object.InputPosition
	target  scope.Target
	release karmada.Release
}

func describesFleet(obj *object.Object) bool {
	return karmada.IsCluster(obj.Ref) || karmada.IsPolicy(obj.Ref)
}

func (r *run) buildFleets(ctx context.Context, written, rules []*object.Object) error {
	cache, stored, isRead := r.readLive(ctx)
	if !isRead && r.Render != nil {
		return nil
	}
	if stored == nil && !slices.ContainsFunc(written, describesFleet) && r.Render == nil {
		return nil
	}
	written, rules = r.inNamespaces(written), r.inNamespaces(rules)
	inBase, err := r.baseFleets(ctx)
	if err != nil {
		return err
	}
	type fleetKey struct {
		sharedKey
		objects, was listKey
	}
	visible, shared := r.input.Visible(ctx, written), map[fleetKey]*fleetState{}
	groups := r.input.Groups()
	if len(groups) == 0 {
		groups = []*source.Group{r.fallback.group}
	}
	for _, group := range groups {
		in, objects := r.scopes[group], visible(group)
		if stored == nil && !slices.ContainsFunc(objects, describesFleet) {
			continue
		}
		was, isInBase := inBase[group.Name]
		if !isInBase && len(inBase) > 0 { // a new folder has no older objects, and shares the fleet of the others
			was = inBase[slices.Min(slices.Collect(maps.Keys(inBase)))]
		}
		key := fleetKey{sharedKey{in.Targets[0].Cluster, keyOf(in.crds)}, keyOf(objects), keyOf(was)}
		if shared[key] == nil {
			state, err := r.newFleet(ctx, in, cache, stored, was, objects)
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
	r.prepareMembers(ctx, rules)
	if err := cmp.Or(r.findBaseDependencies(ctx), r.findDependencies(ctx)); err != nil {
		return err
	}
	for _, f := range r.fleets.all {
		r.findAffected(ctx, f)
	}
	return nil
}

func (r *run) inNamespaces(written []*object.Object) []*object.Object {
	placed := slices.Clone(written)
	for i, obj := range written {
		if groups := r.input.GroupsOf(obj); len(groups) > 0 {
			placed[i] = r.scopes[groups[0]].Namespaced(obj)
		}
	}
	return placed
}

// prepareMembers tells each fleet's scopes what the members hold. rules are the input's rules of admission.
func (r *run) prepareMembers(ctx context.Context, rules []*object.Object) {
	type bookKey struct {
		*fleetState
		listKey
	}
	var registered []*object.Object
	if r.fleets.live != nil {
		registered, _ = r.live.List(ctx, fleet.MutatingWebhooks.GroupKind(), "") // admission tells of an error
	}
	visible, books := r.input.Visible(ctx, rules), map[bookKey]*fleet.Rulebook{}
	for group, in := range r.scopes {
		if in.fleet == nil {
			continue
		}
		own := visible(group)
		key := bookKey{in.fleet, keyOf(own)}
		if books[key] == nil {
			books[key] = in.fleet.Rulebook(own)
			in.fleet.MapsResources = append(in.fleet.MapsResources, fleet.MapsResources(slices.Concat(own, registered))...)
		}
		in.holdings = &fleet.Holdings{Rules: books[key], Locate: r.locator(in)}
	}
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

// newFleet lays the written Clusters and policies over the stored ones, or has them replace those that the base was
// made of. The cache is nil if none is stored.
func (r *run) newFleet(
	ctx context.Context, in *groupScope, cache *fleet.SchemaCache, stored, was, written []*object.Object,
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
		if karmada.HasAdmissionRules(obj.Ref) && r.validator.IsRefused(obj, r.admit(ctx, in, obj)[0]) {
			refused = append(refused, obj)
		} else {
			admitted = append(admitted, obj)
		}
	}
	cache = cmp.Or(cache, &fleet.SchemaCache{Releases: releases})
	var before, after *karmada.Fleet
	if was = slices.Concat(stored, r.admittedOf(ctx, in, was)); slices.ContainsFunc(was, describesFleet) {
		before, after = karmada.NewPair(r.releaseIn(in), was, admitted, refused)
	} else {
		after = karmada.New(r.releaseIn(in), admitted, refused)
	}
	plane, report := cache.ControlPlane(ctx, r.validator, after, own, in.crds)
	report.Findings = append(report.Findings, plane.Conflicts()...)
	r.reportDeliveries(report)
	plane.ListsDifferences = r.Diff
	state := &fleetState{ControlPlane: plane, first: in}
	if r.Render != nil {
		state.ControlPlane = plane.FocusedOn(r.Render.Member)
	}
	if crds := in.crds; before != nil {
		if stored != nil {
			crds = nil
		}
		state.before, _ = cache.ControlPlane(ctx, r.validator, before, own, crds)
		state.before.ListsDifferences = r.Diff
	}
	return state, nil
}

// admittedOf returns the Clusters and policies of the base, less those that a control plane has refused.
func (r *run) admittedOf(ctx context.Context, in *groupScope, objects []*object.Object) []*object.Object {
	set := in.Targets[0].Schemas
	return slices.DeleteFunc(slices.Clone(objects), func(obj *object.Object) bool {
		request := validator.Request{Object: obj, Webhook: fleet.Admission(ctx, r.validator, r.releaseIn(in), set, obj.Ref)}
		return request.Webhook != nil && r.validator.IsRefused(obj, r.validator.ValidateOn(ctx, set, request))
	})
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
		if words = append(words, f.ParentWords()...); f.before != nil {
			words = append(words, f.before.ParentWords()...)
		}
	}
	if words == nil {
		return nil
	}
	slices.Sort(words)
	return r.input.Mentioning(ctx, slices.Compact(words), func(written *object.Object) {
		for _, group := range r.input.GroupsOf(written) {
			in := r.scopes[group]
			if f := in.fleet; f != nil &&
				(f.MayHaveDependencies(written.Ref) || f.before != nil && f.before.MayHaveDependencies(written.Ref)) {
				r.reportDeliveries(f.followers.Add(f.ControlPlane, r.templateAhead(ctx, in, written)))
			}
		}
	})
}

// checkTemplate checks an object's deliveries, given what the control plane says of it.
func (r *run) checkTemplate(ctx context.Context, in *groupScope, obj, old *object.Object, response validator.Response) {
	f := in.fleet
	t, err := r.template(ctx, in, obj, old, response)
	if t = r.placed(f, t); r.fleets.live != nil {
		r.fleets.replaced.Store(t.Ref().Key(), true)
	}
	if err != nil {
		if !errors.Is(err, fleet.ErrRefused) {
			r.to.Incomplete(obj.Ref.String(), "its deliveries cannot be predicted: "+err.Error())
		}
		r.fleets.tally.MarkUndeliverable(f.Fleet, t.Template)
		return
	}
	report, deliveries := f.CheckTemplate(ctx, t, &r.fleets.tally)
	if r.reportDeliveries(report); !t.IsGuessed() {
		r.Render.keep(f.ControlPlane, obj, deliveries)
	}
}

// compareDeliveries records what the members gain and lose, and get in another form, by an object of a control plane.
func (r *run) compareDeliveries(ctx context.Context, in *groupScope, obj, old *object.Object) {
	if in.fleet != nil && !karmada.IsFleetConfig(obj.Ref) {
		response := r.validator.ValidateOn(ctx, in.fleet.Target.Schemas, validator.Request{Object: obj})
		r.checkTemplate(ctx, in, obj, old, response)
	}
}

// concludeFleets reports what can be said only once every template of the input has been checked.
func (r *run) concludeFleets(ctx context.Context) error {
	var planes []*fleet.ControlPlane
	for _, f := range r.fleets.all {
		if planes = append(planes, f.ControlPlane); f.change != nil {
			if err := r.checkStoredTemplates(ctx, f); err != nil {
				return err
			}
		}
	}
	if r.base != nil && planes != nil {
		r.reportWithdrawn(ctx)
	}
	if r.Diff {
		return nil
	}
	r.fleets.tally.Conclude(ctx).AddTo(r.to)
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
		if !schemas.IsFromCatalog(kind) || !finding.HasError(response.Findings) {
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
