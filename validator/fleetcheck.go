package validator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// A fleetCheck takes the objects of some files through the fleets that those files describe.
type fleetCheck struct {
	*Validator
	controlPlane Target
	// fleets holds the plain files' fleet under "", and that of each overlay which adds to it.
	fleets map[string]*Fleet
	// required holds the members that each object goes to as a dependency.
	required map[scopedObject]karmada.MemberSet
	tally    Tally
	// underlay is nil unless the files are laid over a live control plane.
	underlay *underlay
}

type scopedObject struct {
	overlay string
	object.Ref
}

// newFleetCheck checks the Clusters and policies of the setting, and builds fleets of them.
// A live cluster among the targets is the control plane, and kinds are those of the input's CRDs.
func (v *Validator) newFleetCheck(ctx context.Context, input *source.Input, s *setting, targets []Target, kinds []schemas.Provider, under *underlay) (*fleetCheck, error) {
	c := &fleetCheck{Validator: v, fleets: map[string]*Fleet{}, required: map[scopedObject]karmada.MemberSet{}, underlay: under}
	described := under.under(s.fleet)
	if !slices.ContainsFunc(described, describesFleet) {
		return c, nil
	}
	plane, err := v.controlPlane(ctx, targets)
	if err != nil {
		return nil, err
	}
	c.controlPlane = withKinds([]Target{plane}, kinds)[0]
	var admitted, refused []*object.Object
	for _, obj := range s.fleet {
		if c.Admit(obj, c.controlPlane) {
			admitted = append(admitted, obj)
		} else {
			refused = append(refused, obj)
		}
	}
	targetsOf, err := v.memberTargets(ctx, slices.Concat(kinds, under.kinds()))
	if err != nil {
		return nil, err
	}
	for _, obj := range slices.Concat(described, s.crds) {
		overlay := obj.Unit
		if c.fleets[overlay] != nil || !slices.ContainsFunc(visibleIn(overlay, described), describesFleet) {
			continue
		}
		fleet := karmada.New(under.under(visibleIn(overlay, admitted)), visibleIn(overlay, refused))
		c.fleets[overlay] = NewFleet(fleet, c.controlPlane, under.memberTargets(fleet, visibleIn(overlay, s.crds), targetsOf))
		c.fleets[overlay].propagate(visibleIn(overlay, s.crds))
	}
	return c, c.findDependencies(ctx, input)
}

func describesFleet(obj *object.Object) bool {
	return karmada.IsCluster(obj.Ref) || karmada.IsPolicy(obj.Ref)
}

// visibleIn returns the objects of plain files and of the overlay, never those of another overlay.
func visibleIn(overlay string, objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(obj *object.Object) bool { return obj.Unit != "" && obj.Unit != overlay })
}

// fleetOf returns nil for an object that is in no fleet.
func (c *fleetCheck) fleetOf(obj *object.Object) *Fleet {
	if own := c.fleets[obj.Unit]; own != nil {
		return own
	}
	return c.fleets[""]
}

// controlPlane returns the release that the user chose, or else the live cluster among the targets, or else the default.
func (v *Validator) controlPlane(ctx context.Context, targets []Target) (Target, error) {
	for _, target := range targets {
		if set := cmp.Or(target.Today, target.Schemas); set.Live && v.options.ControlPlane == 0 {
			return Target{Cluster: target.Cluster, Schemas: set}, nil
		}
	}
	set, err := v.options.Store.Release(ctx, cmp.Or(v.options.ControlPlane, v.options.Store.DefaultRelease()))
	return Target{Schemas: set}, err
}

// memberTargets returns a function that gives a member the releases that the user chose, or else its own.
func (v *Validator) memberTargets(ctx context.Context, kinds []schemas.Provider) (func(*karmada.Member) []Target, error) {
	fallback, err := v.Targets(ctx, "", nil)
	byRelease := map[schemas.Release][]Target{0: withKinds(fallback, kinds)}
	return func(member *karmada.Member) []Target {
		release, unknown := schemas.ParseRelease(member.Version)
		if unknown != nil && member.Cluster != nil && len(v.options.Releases) == 0 {
			v.report(member.Cluster, finding.Unpredictable.At(object.NewPath("status", "kubernetesVersion"),
				"the member reports no Kubernetes release, so it is checked as %s", fallback[0].Schemas.Release).WithHint("name its release here, or with -t"))
		}
		if targets, isKnown := byRelease[release]; isKnown {
			return targets
		}
		own, err := v.options.Store.Release(ctx, release)
		var targets []Target
		if err == nil {
			targets, err = v.Targets(ctx, "", own)
		}
		if err != nil && len(v.options.Releases) > 0 {
			return byRelease[0] // its own release serves only to tell what an upgrade breaks
		} else if err != nil {
			v.to.Incomplete("members on Kubernetes "+release.String(), err.Error())
		}
		byRelease[release] = withKinds(targets, kinds)
		return byRelease[release]
	}, err
}

