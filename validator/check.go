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
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// Check checks every object of the input against the targets or, if the input describes
// a Karmada fleet, against its control plane and as delivered to its members.
// The error is for a run that cannot go on; all else goes to the collector.
func (v *Validator) Check(ctx context.Context, input *source.Input, targets []Target) error {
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
	err = v.each(ctx, input, func(obj *object.Object) {
		if fleet := fleets.fleetOf(obj); fleet != nil {
			fleets.check(fleet, obj, false)
			return
		}
		for _, found := range v.Findings(obj, Written, targetsIn(obj.Unit)) {
			v.report(obj, found)
		}
	})
	fleets.checkTouched(ctx, false, func(*Fleet, *object.Object, []karmada.Delivery) {})
	fleets.conclude()
	return err
}

// each visits the input's objects concurrently, counts them, and reports those that come twice.
func (v *Validator) each(ctx context.Context, input *source.Input, visit func(*object.Object)) error {
	var seen duplicates
	var visited atomic.Bool
	err := input.Each(ctx, v.to, func(obj *object.Object) {
		visited.Store(true)
		v.to.Check(finding.Checked{Object: obj.Ref, File: obj.Source.Start().File})
		seen.add(obj)
		visit(obj)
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
	crds []*object.Object
	// fleet holds Karmada's Clusters, policies and interpreters.
	fleet []*object.Object
}

func readSetting(ctx context.Context, input *source.Input) (*setting, error) {
	var mu sync.Mutex
	s := &setting{}
	err := input.Mentioning(ctx, []string{"CustomResourceDefinition", "karmada.io"}, func(obj *object.Object) {
		mu.Lock()
		defer mu.Unlock()
		if schemas.IsCRD(obj.Content) {
			s.crds = append(s.crds, obj)
		} else if karmada.Shapes(obj.Ref) {
			s.fleet = append(s.fleet, obj)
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
	start   object.Location
	ref     object.Ref
}

func rankOf(obj *object.Object) rank {
	r := rank{overlay: obj.Unit, ref: obj.Ref}
	if obj.Source != nil {
		r.start = obj.Source.Start()
	}
	return r
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.overlay, other.overlay), r.start.Compare(other.start), r.ref.Compare(other.ref))
}

func compareObjects(a, b *object.Object) int { return rankOf(a).compare(rankOf(b)) }

// define returns the kinds that the input's CRDs add; none if there are no CRDs.
func (v *Validator) define(crds []*object.Object) []schemas.Provider {
	if len(crds) == 0 {
		return nil
	}
	docs := make([]object.Document, len(crds))
	for i, crd := range crds {
		docs[i] = crd.Content
	}
	return []schemas.Provider{v.judge.Define(docs...)}
}

// targetsByOverlay lets an overlay's own CRDs win over another's, which may be of another release of their project.
func (v *Validator) targetsByOverlay(targets []Target, crds []*object.Object) func(overlay string) []Target {
	last, own := map[string]*object.Object{}, map[string][]*object.Object{}
	for _, crd := range crds {
		last[crd.Ref.Name] = crd
	}
	for _, crd := range crds {
		if winner := last[crd.Ref.Name]; winner.Unit != crd.Unit && !reflect.DeepEqual(winner.Content["spec"], crd.Content["spec"]) {
			own[crd.Unit] = append(own[crd.Unit], crd)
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

func withKinds(targets []Target, kinds []schemas.Provider) []Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Schemas = targets[i].Schemas.With(kinds...)
		if targets[i].Today != nil {
			targets[i].Today = targets[i].Today.With(kinds...)
		}
	}
	return targets
}
