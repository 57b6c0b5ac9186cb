// Package scan checks what live clusters store, and their records of what was applied.
package scan

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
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
