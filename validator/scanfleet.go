package validator

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// scanControlPlane checks the stored objects against the control plane's own release, whatever
// releases the user chose: those stand for the members'.
func (v *Validator) scanControlPlane(ctx context.Context, live *Live, options ScanOptions) error {
	plane := Target{Cluster: live.Name, Schemas: v.options.Store.Extend(ctx, live.Schemas)}
	stored := v.readFleet(ctx, live, options.Filter.SelectNamespaces)
	if stored == nil || len(stored.clusters) == 0 {
		v.scanObjects(ctx, live, []Target{plane}, options.Filter, func(*object.Object) {})
		return nil
	}
	if err := v.reachMembers(ctx, stored, ""); err != nil {
		return err
	}
	v.reportUnread(stored, func(string) bool { return true })
	fleet := stored.fleet(plane)
	var tally Tally
	complete := v.scanObjects(ctx, live, []Target{plane}, options.Filter, func(obj *object.Object) {
		template := stored.template(obj)
		v.CheckTemplate(fleet, template, &tally)
		if reason, isStuck := unscheduledPath.Get(template.Binding); isStuck {
			found := finding.NotPlaced.At(nil, "Karmada cannot schedule it: %s", reason)
			found.Targets = []finding.TargetRef{plane.Name()}
			v.report(obj, found)
		}
	})
	// A policy is known to be idle only if every template that it could select has been seen.
	v.Conclude(fleet, slices.DeleteFunc(fleet.Policies(), func(policy *karmada.Policy) bool {
		return !complete || !options.Filter.PicksAllIn(policy.Object.Ref.Namespace)
	}), &tally)
	if options.IncludeMembers {
		return v.scanMembers(ctx, stored, options.Filter)
	}
	return nil
}

func (v *Validator) scanMembers(ctx context.Context, stored *storedFleet, filter cluster.Filter) error {
	var scans errgroup.Group
	scans.SetLimit(clustersAtOnce)
	for name, member := range stored.members {
		scans.Go(func() error {
			live, err := &Live{Schemas: member.schemas}, member.unread
			if err == nil {
				live.Connection, err = member.Discover(ctx)
			}
			if err != nil {
				v.to.Incomplete(name, "its objects cannot be read: "+err.Error())
				return nil
			}
			return v.scanCluster(ctx, live, filter)
		})
	}
	return scans.Wait()
}
