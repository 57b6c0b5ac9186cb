package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// ClustersAtOnce bounds memory, which holds the schemas of each cluster that is being read.
const ClustersAtOnce = 4

// Clusters stands for the list of members.
var Clusters = object.Ref{APIVersion: "cluster.karmada.io/v1alpha1", Kind: "Cluster"}

// Resources are the collections that describe a fleet. Without interpreters or bindings it is only less exact.
type Resources struct {
	// Clusters is empty while the API that lists the members does not answer.
	Clusters, Policies, Interpreters, Bindings []cluster.Resource
}

// ResourcesOf returns those that a cluster serves.
func ResourcesOf(plane *cluster.Connection) Resources {
	served := func(group string, kinds ...string) (found []cluster.Resource) {
		for _, kind := range kinds {
			if resource, isServed := plane.Resource(group+".karmada.io", kind); isServed {
				found = append(found, resource)
			}
		}
		return found
	}
	return Resources{
		served("cluster", "Cluster"),
		served("policy", "PropagationPolicy", "ClusterPropagationPolicy", "OverridePolicy", "ClusterOverridePolicy"),
		served("config", "ResourceInterpreterCustomization", "ResourceInterpreterWebhookConfiguration"),
		served("work", "ResourceBinding", "ClusterResourceBinding"),
	}
}

// IsControlPlane holds even while the aggregated API that lists the members is down.
func IsControlPlane(plane *cluster.Connection) bool {
	return len(ResourcesOf(plane).Clusters) > 0 || plane.Schemas.Unread[Clusters.APIVersion] != nil
}

// Live is what a running control plane stores. It is a TemplateLister.
type Live struct {
	*cluster.Connection
	// Objects are its Clusters, policies and interpreters.
	Objects []*object.Object
	// Members holds, by name, each member that has been asked for its schemas.
	Members map[string]*LiveMember

	// bindings is nil if they cannot be read.
	bindings  map[object.Key]object.Document
	bound     map[object.Ref]bool
	templates memo.Map[object.Key, []*PackedTemplate]
}

// A LiveMember is a member as the cluster proxy shows it.
type LiveMember struct {
	// Connection is nil if Err says why.
	*cluster.Connection
	Err error
	// isClosed says that the proxy is not meant to reach the member, rather than that it failed to.
	isClosed bool
	// forbidden names the kinds of its rules of admission that may not be read, and rulesErr says why none is known.
	forbidden []string
	rulesErr  error
}

// ReadLive reads the members, and the policies and bindings of the given namespaces or else of all.
// It returns nil if there are no members, or if the report says that it cannot tell what they get.
func ReadLive(ctx context.Context, plane *cluster.Connection, namespaces cluster.Patterns) (_ *Live, report Report) {
	l, served := &Live{Connection: plane, Members: map[string]*LiveMember{}}, ResourcesOf(plane)
	list := func(resources []cluster.Resource, each func(*object.Object)) (err error) {
		for i := 0; i < len(resources) && err == nil; i++ {
			err = plane.List(ctx, resources[i], namespaces, each)
		}
		return err
	}
	keep := func(obj *object.Object) { l.Objects = append(l.Objects, obj) }
	err := errors.New("the API that lists the members, " + Clusters.Group() + ", does not answer")
	if len(served.Clusters) > 0 {
		err = list(slices.Concat(served.Clusters, served.Policies), keep)
	}
	if err != nil {
		report.incomplete(plane.Name+": deliveries to members", err.Error())
	}
	if err != nil || len(l.Objects) == 0 || !karmada.IsCluster(l.Objects[0].Ref) {
		return nil, report
	}
	if err := list(served.Interpreters, keep); err != nil {
		report.skip(plane.Name+": resource interpreters", err.Error())
	}

	// A fleet has far fewer placements than templates.
	placements := map[string]object.Document{}
	l.bindings, l.bound = map[object.Key]object.Document{}, map[object.Ref]bool{}
	if err := list(served.Bindings, func(binding *object.Object) {
		template, placement := BindingOf(binding.Content)
		text := fmt.Sprint(placement)
		if placements[text] == nil {
			placements[text] = placement
		}
		l.bindings[template.Key()] = placements[text]
		l.bound[object.Ref{APIVersion: template.APIVersion, Kind: template.Kind}] = true
	}); err != nil {
		l.bindings = nil
		report.skip(plane.Name+": bindings", "placement is predicted from the policies, since "+err.Error())
	}
	return l, report
}