// propagate gives the kind of each CRD to the members that the CRD is sent to.
func (f *Fleet) propagate(crds []*object.Object) {
	propagated := map[groupKind]karmada.MemberSet{}
	for _, crd := range crds {
		if members := f.Placed(karmada.Template{Stored: crd.Content, ClusterScoped: true}); members != karmada.NoMembers {
			spec := crd.Content["spec"]
			propagated[groupKind{object.Field[string](spec, "group"), object.Field[string](spec, "names", "kind")}] = members
		}
	}
	f.propagated = propagated
}

// findDependencies makes an extra pass over the input, if any policy sets propagateDeps.
func (c *fleetCheck) findDependencies(ctx context.Context, input *source.Input) error {
	needed := false
	for _, f := range c.fleets {
		needed = needed || f.PropagatesDependencies()
	}
	if !needed {
		return nil
	}
	var mu sync.Mutex
	return input.Mentioning(ctx, []string{"containers", "Ingress", "ServiceImport"}, func(obj *object.Object) {
		f := c.fleetOf(obj)
		if f == nil || !f.MayHaveDependencies(obj.Ref) {
			return
		}
		t, _ := c.store(obj, c.judge.Verdicts(obj.Content, Written, c.controlPlane.Schemas)[0])
		t.Lacking = f.supportOf(t.Ref()).lacking
		dependencies, members := f.Dependencies(t.Template)
		mu.Lock()
		defer mu.Unlock()
		for _, dependency := range dependencies {
			key := scopedObject{obj.Unit, dependency}
			c.required[key] = c.required[key].Or(members)
		}
	})
}

// store returns an object as the control plane would keep it. If it is too wrong for that, the template is as written.
func (c *fleetCheck) store(obj *object.Object, verdict Verdict) (t Template, isStored bool) {
	t = Template{Object: obj, own: slices.Concat(verdict.Findings, verdict.Excused), undefaulted: verdict.Outcome == nil}
	t.isRefused = c.isRefused(obj, verdict.Findings)
	t.Written, t.Stored = obj.Content, obj.Content
	kind, _ := c.controlPlane.Schemas.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	if kind != nil && kind.Resource != "" {
		t.ClusterScoped = !kind.Namespaced
	} else {
		t.ClusterScoped = obj.Ref.Namespace == "" && strings.HasPrefix(obj.Ref.Kind, "Cluster")
	}
	stored, err := c.judge.StoredForm(obj.Content, verdict, c.controlPlane.Schemas)
	if version := object.Field[string](stored, "apiVersion"); err == nil && version != obj.Ref.APIVersion &&
		kind.Custom != nil && object.Field[string](kind.Custom.CRD, "spec", "conversion", "strategy") == "Webhook" {
		err = errors.New("a webhook converts it to " + version + ", the version that Karmada delivers")
	}
	if err != nil || verdict.Outcome == nil && verdict.Refused() {
		if !verdict.Refused() {
			c.to.Incomplete(obj.Ref.String(), "its deliveries cannot be predicted: "+err.Error())
		}
		return t, false
	}
	if t.Stored = stored; verdict.Outcome != nil {
		t.Allocated = verdict.Outcome.Allocated()
	}
	return t, true
}

// check checks one object of a fleet, as written and as delivered.
func (c *fleetCheck) check(f *Fleet, obj *object.Object, createParents bool) []karmada.Delivery {
	if karmada.Shapes(obj.Ref) {
		return nil // checked when the fleet was built
	}
	verdict := c.judge.Verdicts(obj.Content, Written, c.controlPlane.Schemas)[0]
	verdict = c.reconsider(obj, Written, c.controlPlane.Schemas, verdict)
	if verdict.Skipped != nil || verdict.Incomplete != nil {
		c.to.AddGaps(verdict.Gaps, obj.File())
	}
	for _, found := range verdict.Findings {
		found.Targets = []finding.TargetRef{c.controlPlane.Name()}
		c.report(obj, found)
	}
	t, isStored := c.store(obj, verdict)
	c.underlay.replace(t)
	if !isStored {
		c.tally.survey.Excuse(f.Fleet, t.Template)
		return nil
	}
	t.RequiredOn, t.createParents = c.required[scopedObject{obj.Unit, t.Ref()}].Or(c.underlay.requiredOn(f, t)), createParents
	deliveries := c.CheckTemplate(f, t, &c.tally)
	if slices.ContainsFunc(t.own, isStructural) {
		return nil // they were made from a guess at what was meant, which is fit only to look for more faults
	}
	return deliveries
}

// conclude reports on each policy within the fleet of its own overlay.
func (c *fleetCheck) conclude() {
	for overlay, f := range c.fleets {
		c.Conclude(f, slices.DeleteFunc(f.Policies(), func(policy *karmada.Policy) bool {
			return policy.Object.Unit != overlay || policy.Object.Source == nil
		}), &c.tally)
	}
	if c.underlay != nil {
		c.reportUnread(c.underlay.storedFleet, c.tally.reaches)
	}
}
