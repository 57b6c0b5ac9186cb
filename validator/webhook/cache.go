package webhook

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/lru"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

const (
	// schemaAge is how long schemas are believed when nothing says that they have changed.
	schemaAge = 10 * time.Minute
	tick      = time.Second
	// quickTick is for what somebody is waiting for.
	quickTick = 10 * time.Millisecond
)

// A controlPlaneCache follows what a control plane stores and serves.
type controlPlaneCache struct {
	controlPlane *cluster.Cluster
	schemas      *fleet.SchemaCache
	metrics      *metrics
	log          *slog.Logger

	// The fields up to ready are set before it is, and never again.
	lifetime                         context.Context
	clusters                         *cluster.Informer[*object.Object]
	policies, interpreters, webhooks []*cluster.Informer[*object.Object]
	bindings                         []*cluster.Informer[binding]
	// ready stays set: an outage would take every replica out at once, and the last known state serves better.
	ready atomic.Bool

	live        atomic.Pointer[cluster.Connection]
	release     atomic.Int64
	kindsMoved  atomic.Bool
	membersRead atomic.Bool
	templates   templateInformers
	// placements holds those that were decoded last, since many templates have the same.
	placements *lru.Cache
	// confirmed holds, by name, the time at which a member was last read to confirm a denial.
	confirmed sync.Map
	// connections holds, by name, each member that has answered through the cluster proxy.
	connections sync.Map

	mu sync.Mutex
	// plane is nil when it has to be built anew.
	plane *fleet.ControlPlane
	// builtFrom is what the plane's schemas came from.
	builtFrom schemaVersions
}

type schemaVersions struct {
	controlPlane *cluster.Connection
	members      int
}

func newCache(options Options, metrics *metrics) *controlPlaneCache {
	cache := &fleet.SchemaCache{Releases: scope.Releases{Store: options.Store, Karmada: options.Karmada}}
	return &controlPlaneCache{
		controlPlane: options.ControlPlane, schemas: cache, metrics: metrics, log: options.Log, placements: lru.New(64),
	}
}

// until polls a condition, and reports whether it came true before ctx ended.
func until(ctx context.Context, interval time.Duration, condition func() bool) bool {
	isDone := func(context.Context) (bool, error) { return condition(), nil }
	return wait.PollUntilContextCancel(ctx, interval, true, isDone) == nil
}

func startInformer[T any](
	c *controlPlaneCache, resource cluster.Resource, o cluster.InformerOptions[T],
) *cluster.Informer[T] {
	o.OnError = func(err error) { c.log.Warn("cannot watch", "resource", resource.String(), "error", err) }
	return cluster.StartInformer(c.lifetime, c.live.Load().Cluster, resource, o)
}

func (c *controlPlaneCache) run(ctx context.Context) {
	c.lifetime = ctx
	if !until(ctx, 2*tick, func() bool { return c.readControlPlane(ctx) }) {
		return
	}
	read := time.Now()
	c.followFleet()
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(c.essentials(), func(h *cluster.Watch) bool { return !h.HasSynced() }) &&
			!slices.ContainsFunc(c.fleetWatches(), func(h *cluster.Watch) bool { return !h.HasSettled() })
	}) {
		return
	}
	var members sync.WaitGroup
	defer members.Wait()
	members.Go(func() { c.followMembers(ctx) })
	members.Go(func() { c.followRules(ctx) })
	c.followTemplates()
	deadline := time.Now().Add(memberTimeout)
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(c.templates.watches(), func(h *cluster.Watch) bool { return !h.HasSettled() }) &&
			(c.membersRead.Load() || time.Now().After(deadline))
	}) {
		return
	}
	c.measure()
	c.ready.Store(true)
	c.log.Info("ready")
	until(ctx, tick, func() bool {
		// A group that did not answer may be back soon.
		if age := time.Since(read); c.kindsMoved.Swap(false) || age > schemaAge || age > retryAge &&
			len(c.live.Load().Schemas.Unread) > 0 {
			if read = time.Now(); !c.readControlPlane(ctx) {
				read = read.Add(retryAge - schemaAge)
			}
		}
		c.followTemplates()
		c.measure()
		return false
	})
}

func (c *controlPlaneCache) readControlPlane(ctx context.Context) (succeeded bool) {
	live, err := c.controlPlane.Connect(ctx, c.schemas.Releases.Store.Cache)
	if err == nil && c.live.Load() == nil {
		if served := fleet.ResourcesOf(live); len(served.Clusters) == 0 || len(served.Policies) == 0 {
			err = errors.New("it does not serve Karmada's Clusters and policies")
		}
	}
	if err == nil {
		release, doubts := fleet.ReleaseOf(ctx, live, karmada.Release(c.schemas.Releases.Karmada))
		if c.release.Swap(int64(release)) != int64(release) {
			c.log.Info("predicting for Karmada", "release", release.String(), "certain", doubts.Skipped == nil)
		}
		c.live.Store(live)
	} else if ctx.Err() == nil {
		c.log.Warn("cannot read the control plane", "error", err)
	}
	return err == nil
}

func (c *controlPlaneCache) resource(of object.Ref) (cluster.Resource, bool) {
	return c.live.Load().Resource(of.Group(), of.Kind)
}