// ReadMembers has the cache read the schemas and rules of the one named member, or for "" of all.
func (l *Live) ReadMembers(ctx context.Context, cache *SchemaCache, only string) {
	var reads errgroup.Group
	reads.SetLimit(ClustersAtOnce)
	for _, obj := range l.Objects {
		if !karmada.IsCluster(obj.Ref) || only != "" && only != obj.Ref.Name {
			continue
		}
		m := &LiveMember{}
		l.Members[obj.Ref.Name] = m
		reads.Go(func() error {
			if m.Connection, m.Err = cache.Read(ctx, l.Cluster, obj); m.Err == nil {
				m.forbidden, m.rulesErr = cache.ReadRules(ctx, obj.Ref.Name, m.Connection)
			}
			// Pull mode exists for clusters that the control plane cannot reach.
			m.isClosed = errors.Is(m.Err, errNoProxy) || apierrors.IsForbidden(m.Err) || apierrors.IsUnauthorized(m.Err) ||
				object.Field[string](obj.Content, "spec", "syncMode") == "Pull"
			return nil
		})
	}
	_ = reads.Wait() // each member has its own error
}

// Unread names the members that are checked against the catalog.
// One that should have answered makes the run incomplete, if it matters to the run.
func (l *Live) Unread(matters func(member string) bool) (report Report) {
	const instead = ", so what it gets is checked against the catalog's schemas, not its own: "
	for name, member := range l.Members {
		switch source := l.Name + ": member " + name; {
		case member.rulesErr != nil && matters(name):
			report.incomplete(source, "what it holds and admits is not known: "+member.rulesErr.Error())
		case member.forbidden != nil && matters(name):
			report.skip(source,
				"what its admission makes of these, which may not be read: "+strings.Join(member.forbidden, ", "))
		case member.Err == nil:
		case member.isClosed:
			report.skip(source, "the cluster proxy is closed"+instead+member.Err.Error())
		case matters(name):
			report.incomplete(source, "it does not answer through the cluster proxy"+instead+member.Err.Error())
		default:
			report.skip(source, "it does not answer through the cluster proxy, and gets none of the objects checked")
		}
	}
	return report
}

// Template returns a stored object with the placement that its binding shows; with none, it is placed nowhere.
func (l *Live) Template(obj *object.Object) ResourceTemplate {
	t := StoredTemplate(obj)
	if t.Binding = l.Binding(obj.Ref); t.Binding == nil && l.bindings != nil {
		t.Binding = object.Document{}
	}
	return t
}

// Locate is for the [Holdings] of a scan. It goes by the bindings, and so needs no request.
func (l *Live) Locate(plane *ControlPlane) func(context.Context, object.Ref) (karmada.MemberSet, bool) {
	return func(_ context.Context, ref object.Ref) (karmada.MemberSet, bool) {
		if l.bindings == nil || ref.Kind == "Namespace" { // for lack of which a binding fails
			return plane.focus, false
		}
		return plane.Bound(l.Binding(ref)), false
	}
}

// Templates lists each kind in each namespace once.
func (l *Live) Templates(ctx context.Context, like object.Ref) ([]*PackedTemplate, error) {
	resource, isServed := l.Resource(like.Group(), like.Kind)
	if !isServed {
		return nil, nil
	}
	key := object.Key{GroupKind: like.GroupKind(), Namespace: like.Namespace}
	all, err := l.templates.Try(key, func() (all []*PackedTemplate, unpacked error) {
		err := l.List(ctx, resource, strings.Fields(like.Namespace), func(obj *object.Object) {
			template, err := Pack(obj.Content)
			all, unpacked = append(all, template), cmp.Or(unpacked, err)
		})
		return all, cmp.Or(err, unpacked)
	})
	return Named(all, like.Name), err
}

// Binding implements TemplateLister.
func (l *Live) Binding(template object.Ref) object.Document { return l.bindings[template.Key()] }

// Bound implements TemplateLister.
func (l *Live) Bound() []object.Ref { return slices.Collect(maps.Keys(l.bound)) }
