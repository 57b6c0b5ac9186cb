package validator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// RenderOptions say whose deliveries to render, and how.
type RenderOptions struct {
	Member string
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
	// Encode writes one delivery. It is called concurrently, as deliveries are made, so that only text is kept.
	Encode func(template object.Ref, delivery karmada.Delivery) (string, error)
}

type rendering struct {
	template rank
	text     string
	err      error
}

// Render returns, in the order of the input, the text of each delivery to one member whose overrides can be applied.
// It reports as Check does, but leaves out what concerns only other members.
func (v *Validator) Render(ctx context.Context, input *source.Input, targets []Target, options RenderOptions) ([]string, error) {
	setting, err := readSetting(ctx, input)
	if err != nil {
		return nil, err
	}
	under, err := v.readUnderlay(ctx, targets, options.Member)
	if err != nil {
		return nil, err
	}
	if under == nil && targets[0].live != nil && len(v.to.Result().Incomplete) > 0 {
		return nil, nil // the control plane could not be read, as the report says
	}
	fleets, err := v.newFleetCheck(ctx, input, setting, targets, v.define(setting.crds), under)
	if err != nil {
		return nil, err
	}
	if err := fleets.focusOn(options.Member); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var rendered []rendering
	keep := func(f *Fleet, obj *object.Object, deliveries []karmada.Delivery) {
		for _, delivery := range deliveries {
			if delivery.Failure == nil && delivery.Members.And(f.focus) != karmada.NoMembers {
				text, err := options.Encode(obj.Ref, delivery)
				mu.Lock()
				rendered = append(rendered, rendering{rankOf(obj), text, err})
				mu.Unlock()
			}
		}
	}
	err = v.each(ctx, input, func(obj *object.Object) {
		if f := fleets.fleetOf(obj); f != nil {
			keep(f, obj, fleets.check(f, obj, options.CreateMissingParents))
		}
	})
	fleets.checkTouched(ctx, options.CreateMissingParents, keep)
	fleets.conclude()
	slices.SortFunc(rendered, func(a, b rendering) int { return a.template.compare(b.template) })
	texts := make([]string, len(rendered))
	for i, each := range rendered {
		texts[i], err = each.text, cmp.Or(err, each.err)
	}
	return texts, err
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