func (c *controlPlaneCache) followFleet() {
	served := fleet.ResourcesOf(c.live.Load())
	trimmed := cluster.InformerOptions[*object.Object]{Transform: trimToSpec, OnChange: c.onFleetChange}
	c.clusters = startInformer(c, served.Clusters[0], trimmed)
	for _, resource := range served.Policies {
		c.policies = append(c.policies, startInformer(c, resource, trimmed))
	}
	for _, resource := range served.Interpreters {
		c.interpreters = append(c.interpreters, startInformer(c, resource, trimmed))
	}
	for _, resource := range served.Bindings {
		c.bindings = append(c.bindings, startInformer(c, resource, bindingOptions))
	}
	if resource, isServed := c.resource(fleet.MutatingWebhooks); isServed {
		c.webhooks = append(c.webhooks, startInformer(c, resource, trimmed))
	}
	if crds, isServed := c.live.Load().Resource("apiextensions.k8s.io", "CustomResourceDefinition"); isServed {
		startInformer(c, crds, cluster.InformerOptions[struct{}]{
			Transform: func(object.Document) (struct{}, error) { return struct{}{}, nil },
			OnChange:  func(_, _ *struct{}) { c.kindsMoved.Store(true) },
		})
	}
}

var keptPaths = []object.Path{
	{{Key: "apiVersion"}}, {{Key: "kind"}}, {{Key: "spec"}}, {{Key: "webhooks"}},
	object.NewPath("metadata", "name"), object.NewPath("metadata", "namespace"),
	object.NewPath("metadata", "labels"), object.NewPath("metadata", "deletionTimestamp"),
	object.NewPath("status", "kubernetesVersion"), object.NewPath("status", "apiEnablements"),
}

// trimToSpec leaves out what has no bearing on deliveries, such as the load that a member reports all the time.
func trimToSpec(content object.Document) (*object.Object, error) {
	kept := object.Document{}
	for _, path := range keptPaths {
		if value, isSet := path.Get(content); isSet {
			kept = path.Set(kept, value)
		}
	}
	return object.New(kept), nil
}

// onFleetChange hears that a Cluster, policy, interpreter or mutating webhook has changed.
func (c *controlPlaneCache) onFleetChange(was, now **object.Object) {
	if was != nil && now != nil && object.Equal((*was).Content, (*now).Content) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plane != nil && now != nil && karmada.IsPolicy((*now).Ref) {
		c.plane = c.plane.With(*now)
	} else {
		c.plane = nil
	}
}

// current returns the control plane as it is known now.
func (c *controlPlaneCache) current() *fleet.ControlPlane {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := (schemaVersions{c.live.Load(), c.schemas.Generation()}); c.plane == nil || now != c.builtFrom {
		objects := c.clusters.List()
		for _, f := range slices.Concat(c.policies, c.interpreters) {
			objects = append(objects, f.List()...)
		}
		offline, cancel := context.WithCancel(c.lifetime)
		cancel() // a review waits for no download: readMember makes those
		// A validator remembers every kind that it has met, so it goes with the schemas.
		own, release := scope.Target{Schemas: now.controlPlane.Schemas}, karmada.Release(c.release.Load())
		c.plane, _ = c.schemas.ControlPlane(offline, &validator.Validator{}, karmada.New(release, objects, nil), own, nil)
		c.plane.IsBeingApplied = true
		for _, f := range c.webhooks {
			c.plane.MapsResources = fleet.MapsResources(f.List())
		}
		c.builtFrom = now
	}
	return c.plane
}

func watchesOf[T any](informers ...*cluster.Informer[T]) (all []*cluster.Watch) {
	for _, f := range informers {
		all = append(all, f.Watch)
	}
	return all
}

// essentials are the informers without which nothing can be said.
func (c *controlPlaneCache) essentials() []*cluster.Watch {
	return append(watchesOf(c.policies...), c.clusters.Watch)
}

func (c *controlPlaneCache) fleetWatches() []*cluster.Watch {
	return slices.Concat(c.essentials(), watchesOf(c.bindings...), watchesOf(c.interpreters...), watchesOf(c.webhooks...))
}

// staleResources returns the resources that decide deliveries, and of which the cache may be out of date.
func (c *controlPlaneCache) staleResources() (resources []cluster.Resource) {
	for _, h := range append(c.essentials(), watchesOf(c.bindings...)...) {
		if h.Err() != nil {
			resources = append(resources, h.Resource)
		}
	}
	return resources
}

func (c *controlPlaneCache) measure() {
	for _, h := range append(c.fleetWatches(), c.templates.watches()...) {
		failing := 0.0
		if h.Err() != nil {
			failing = 1
		}
		c.metrics.failing.WithLabelValues(h.Resource.String()).Set(failing)
		c.metrics.cached.WithLabelValues(h.Resource.String()).Set(float64(h.Len()))
	}
	plane := c.current()
	own := plane.Where(func(member *karmada.Member) bool { return c.schemas.Of(member) != nil }).Len()
	for schemas, count := range map[string]int{
		"own": own, "catalog": max(c.clusters.Len()-own-plane.Unvalidated(), 0), "none": plane.Unvalidated(),
	} {
		c.metrics.members.WithLabelValues(schemas).Set(float64(count))
	}
}
