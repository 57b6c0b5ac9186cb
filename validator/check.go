package validator

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

// Check checks every object of the input against the targets or, if the input describes
// a Karmada fleet, against its control plane and as delivered to its members.
// The error is for a run that cannot go on; all else goes to the collector.
func (v *Validator) Check(ctx context.Context, input *manifest.Input, targets []Target) error {
	setting, err := readSetting(ctx, input)
	if err != nil {
		return err
	}
	kinds := v.define(setting.crds)
	under, err := v.readUnderlay(ctx, targets, "")
	if err != nil {
		return err
	}
	fleets, err := v.newFleetCheck(ctx, input, setting, targets, kinds, under)
	if err != nil {
		return err
	}
	targetsIn := v.targetsByOverlay(withKinds(targets, kinds), setting.crds)
	err = v.each(ctx, input, func(object *manifest.Object) {
		if fleet := fleets.fleetOf(object); fleet != nil {
			fleets.check(fleet, object, false)
			return
		}
		for _, found := range v.Findings(object, Written, targetsIn(object.Overlay)) {
			v.report(object, found)
		}
	})
	fleets.checkTouched(ctx, false, func(*Fleet, *manifest.Object, []karmada.Delivery) {})
	fleets.conclude()
	return err
}

// each visits the input's objects concurrently, counts them, and reports those that come twice.
func (v *Validator) each(ctx context.Context, input *manifest.Input, visit func(*manifest.Object)) error {
	var seen duplicates
	var visited atomic.Bool
	err := input.Each(ctx, v.to, func(object *manifest.Object) {
		visited.Store(true)
		v.to.Check(finding.Checked{Object: object.Ref, File: object.Source.Start().File})
		seen.add(object)
		visit(object)
	})
	seen.report(v.to)
	if err == nil && !visited.Load() {
		if said := v.to.Result(); said.Summary.Errors+len(said.Incomplete) == 0 {
			v.to.Incomplete("input", "it holds no Kubernetes object")
		}
	}
	return err
}

// A setting is the part of the input that bears on other objects, and so is read first.
type setting struct {
	crds []*manifest.Object
	// fleet holds Karmada's Clusters, policies and interpreters.
	fleet []*manifest.Object
}

func readSetting(ctx context.Context, input *manifest.Input) (*setting, error) {
	var mu sync.Mutex
	s := &setting{}
	err := input.Mentioning(ctx, []string{"CustomResourceDefinition", "karmada.io"}, func(object *manifest.Object) {
		mu.Lock()
		defer mu.Unlock()
		if schemas.IsCRD(object.Content) {
			s.crds = append(s.crds, object)
		} else if karmada.Shapes(object.Ref) {
			s.fleet = append(s.fleet, object)
		}
	})
	slices.SortFunc(s.crds, compareObjects)
	slices.SortFunc(s.fleet, compareObjects)
	input.Keep(slices.Concat(s.crds, s.fleet)...) // a CRD is then validated once, for itself and for its resources
	return s, err
}

// A rank puts objects in the order of the input, after those from a cluster.
type rank struct {
	overlay string
	start   finding.Location
	ref     finding.Object
}

func rankOf(object *manifest.Object) rank {
	r := rank{overlay: object.Overlay, ref: object.Ref}
	if object.Source != nil {
		r.start = object.Source.Start()
	}
	return r
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.overlay, other.overlay), r.start.Compare(other.start), r.ref.Compare(other.ref))
}

func compareObjects(a, b *manifest.Object) int { return rankOf(a).compare(rankOf(b)) }

// define returns the kinds that the input's CRDs add; none if there are no CRDs.
func (v *Validator) define(crds []*manifest.Object) []schemas.Source {
	if len(crds) == 0 {
		return nil
	}
	docs := make([]finding.Document, len(crds))
	for i, crd := range crds {
		docs[i] = crd.Content
	}
	return []schemas.Source{v.judge.Define(docs...)}
}

// targetsByOverlay lets an overlay's own CRDs win over another's, which may be of another release of their project.
func (v *Validator) targetsByOverlay(targets []Target, crds []*manifest.Object) func(overlay string) []Target {
	last, own := map[string]*manifest.Object{}, map[string][]*manifest.Object{}
	for _, crd := range crds {
		last[crd.Ref.Name] = crd
	}
	for _, crd := range crds {
		if winner := last[crd.Ref.Name]; winner.Overlay != crd.Overlay && !reflect.DeepEqual(winner.Content["spec"], crd.Content["spec"]) {
			own[crd.Overlay] = append(own[crd.Overlay], crd)
		}
	}
	byOverlay := map[string][]Target{}
	for overlay, crds := range own {
		byOverlay[overlay] = withKinds(targets, v.define(crds))
	}
	return func(overlay string) []Target {
		if differing, hasOwn := byOverlay[overlay]; hasOwn {
			return differing
		}
		return targets
	}
}

func withKinds(targets []Target, kinds []schemas.Source) []Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Schemas = targets[i].Schemas.With(kinds...)
		if targets[i].Today != nil {
			targets[i].Today = targets[i].Today.With(kinds...)
		}
	}
	return targets
}
