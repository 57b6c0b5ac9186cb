package webhook

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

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

// A mirror follows what a control plane stores and serves.
type mirror struct {
	controlPlane *cluster.Cluster
	schemas      *fleet.SchemaCache
	metrics      *metrics
	log          *slog.Logger

	// The fields up to ready are set before it is, and never again.
	lifetime               context.Context
	clusters               *cluster.Informer[*object.Object]
	policies, interpreters []*cluster.Informer[*object.Object]
	bindings               []*cluster.Informer[binding]
	// ready stays set: an outage would take every replica out at once, and the last known state serves better.
	ready atomic.Bool

	live        atomic.Pointer[cluster.Connection]
	kindsMoved  atomic.Bool
	membersRead atomic.Bool
	templates   templateInformers
	// confirmed holds, by name, the time at which a member was last read to confirm a denial.
	confirmed sync.Map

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

func newMirror(options Options, metrics *metrics) *mirror {
	cache := &fleet.SchemaCache{Releases: scope.Releases{Store: options.Store}}
	return &mirror{controlPlane: options.ControlPlane, schemas: cache, metrics: metrics, log: options.Log}
}

// until polls a condition, and reports whether it came true before ctx ended.
func until(ctx context.Context, interval time.Duration, condition func() bool) bool {
	isDone := func(context.Context) (bool, error) { return condition(), nil }
	return wait.PollUntilContextCancel(ctx, interval, true, isDone) == nil
}

func startInformer[T any](m *mirror, resource cluster.Resource, o cluster.InformerOptions[T]) *cluster.Informer[T] {
	o.OnError = func(err error) { m.log.Warn("cannot watch", "resource", resource.String(), "error", err) }
	return cluster.StartInformer(m.lifetime, m.live.Load().Cluster, resource, o)
}

func (m *mirror) run(ctx context.Context) {
	m.lifetime = ctx
	if !until(ctx, 2*tick, func() bool { return m.readControlPlane(ctx) }) {
		return
	}
	read := time.Now()
	m.followFleet()
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(m.essentials(), func(h *cluster.Watch) bool { return !h.HasSynced() }) &&
			!slices.ContainsFunc(m.fleetWatches(), func(h *cluster.Watch) bool { return !h.HasSettled() })
	}) {
		return
	}
	var members sync.WaitGroup
	defer members.Wait()
	members.Go(func() { m.followMembers(ctx) })
	m.followTemplates()
	patience := time.Now().Add(memberPatience)
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(m.templates.watches(), func(h *cluster.Watch) bool { return !h.HasSettled() }) &&
			(m.membersRead.Load() || time.Now().After(patience))
	}) {
		return
	}
	m.measure()
	m.ready.Store(true)
	m.log.Info("ready")
	until(ctx, tick, func() bool {
		// A group that did not answer may be back soon.
		if age := time.Since(read); m.kindsMoved.Swap(false) || age > schemaAge || age > retryAge && len(m.live.Load().Schemas.Unread) > 0 {
			if read = time.Now(); !m.readControlPlane(ctx) {
				read = read.Add(retryAge - schemaAge)
			}
		}
		m.followTemplates()
		m.measure()
		return false
	})
}

func (m *mirror) readControlPlane(ctx context.Context) (succeeded bool) {
	live, err := m.controlPlane.Connect(ctx, m.schemas.Releases.Store.Cache)
	if err == nil && m.live.Load() == nil {
		if served := fleet.ResourcesOf(live); len(served.Clusters) == 0 || len(served.Policies) == 0 {
			err = errors.New("it does not serve Karmada's Clusters and policies")
		}
	}
	if err == nil {
		m.live.Store(live)
	} else if ctx.Err() == nil {
		m.log.Warn("cannot read the control plane", "error", err)
	}
	return err == nil
}

func (m *mirror) resource(of object.Ref) (cluster.Resource, bool) {
	return m.live.Load().Resource(of.Group(), of.Kind)
}

