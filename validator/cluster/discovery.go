package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/fleetvet/fleetvet/schemas"
)

// A Resource is a collection that a cluster can list, at the version that the cluster prefers for it.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	ShortNames []string
	Namespaced bool
	// Creatable tells what users write from views, such as metrics.
	Creatable bool
}

// String gives "deployments.apps".
func (r Resource) String() string { return r.GroupResource().String() }

func (r Resource) path(namespace string) string {
	path := "/apis/" + r.Group + "/" + r.Version
	if r.Group == "" {
		path = "/api/" + r.Version
	}
	if namespace != "" {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	return path + "/" + r.Resource
}

func (r Resource) isEvent() bool {
	return r.Resource == "events" && (r.Group == "" || r.Group == "events.k8s.io")
}

// isAlias reports whether Kubernetes serves the very same objects in another group.
func (r Resource) isAlias() bool { return r.Group == "extensions" || r.Group == "events.k8s.io" }

// A Connection is a cluster with what its discovery says.
type Connection struct {
	*Cluster
	// Snapshot and Schemas are what it serves.
	Snapshot *schemas.Snapshot
	Schemas  *schemas.Set
	// Resources are in the server's order of priority.
	Resources []Resource
	// versions holds Resources in each version that is served.
	versions map[schema.GroupVersionKind]Resource
	// unanswered holds the group versions whose resources are unknown, with the reason.
	unanswered map[schema.GroupVersion]error
}

// discover asks the cluster what it serves. A group that does not answer is no error here: Walk reports it.
func (c *Cluster) discover(ctx context.Context) (*Connection, error) {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.client)
	if err != nil {
		return nil, err
	}
	api := &Connection{Cluster: c, Snapshot: &schemas.Snapshot{}, versions: map[schema.GroupVersionKind]Resource{}}
	groups, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, client)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		api.unanswered = partial.Groups
	} else if err != nil {
		return nil, fmt.Errorf("discover its APIs: %w", withoutURL(err))
	}
	listable := map[string][]Resource{}
	for _, list := range lists {
		listable[list.GroupVersion] = api.addVersion(list)
	}
	seen := map[schema.GroupResource]bool{}
	for _, group := range groups {
		for _, version := range slices.Insert(group.Versions, 0, group.PreferredVersion) {
			for _, resource := range listable[version.GroupVersion] {
				if !seen[resource.GroupResource()] {
					seen[resource.GroupResource()] = true
					api.Resources = append(api.Resources, resource)
				}
			}
		}
	}
	return api, nil
}

func (a *Connection) addVersion(list *metav1.APIResourceList) (listable []Resource) {
	for _, found := range list.APIResources {
		if strings.Contains(found.Name, "/") {
			continue
		}
		api := schemas.API{
			APIVersion: list.GroupVersion, Kind: found.Kind, Resource: found.Name,
			Namespaced: found.Namespaced, Verbs: slices.Sorted(slices.Values(found.Verbs)),
		}
		resource := Resource{
			GroupVersionResource: api.GroupVersionKind().GroupVersion().WithResource(found.Name),
			Kind:                 found.Kind, ShortNames: found.ShortNames,
			Namespaced: found.Namespaced, Creatable: slices.Contains(found.Verbs, "create"),
		}
		a.Snapshot.APIs = append(a.Snapshot.APIs, api)
		if slices.Contains(found.Verbs, "list") {
			a.versions[api.GroupVersionKind()], listable = resource, append(listable, resource)
		}
	}
	return listable
}

// hasLost reports whether the cluster is now known to serve a kind in no version, as when its CRD is deleted.
func (c *Cluster) hasLost(ctx context.Context, resource Resource) bool {
	now, err := c.discover(ctx)
	if err != nil || now.groupError(resource.Group) != nil {
		return false
	}
	_, served := now.Resource(resource.Group, resource.Kind)
	return !served
}

// groupError says why the kinds of a group are not all known, if they are not.
func (a *Connection) groupError(group string) error {
	for version, cause := range a.unanswered {
		if version.Group == group {
			return fmt.Errorf("the cluster's %s API does not answer: %w", version, withoutURL(cause))
		}
	}
	return nil
}

// Resource returns the resource of a kind, and whether the cluster serves it.
func (a *Connection) Resource(group, kind string) (Resource, bool) {
	i := slices.IndexFunc(a.Resources, func(r Resource) bool { return r.Group == group && r.Kind == kind })
	if i < 0 {
		return Resource{}, false
	}
	return a.Resources[i], true
}
