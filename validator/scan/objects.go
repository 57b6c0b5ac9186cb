package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
	"github.com/fleetvet/fleetvet/validator/upgrade/survey"
)

// A clusterScan is the work on one cluster.
type clusterScan struct {
	*route
	live         *cluster.Connection
	survey       *survey.Survey
	security     survey.PodSecurity
	deprecations deprecations
	isCurrent    memo.Map[[2]string, bool]
	// unread names the evidence for the route that is missing.
	unread []string
}

// objects also passes on each stored object. It reports whether it read all that the filter picks.
func (s *scan) objects(ctx context.Context, live *cluster.Connection, targets []scope.Target,
	each func(*object.Object),
) (isComplete bool) {
	today, lister := scope.Target{Cluster: live.Name, Schemas: s.Releases.Store.Extend(ctx, live.Schemas)}, live.Lister()
	runsPods := !fleet.IsControlPlane(live)
	var requests sync.WaitGroup
	if runsPods && s.Filter.PicksAllIn("") {
		kinds := slices.Concat(admission.Kinds, []schema.GroupKind{{Kind: "ServiceAccount"}})
		lister = live.ListerOfAll(ctx, kinds, &requests)
	}
	c := &clusterScan{route: s.newRoute(today, targets, runsPods), live: live, survey: survey.New(today.Schemas, lister)}
	c.security.Today, c.security.Target = c.now(), c.end
	requests.Go(func() { c.readMetrics(ctx) })

	in := scope.Scope{Name: live.Name, IsControlPlane: !c.runsPods}
	if c.runsPods {
		in.Current, in.Cache = lister, &scope.Cache{}
	}
	var anyStored atomic.Bool
	gaps := live.Walk(ctx, s.Filter, cluster.Visitor{
		Stored: func(obj *object.Object) {
			anyStored.Store(true)
			s.to.Check(finding.Checked{Object: obj.Ref, Cluster: live.Name})
			c.checkStored(ctx, in, obj)
			if c.runsPods {
				c.survey.Add(obj)
				c.security.Add(obj)
			}
			each(obj)
		},
		Applied: func(record *object.Object, origin finding.Provenance) { c.checkRecord(ctx, in, record, origin) },
	})
	s.to.AddGaps(gaps)
	requests.Wait()
	if anyStored.Load() {
		c.conclude(ctx, gaps)
	}
	return len(gaps.Incomplete) == 0
}

func (c *clusterScan) checkStored(ctx context.Context, in scope.Scope, obj *object.Object) {
	request := validator.Request{Object: obj, Options: structure.Options{FromServer: true}, Stored: true}
	if !controller.Makes(obj.Ref.GroupKind()) || controller.IsRetired(obj.Content) {
		in.Current = nil // admission is for the pods that are yet to come
	}
	responses := c.validate(ctx, in, request, nil)
	for i := range responses {
		responses[i].Findings = c.deprecations.holdBack(responses[i].Findings)
	}
	validator.Report(c.to, obj, responses)
}

func (c *clusterScan) checkRecord(
	ctx context.Context, in scope.Scope, record *object.Object, origin finding.Provenance,
) {
	request := validator.Request{Object: record, Options: structure.Options{RemovalsOnly: true}}
	// Most records say no more than an API, and most APIs are current.
	api, isBare := [2]string{record.Ref.APIVersion, record.Ref.Kind}, len(record.Content) == 2
	if isBare && c.isCurrent.Get(api, func() bool { return c.isSilentOn(ctx, in, request) }) {
		return
	}
	for _, response := range c.validate(ctx, in, request, &origin) {
		for _, found := range response.Findings {
			c.deprecations.noteRecord(found)
			c.to.Report(record, withHelmHint(found, record, c.today.Schemas))
		}
		c.to.AddGaps(response.Gaps)
	}
}

// hasFuture reports whether there is a later release to speak of, and so any use for evidence about it.
func (c *clusterScan) hasFuture() bool { return c.runsPods && c.now() < max(c.end, schemas.Newest) }

func (c *clusterScan) readMetrics(ctx context.Context) {
	if !c.hasFuture() {
		return
	}
	if !c.Filter.PicksClusterWide() {
		c.unread = append(c.unread, "metrics")
		return
	}
	requested, err := c.live.RequestedAPIs(ctx, c.Filter)
	if err != nil {
		c.lacks("metrics", "clients that call a removed API are not known, which takes get on /metrics", err)
	}
	for _, api := range requested {
		c.survey.Requested(api)
	}
}

// lacks never fails the run: the right to list, which is all that a scan asks for, may not reach that far.
func (c *clusterScan) lacks(evidence, effect string, cause error) {
	if c.unread = append(c.unread, evidence); c.end > c.now() {
		c.to.Skip(c.live.Name+": "+evidence, effect+": "+cause.Error())
	}
}

// conclude reports what had to wait for the last object, and how far the cluster can move.
func (c *clusterScan) conclude(ctx context.Context, gaps finding.Gaps) {
	c.to.Add(c.deprecations.unrecorded()...)
	nodes, isServed := c.live.Resource("", "Node")
	if isServed && c.hasFuture() && !c.live.HasRead(nodes, c.Filter, gaps) {
		c.unread = append(c.unread, "nodes")
	}
	hazards, err := c.survey.Hazards(ctx)
	if err != nil {
		c.lacks("CSI drivers", "in-tree volumes may lack the driver that they need", err)
	}
	for _, hazard := range hazards {
		c.report(hazard)
	}
	isWhole := func(namespace string) bool { return len(gaps.Incomplete) == 0 && c.Filter.PicksAllIn(namespace) }
	for _, level := range c.security.Levels(isWhole) {
		level.Targets = []finding.TargetRef{{Cluster: c.live.Name, Version: c.end.String()}}
		c.to.Add(level)
	}
	upgrade := c.upgrade()
	upgrade.Unread, upgrade.Partial = c.unread, !isWhole("") || len(c.unread) > 0
	c.to.Upgrade(upgrade)
}
