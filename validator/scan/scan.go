// Package scan checks what live clusters store, and their records of what was applied.
package scan

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// Options say what a scan reads, and what it checks that against.
type Options struct {
	Releases scope.Releases
	Filter   cluster.Filter
	// IncludeMembers also reads the objects on the members of a Karmada control plane.
	IncludeMembers bool
}

type scan struct {
	Options
	validator *validator.Validator
	to        *finding.Collector
}

// Run checks each cluster against its own schemas.
// The error is for a run that cannot go on; a cluster that cannot be read is incomplete.
func Run(
	ctx context.Context, v *validator.Validator, clusters []*cluster.Cluster, o Options, to *finding.Collector,
) error {
	s := &scan{o, v, to}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fleet.ClustersAtOnce)
	for _, one := range clusters {
		group.Go(func() error {
			switch live, err := one.Connect(ctx, o.Releases.Store.Cache); {
			case err != nil:
				to.Incomplete(one.Name, "cannot be read: "+err.Error())
				return nil
			case fleet.IsControlPlane(live):
				return s.controlPlane(ctx, live)
			default:
				return s.cluster(ctx, live)
			}
		})
	}
	err := group.Wait()
	if err == nil && to.Objects() == 0 && len(to.Result().Incomplete) == 0 {
		to.Incomplete("scan", "no object matches its filters")
	}
	return err
}

func (s *scan) cluster(ctx context.Context, live *cluster.Connection) error {
	targets, err := s.Releases.Targets(ctx, live.Name, live.Schemas)
	if err == nil {
		s.objects(ctx, live, targets, func(*object.Object) {})
	}
	return err
}

// objects also passes on each stored object. It reports whether it read all that the filter picks.
func (s *scan) objects(ctx context.Context, live *cluster.Connection, targets []scope.Target,
	each func(*object.Object),
) (isComplete bool) {
	in, readiness := &scope.Scope{Name: live.Name, Targets: targets}, s.newReadiness(ctx, live)
	var pending workloads
	makesPods := !fleet.IsControlPlane(live)
	var anyStored atomic.Bool
	gaps := live.Walk(ctx, s.Filter, cluster.Visitor{
		Stored: func(obj *object.Object) {
			anyStored.Store(true)
			s.to.Check(finding.Checked{Object: obj.Ref, Cluster: live.Name})
			request := storedRequest(obj)
			if !makesPods || !pending.keep(obj) {
				validator.Report(s.to, obj, s.validator.Validate(ctx, in, request))
			}
			readiness.consider(ctx, request, nil)
			each(obj)
		},
		Applied: func(record *object.Object, origin finding.Origin) {
			request := validator.Request{Object: record, Options: structure.Options{RemovalsOnly: true}}
			for _, response := range s.validator.Validate(ctx, in, request) {
				for i := range response.Findings {
					response.Findings[i].Origin = &origin
				}
				s.to.Report(record, response.Findings...)
				s.to.AddGaps(response.Gaps)
			}
			readiness.consider(ctx, request, &origin)
		},
	})
	s.to.AddGaps(gaps)
	withRules := &scope.Scope{Name: live.Name, Targets: targets, Current: live.Lister(), Cache: &scope.Cache{}}
	pending.each(ctx, func(obj *object.Object) {
		validator.Report(s.to, obj, s.validator.Validate(ctx, withRules, storedRequest(obj)))
	})
	if isComplete = len(gaps.Incomplete) == 0; anyStored.Load() {
		s.to.Upgrade(readiness.upgrade(isComplete && s.Filter.PicksAllIn("")))
	}
	return isComplete
}

func storedRequest(obj *object.Object) validator.Request {
	return validator.Request{Object: obj, Options: structure.Options{FromServer: true}, Stored: true}
}
