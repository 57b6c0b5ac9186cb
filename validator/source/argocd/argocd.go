// Package argocd does what Argo CD does with an Application or an ApplicationSet, as its source has it.
package argocd

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
)

var (
	applicationKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	setKind         = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}

	specPath = object.NewPath("spec")
)

// A Controller holds nothing.
type Controller struct{}

// Follows picks Applications and ApplicationSets.
func (Controller) Follows(ref object.Ref) bool {
	return ref.GroupKind() == applicationKind || ref.GroupKind() == setKind
}

// Paths returns those of an Application's sources.
func (Controller) Paths(obj *object.Object) (paths []string) {
	for _, at := range sourcesOf(obj) {
		source, _ := at.Get(obj.Content)
		paths = append(paths, object.Field[string](source, "path"))
	}
	return paths
}

// Apply follows one applier.
func (Controller) Apply(s *gitops.Step) {
	if s.Object.Ref.GroupKind() == setKind {
		applySet(s)
	} else {
		applyApplication(s)
	}
}

// Review has nothing to say: Applications do not name each other.
func (Controller) Review(*gitops.Inventory, []*gitops.Step) {}

// The cluster that Argo CD runs in.
const (
	ownName   = "in-cluster"
	ownServer = "https://kubernetes.default.svc"
)

// A cluster is a Secret that registers one with Argo CD.
type cluster struct {
	secret                *object.Object
	name, server, project string
	isEncrypted           bool
}

func clustersOf(s *gitops.Step) (clusters []cluster) {
	seen := map[string]bool{}
	for _, secret := range s.List(schema.GroupKind{Kind: "Secret"}, gitops.IsClusterSecret) {
		if seen[secret.Ref.Name] { // overlays put one Secret in several namespaces, and Argo CD reads only its own
			continue
		}
		seen[secret.Ref.Name] = true
		data := gitops.DataOf(secret)
		clusters = append(clusters, cluster{
			secret, data["name"].Text, fetch.Shown(data["server"].Text), data["project"].Text,
			data["name"].IsEncrypted || data["server"].IsEncrypted,
		})
	}
	return clusters
}

type destination struct {
	Name      string `json:"name"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
}

// cluster returns the same name however the destination is written, and "" for Argo CD's own cluster.
func (d destination) cluster(s *gitops.Step) string {
	name, server := d.Name, strings.TrimSuffix(fetch.Shown(d.Server), "/")
	if name == ownName || server == ownServer {
		return ""
	}
	clusters := clustersOf(s)
	if i := slices.IndexFunc(clusters, func(c cluster) bool {
		return !c.isEncrypted && (name != "" && c.name == name || server != "" && c.server == server)
	}); i >= 0 {
		name, server = clusters[i].name, clusters[i].server
	}
	if server == ownServer {
		return ""
	}
	return cmp.Or(name, server)
}
