package validator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

// RenderOptions say whose deliveries to render, and how.
type RenderOptions struct {
	Member string
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
}

// A Rendered is one object as a member gets it.
type Rendered struct {
	Template *manifest.Object
	karmada.Delivery
}

// Render returns, in the order of the input, each delivery to one member whose overrides can be applied.
// It reports as Check does, but leaves out what concerns only other members.
func (v *Validator) Render(ctx context.Context, input *manifest.Input, targets []Target, options RenderOptions) ([]Rendered, error) {
	setting, err := readSetting(ctx, input)
	if err != nil {
		return nil, err
	}
	under, err := v.readUnderlay(ctx, targets, options.Member)
	if err != nil {
		return nil, err
	}
	fleets, err := v.newFleetCheck(ctx, input, setting, targets, v.define(setting.crds), under)
	if err != nil {
		return nil, err
	}
	if err := fleets.focusOn(options.Member); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var rendered []Rendered
	keep := func(f *Fleet, object *manifest.Object, deliveries []karmada.Delivery) {
		for _, delivery := range deliveries {
			if delivery.Failure == nil && delivery.Members.And(f.focus) != karmada.NoMembers {
				mu.Lock()
				rendered = append(rendered, Rendered{object, delivery})
				mu.Unlock()
			}
		}
	}
	err = v.each(ctx, input, setting, func(object *manifest.Object) {
		if f := fleets.fleetOf(object); f != nil {
			keep(f, object, fleets.check(f, object, options.CreateMissingParents))
		}
	})
	fleets.checkTouched(ctx, options.CreateMissingParents, keep)
	fleets.conclude()
	slices.SortFunc(rendered, func(a, b Rendered) int { return compareObjects(a.Template, b.Template) })
	return rendered, err
}

func (c *fleetCheck) focusOn(name string) error {
	names := map[string]bool{}
	for _, f := range c.fleets {
		f.focus = f.Where(func(member *karmada.Member) bool {
			names[member.Name] = true
			return member.Name == name
		})
	}
	switch {
	case len(names) == 0:
		return errors.New("the input describes no fleet: add Karmada's Clusters or policies to it")
	case !names[name]:
		return fmt.Errorf("the fleet has no member %q: use one of %s", name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
	}
	return nil
}
