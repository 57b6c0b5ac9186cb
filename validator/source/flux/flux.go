// Package flux does what Flux's controllers do with a Kustomization, a HelmRelease or a FluxInstance.
package flux

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

const sourceGroup = "source.toolkit.fluxcd.io"

var (
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	releaseKind       = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	instanceKind      = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "FluxInstance"}
	resourceSetKind   = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
	generatorKind     = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

	specPath = object.NewPath("spec")
)

// A Controller serves one input. Its zero value is ready.
type Controller struct {
	ignoreFiles memo.Map[string, []ignoreFile]
	artifacts   memo.Map[string, *tree.Copied]
}

// Follows picks Flux's appliers.
func (*Controller) Follows(ref object.Ref) bool {
	return slices.Contains([]schema.GroupKind{kustomizationKind, releaseKind, instanceKind, resourceSetKind},
		ref.GroupKind())
}

// Paths returns the path of a Kustomization or of a FluxInstance.
func (*Controller) Paths(obj *object.Object) []string {
	return []string{cmp.Or(
		object.Field[string](obj.Content, "spec", "path"), object.Field[string](obj.Content, "spec", "sync", "path"))}
}

// Apply follows one applier.
func (c *Controller) Apply(s *gitops.Step) {
	switch s.Object.Ref.GroupKind() {
	case kustomizationKind:
		c.applyKustomization(s)
	case releaseKind:
		c.applyRelease(s)
	case instanceKind:
		c.applyInstance(s)
	default:
		s.Incomplete("fleetvet does not expand a ResourceSet: check the output of flux-operator build resourceset")
	}
}

// A reference names an object. Its namespace is that of the object that has it, unless it says.
type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (r reference) key(group string, from *object.Object) object.Key {
	return object.Key{
		GroupKind: schema.GroupKind{Group: group, Kind: r.Kind}, Namespace: cmp.Or(r.Namespace, from.Ref.Namespace),
		Name: r.Name,
	}
}

// common is what a Kustomization's spec and a HelmRelease's both have.
type common struct {
	TargetNamespace string `json:"targetNamespace"`
	KubeConfig      struct {
		SecretRef    reference `json:"secretRef"`
		ConfigMapRef reference `json:"configMapRef"`
	} `json:"kubeConfig"`
	CommonMetadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
}

// setDestination names a remote cluster by its kubeConfig, which Flux reads in the owner's namespace.
func (c common) setDestination(s *gitops.Step) {
	if name := cmp.Or(c.KubeConfig.SecretRef.Name, c.KubeConfig.ConfigMapRef.Name); name != "" {
		s.Destination, s.IsSpoke = cache.NewObjectName(s.Object.Ref.Namespace, name).String(), true
	}
}

// marked returns an object with the common metadata, and with the labels that name its owner.
func (c common) marked(obj render.Object, owner *object.Object) render.Object {
	prefix := owner.Ref.Group() + "/"
	added := map[string]map[string]string{"labels": {}, "annotations": c.CommonMetadata.Annotations}
	maps.Copy(added["labels"], c.CommonMetadata.Labels)
	if owner.Ref.GroupKind() != instanceKind {
		added["labels"][prefix+"name"], added["labels"][prefix+"namespace"] = owner.Ref.Name, owner.Ref.Namespace
	}
	obj = gitops.WithMetadata(obj, func(metadata object.Document) {
		for field, pairs := range added {
			if metadata[field] == nil && len(pairs) > 0 {
				metadata[field] = object.Document{}
			}
			if own, isMap := metadata[field].(object.Document); isMap {
				for key, value := range pairs {
					own[key] = value
				}
			}
		}
	})
	return gitops.Given(obj, func(path object.Path) (object.Source, object.Path) {
		if len(path) != 3 || path[0].Key != "metadata" {
			return nil, nil
		}
		if _, isAdded := added[path[1].Key][path[2].Key]; !isAdded {
			return nil, nil
		} else if path[2].Key == prefix+"name" {
			return render.Pinned(owner.Source, object.NewPath("metadata", "name")), nil
		}
		return owner.Source, specPath.Child("commonMetadata").Join(path[1:])
	})
}