func (m *mirror) followFleet() {
	served := fleet.ResourcesOf(m.live.Load())
	shaping := cluster.InformerOptions[*object.Object]{Transform: essenceOf, OnChange: m.reshape}
	m.clusters = startInformer(m, served.Clusters[0], shaping)
	for _, resource := range served.Policies {
		m.policies = append(m.policies, startInformer(m, resource, shaping))
	}
	for _, resource := range served.Interpreters {
		m.interpreters = append(m.interpreters, startInformer(m, resource, shaping))
	}
	for _, resource := range served.Bindings {
		m.bindings = append(m.bindings, startInformer(m, resource, bindingOptions))
	}
	if crds, isServed := m.live.Load().Resource("apiextensions.k8s.io", "CustomResourceDefinition"); isServed {
		startInformer(m, crds, cluster.InformerOptions[struct{}]{
			Transform: func(object.Document) (struct{}, error) { return struct{}{}, nil },
			OnChange:  func(_, _ *struct{}) { m.kindsMoved.Store(true) },
		})
	}
}

var essentialPaths = []object.Path{
	{{Key: "apiVersion"}}, {{Key: "kind"}}, {{Key: "spec"}}, {{Key: "webhooks"}},
	object.NewPath("metadata", "name"), object.NewPath("metadata", "namespace"),
	object.NewPath("metadata", "labels"), object.NewPath("metadata", "deletionTimestamp"),
	object.NewPath("status", "kubernetesVersion"), object.NewPath("status", "apiEnablements"),
}

// essenceOf leaves out what has no bearing on deliveries, such as the load that a member reports all the time.
func essenceOf(content object.Document) (*object.Object, error) {
	essence := object.Document{}
	for _, path := range essentialPaths {
		if value, isSet := path.Get(content); isSet {
			essence = path.Set(essence, value)
		}
	}
	return object.New(essence), nil
}

// reshape hears that a Cluster, policy or interpreter has changed.
func (m *mirror) reshape(was, now **object.Object) {
	if was != nil && now != nil && reflect.DeepEqual((*was).Content, (*now).Content) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.plane != nil && now != nil && karmada.IsPolicy((*now).Ref) {
		m.plane = m.plane.With(*now)
	} else {
		m.plane = nil
	}
}

// current returns the control plane as it is known now.
func (m *mirror) current() *fleet.ControlPlane {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := (schemaVersions{m.live.Load(), m.schemas.Generation()}); m.plane == nil || now != m.builtFrom {
		objects := m.clusters.List()
		for _, f := range slices.Concat(m.policies, m.interpreters) {
			objects = append(objects, f.List()...)
		}
		offline, cancel := context.WithCancel(m.lifetime)
		cancel() // a review waits for no download: readMember makes those
		// A validator remembers every kind that it has met, so it goes with the schemas.
		own := scope.Target{Schemas: now.controlPlane.Schemas}
		m.plane, _ = m.schemas.ControlPlane(offline, &validator.Validator{}, karmada.New(objects, nil), own, nil)
		m.builtFrom = now
	}
	return m.plane
}

func watchesOf[T any](informers ...*cluster.Informer[T]) (all []*cluster.Watch) {
	for _, f := range informers {
		all = append(all, f.Watch)
	}
	return all
}

// essentials are the informers without which nothing can be said.
func (m *mirror) essentials() []*cluster.Watch {
	return append(watchesOf(m.policies...), m.clusters.Watch)
}

func (m *mirror) fleetWatches() []*cluster.Watch {
	return slices.Concat(m.essentials(), watchesOf(m.bindings...), watchesOf(m.interpreters...))
}

// blindSpots returns the resources that decide deliveries, and of which the mirror may be out of date.
func (m *mirror) blindSpots() (resources []cluster.Resource) {
	for _, h := range append(m.essentials(), watchesOf(m.bindings...)...) {
		if h.Err() != nil {
			resources = append(resources, h.Resource)
		}
	}
	return resources
}

func (m *mirror) measure() {
	for _, h := range append(m.fleetWatches(), m.templates.watches()...) {
		failing := 0.0
		if h.Err() != nil {
			failing = 1
		}
		m.metrics.failing.WithLabelValues(h.Resource.String()).Set(failing)
		m.metrics.cached.WithLabelValues(h.Resource.String()).Set(float64(h.Len()))
	}
	plane := m.current()
	own := plane.Where(func(member *karmada.Member) bool { return m.schemas.Of(member) != nil }).Len()
	for schemas, count := range map[string]int{
		"own": own, "catalog": max(m.clusters.Len()-own-plane.Unvalidated(), 0), "none": plane.Unvalidated(),
	} {
		m.metrics.members.WithLabelValues(schemas).Set(float64(count))
	}
}
