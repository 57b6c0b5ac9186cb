package scan

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// controlPlane checks the stored objects against the control plane's own release, whatever
// releases the user chose: those stand for the members'.
func (s *scan) controlPlane(ctx context.Context, connection *cluster.Connection) error {
	own := scope.Target{Cluster: connection.Name, Schemas: s.Releases.Store.Extend(ctx, connection.Schemas)}
	live, report := fleet.ReadLive(ctx, connection, s.Filter.SelectNamespaces)
	if report.AddTo(s.to); live == nil {
		s.objects(ctx, connection, []scope.Target{own}, func(*object.Object) {})
		return nil
	}
	cache := &fleet.SchemaCache{Releases: s.Releases}
	live.ReadMembers(ctx, cache, "")
	release, report := fleet.ReleaseOf(ctx, connection, karmada.Release(s.Releases.Karmada))
	report.AddTo(s.to)
	plane, report := cache.ControlPlane(ctx, s.validator, karmada.New(release, live.Objects, nil), own, nil)
	report.Add(live.Unread(func(string) bool { return true }))
	report.AddTo(s.to)

	var tally fleet.Tally
	holdings := &fleet.Holdings{Locate: live.Locate(plane)}
	isComplete := s.objects(ctx, connection, []scope.Target{own}, func(obj *object.Object) {
		template := live.Template(obj)
		template.Holdings = holdings
		report, deliveries := plane.CheckTemplate(ctx, template, &tally)
		report.Findings = tally.Fold(report.Findings)
		plane.WithFailures(report, template, deliveries).AddTo(s.to)
	})
	tally.Conclude(ctx).AddTo(s.to)
	for member, objects := range tally.Deliveries(plane) {
		s.to.Deliver(member, objects)
	}
	for _, policy := range plane.Policies() {
		// A policy is known to be idle only if every template that it could select has been seen.
		if isComplete && s.Filter.PicksAllIn(policy.Object.Ref.Namespace) {
			plane.CheckPolicy(ctx, policy, &tally).AddTo(s.to)
		}
	}
	if !s.IncludeMembers {
		return nil
	}
	var scans errgroup.Group
	scans.SetLimit(fleet.ClustersAtOnce)
	for name, member := range live.Members {
		if member.Err != nil {
			s.to.Incomplete(name, "its objects cannot be read: "+member.Err.Error())
			continue
		}
		scans.Go(func() error { return s.cluster(ctx, member.Connection) })
	}
	return scans.Wait()
}
