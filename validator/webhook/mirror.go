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

	"k8s.io/client-go/dynamic"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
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
	keeper  *validator.Keeper
	client  dynamic.Interface
	metrics *metrics
	log     *slog.Logger

	// The fields up to ready are set before it is, and never again.
	lifetime               context.Context
	clusters               *feed[*object.Object]
	policies, interpreters []*feed[*object.Object]
	bindings               []*feed[binding]
	// ready stays set: an outage would take every replica out at once, and the last known state serves better.
	ready atomic.Bool

	live        atomic.Pointer[validator.Live]
	kindsMoved  atomic.Bool
	membersRead atomic.Bool
	templates   templateFeeds
	// confirmed holds, by name, the time at which a member was last read to confirm a denial.
	confirmed sync.Map

	mu sync.Mutex
	// plane is nil when it has to be built anew.
	plane *validator.Plane
}

func newMirror(options Options, client dynamic.Interface, metrics *metrics) *mirror {
	return &mirror{keeper: validator.NewKeeper(options.Store, options.ControlPlane), client: client, metrics: metrics, log: options.Log}
}

// until polls a condition, and reports whether it came true before ctx ended.
func until(ctx context.Context, interval time.Duration, condition func() bool) bool {
	for !condition() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
	}
	return true
}

func (m *mirror) run(ctx context.Context) {
	m.lifetime = ctx
	if !until(ctx, 2*tick, func() bool { return m.readControlPlane(ctx) }) {
		return
	}
	read := time.Now()
	m.followFleet()
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(m.essentials(), func(h *health) bool { return !h.full() }) &&
			!slices.ContainsFunc(m.fleetFeeds(), func(h *health) bool { return !h.settled() })
	}) {
		return
	}
	var members sync.WaitGroup
	defer members.Wait()
	members.Go(func() { m.followMembers(ctx) })
	m.followTemplates()
	patience := time.Now().Add(memberPatience)
	if !until(ctx, quickTick, func() bool {
		return !slices.ContainsFunc(m.templates.health(), func(h *health) bool { return !h.settled() }) &&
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
	live, err := m.keeper.ReadControlPlane(ctx)
	if err == nil && m.live.Load() == nil {
		if served := live.FleetResources(); len(served.Clusters) == 0 || len(served.Policies) == 0 {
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
	served := m.live.Load().FleetResources()
	shaping := plan[*object.Object]{keep: essenceOf, changed: m.reshape}
	m.clusters = follow(m, served.Clusters[0], shaping)
	for _, resource := range served.Policies {
		m.policies = append(m.policies, follow(m, resource, shaping))
	}
	for _, resource := range served.Interpreters {
		m.interpreters = append(m.interpreters, follow(m, resource, shaping))
	}
	for _, resource := range served.Bindings {
		m.bindings = append(m.bindings, follow(m, resource, bindingPlan))
	}
	if crds, isServed := m.live.Load().Resource("apiextensions.k8s.io", "CustomResourceDefinition"); isServed {
		follow(m, crds, plan[struct{}]{
			keep:    func(object.Document) (struct{}, error) { return struct{}{}, nil },
			changed: func(_, _ *struct{}) { m.kindsMoved.Store(true) },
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
func (m *mirror) current() *validator.Plane {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.plane == nil || m.keeper.Outdates(m.plane) {
		objects := m.clusters.all()
		for _, f := range slices.Concat(m.policies, m.interpreters) {
			objects = append(objects, f.all()...)
		}
		m.plane = m.keeper.Plane(objects)
	}
	return m.plane
}

func healthOf[T any](feeds ...*feed[T]) (all []*health) {
	for _, f := range feeds {
		all = append(all, f.health)
	}
	return all
}

// essentials are the feeds without which nothing can be said.
func (m *mirror) essentials() []*health { return append(healthOf(m.policies...), m.clusters.health) }

func (m *mirror) fleetFeeds() []*health {
	return slices.Concat(m.essentials(), healthOf(m.bindings...), healthOf(m.interpreters...))
}

// blindSpots returns the resources that decide deliveries, and of which the mirror may be out of date.
func (m *mirror) blindSpots() (resources []cluster.Resource) {
	for _, h := range append(m.essentials(), healthOf(m.bindings...)...) {
		if h.failed() != nil {
			resources = append(resources, h.resource)
		}
	}
	return resources
}

func (m *mirror) measure() {
	for _, h := range append(m.fleetFeeds(), m.templates.health()...) {
		failing := 0.0
		if h.failed() != nil {
			failing = 1
		}
		m.metrics.failing.WithLabelValues(h.resource.String()).Set(failing)
		m.metrics.cached.WithLabelValues(h.resource.String()).Set(float64(h.size()))
	}
	plane := m.current()
	for schemas, count := range map[string]int{
		"own": max(m.clusters.size()-plane.FromCatalog-plane.Unjudged, 0), "catalog": plane.FromCatalog, "none": plane.Unjudged,
	} {
		m.metrics.members.WithLabelValues(schemas).Set(float64(count))
	}
}
