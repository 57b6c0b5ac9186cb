package validator

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// clustersAtOnce bounds memory, which holds the schemas of each cluster that is being read.
const clustersAtOnce = 4

// A Live is a cluster that has told what it serves.
type Live struct {
	*cluster.Connection
	Schemas *schemas.Set
}

// Connect asks a cluster for its APIs and their schemas.
func (v *Validator) Connect(ctx context.Context, to *cluster.Cluster) (*Live, error) {
	connection, err := to.Connect(ctx, v.options.Store.Cache)
	if err != nil {
		return nil, err
	}
	return &Live{connection, connection.Schemas}, nil
}

// LiveTargets is Targets for a live cluster. If that is a Karmada control plane,
// Check and Render lay their input over what it stores.
func (v *Validator) LiveTargets(ctx context.Context, live *Live) ([]Target, error) {
	targets, err := v.Targets(ctx, live.Name, live.Schemas)
	for i := range targets {
		targets[i].live = live
	}
	return targets, err
}

// ScanOptions say what a scan reads.
type ScanOptions struct {
	Filter cluster.Filter
	// IncludeMembers also reads the objects on the members of a Karmada control plane.
	IncludeMembers bool
}

// Scan checks what the clusters store, and their records of what was applied, each against its own
// schemas. The error is for a run that cannot go on; a cluster that cannot be read is incomplete.
func (v *Validator) Scan(ctx context.Context, clusters []*cluster.Cluster, options ScanOptions) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clustersAtOnce)
	for _, one := range clusters {
		group.Go(func() error {
			live, err := v.Connect(ctx, one)
			if err != nil {
				v.to.Incomplete(one.Name, "cannot be read: "+err.Error())
				return nil
			}
			if live.isControlPlane() {
				return v.scanControlPlane(ctx, live, options)
			}
			return v.scanCluster(ctx, live, options.Filter)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if v.to.Objects() == 0 && len(v.to.Result().Incomplete) == 0 {
		v.to.Incomplete("scan", "no object matches its filters")
	}
	return nil
}

func (v *Validator) scanCluster(ctx context.Context, live *Live, filter cluster.Filter) error {
	targets, err := v.LiveTargets(ctx, live)
	if err == nil {
		v.scanObjects(ctx, live, targets, filter, func(*object.Object) {})
	}
	return err
}

// scanObjects also passes on each stored object. It reports whether it read all that the filter picks.
func (v *Validator) scanObjects(ctx context.Context, live *Live, targets []Target, filter cluster.Filter, each func(*object.Object)) (complete bool) {
	reach := v.newReach(ctx, live)
	judge := func(obj *object.Object, mode Mode, origin *finding.Origin) {
		for _, found := range v.Findings(obj, mode, targets) {
			// A record may leave out its object's name or namespace.
			found.Object, found.Origin = obj.Ref, origin
			v.to.Report(obj, found)
		}
		reach.consider(obj, mode, origin)
	}
	var anyStored atomic.Bool
	complete = live.Walk(ctx, filter, v.to, cluster.Visitor{
		Stored: func(obj *object.Object) {
			anyStored.Store(true)
			v.to.Check(finding.Checked{Object: obj.Ref, Cluster: live.Name})
			if kind, err := live.Schemas.Lookup(obj.Ref.APIVersion, obj.Ref.Kind); kind == nil && err == nil {
				// It would be judged as not served, which it plainly is.
				gap := finding.Gap{Source: obj.Ref.APIVersion + " " + obj.Ref.Kind, Reason: live.Name + " did not serve this kind when its schemas were read: scan again"}
				v.to.AddGaps(finding.Gaps{Incomplete: []finding.Gap{gap}, NoSchema: true}, "")
				return
			}
			judge(obj, Stored, nil)
			each(obj)
		},
		Applied: func(record *object.Object, origin finding.Origin) { judge(record, Applied, &origin) },
	})
	if anyStored.Load() {
		v.to.Upgrade(reach.upgrade(complete && filter.PicksAllIn("")))
	}
	return complete
}
