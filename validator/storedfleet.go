package validator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	clusterGroup = "cluster.karmada.io"
	policyGroup  = "policy.karmada.io"
)

// The kinds that a fleet is built from. Without interpreters or bindings it is only less exact.
var (
	policyKinds = []groupKind{
		{policyGroup, "PropagationPolicy"}, {policyGroup, "ClusterPropagationPolicy"},
		{policyGroup, "OverridePolicy"}, {policyGroup, "ClusterOverridePolicy"},
	}
	interpreterKinds = []groupKind{
		{"config.karmada.io", "ResourceInterpreterCustomization"}, {"config.karmada.io", "ResourceInterpreterWebhookConfiguration"},
	}
	bindingKinds = []groupKind{{"work.karmada.io", "ResourceBinding"}, {"work.karmada.io", "ClusterResourceBinding"}}
)

// A storedFleet is what a live Karmada control plane says of its fleet.
type storedFleet struct {
	*Live
	// clusters are the members, and policies include the interpreters.
	clusters, policies []*object.Object
	// bindings holds what each template's binding says of placement. It is nil if they cannot be read.
	bindings map[templateKey]object.Document
	members  map[string]*liveMember
}

// A templateKey is the same for every version of a template.
type templateKey struct {
	groupKind
	namespace, name string
}

func keyOf(template object.Ref) templateKey {
	return templateKey{groupKind{template.Group(), template.Kind}, template.Namespace, template.Name}
}

// isControlPlane holds even while the aggregated API that lists the members is down.
func (l *Live) isControlPlane() bool {
	_, hasMembers := l.Resource(clusterGroup, "Cluster")
	return hasMembers || l.Schemas.Unread[clusterGroup+"/v1alpha1"] != nil
}

// readFleet reads the members, and the policies and bindings of the given namespaces or else of all.
// It returns nil, and says why, if it cannot read all that decides what members get.
func (v *Validator) readFleet(ctx context.Context, live *Live, namespaces cluster.Patterns) *storedFleet {
	s := &storedFleet{Live: live, members: map[string]*liveMember{}}
	keep := func(obj *object.Object) { s.policies = append(s.policies, obj) }
	err := errors.New("the API that lists the members, " + clusterGroup + ", does not answer")
	if members, served := live.Resource(clusterGroup, "Cluster"); served {
		err = live.List(ctx, members, nil, func(member *object.Object) { s.clusters = append(s.clusters, member) })
	}
	if err == nil {
		err = live.listKinds(ctx, policyKinds, namespaces, keep)
	}
	if err != nil {
		v.to.Incomplete(live.Name+": deliveries to members", err.Error())
		return nil
	}
	if err := live.listKinds(ctx, interpreterKinds, nil, keep); err != nil {
		v.to.Skip(live.Name+": resource interpreters", err.Error())
	}
	if err := s.readBindings(ctx, namespaces); err != nil {
		v.to.Skip(live.Name+": bindings", "placement is predicted from the policies, since "+err.Error())
	}
	return s
}

func (l *Live) listKinds(ctx context.Context, kinds []groupKind, namespaces cluster.Patterns, each func(*object.Object)) error {
	for _, kind := range kinds {
		if resource, served := l.Resource(kind.group, kind.kind); served {
			if err := l.List(ctx, resource, namespaces, each); err != nil {
				return err
			}
		}
	}
	return nil
}

// readBindings keeps one copy of each placement, of which a fleet has far fewer than it has templates.
func (s *storedFleet) readBindings(ctx context.Context, namespaces cluster.Patterns) error {
	bindings, placements := map[templateKey]object.Document{}, map[string]object.Document{}
	err := s.listKinds(ctx, bindingKinds, namespaces, func(binding *object.Object) {
		template, placement := BindingOf(binding.Content)
		text := fmt.Sprint(placement)
		if placements[text] == nil {
			placements[text] = placement
		}
		bindings[keyOf(template)] = placements[text]
	})
	if err == nil {
		s.bindings = bindings
	}
	return err
}

var (
	scheduledPath   = object.NewPath("spec", "clusters")
	requiredByPath  = object.NewPath("spec", "requiredBy")
	divisionPath    = object.NewPath("spec", "placement", "replicaScheduling", "replicaSchedulingType")
	unscheduledPath = object.NewPath("status", "unscheduled")
)

// BindingOf returns the template of a ResourceBinding or ClusterResourceBinding, and as much of the binding as places it.
func BindingOf(binding object.Document) (template object.Ref, placement object.Document) {
	field := func(key string) string { return object.Field[string](binding, "spec", "resource", key) }
	return object.Ref{APIVersion: field("apiVersion"), Kind: field("kind"), Namespace: field("namespace"), Name: field("name")}, placementOf(binding)
}

// placementOf returns the parts of a binding that say where its template goes, or why it goes nowhere.
func placementOf(binding object.Document) object.Document {
	placement := object.Document{}
	for _, path := range []object.Path{scheduledPath, requiredByPath, divisionPath} {
		if value, isSet := path.Get(binding); isSet {
			placement = path.Set(placement, value)
		}
	}
	conditions := object.Field[[]any](binding, "status", "conditions")
	if i := slices.IndexFunc(conditions, func(condition any) bool {
		return object.Field[string](condition, "type") == "Scheduled" && object.Field[string](condition, "status") == "False"
	}); i >= 0 {
		placement = unscheduledPath.Set(placement, object.Field[string](conditions[i], "message"))
	}
	return placement
}

// fleet needs the members to have been reached.
func (s *storedFleet) fleet(plane Target) *Fleet {
	return NewFleet(karmada.New(slices.Concat(s.clusters, s.policies), nil), plane,
		func(member *karmada.Member) []Target { return s.members[member.Name].targets })
}

// template returns a stored object with the placement that its binding shows; with none, it is placed nowhere.
func (s *storedFleet) template(obj *object.Object) Template {
	t := storedTemplate(obj)
	if t.Binding = s.bindings[keyOf(obj.Ref)]; t.Binding == nil && s.bindings != nil {
		t.Binding = object.Document{}
	}
	return t
}
