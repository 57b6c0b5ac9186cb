// Package gitops follows the objects that tell a controller what to apply, from an input to each cluster.
// What such an object means is for a Controller to say.
package gitops

import (
	"bytes"
	"slices"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A Controller is Flux or Argo CD. An object that it follows is called an applier.
type Controller interface {
	// Follows reports whether an object applies others.
	Follows(object.Ref) bool
	// Apply gives the step the units that its applier stands for. It is called concurrently.
	Apply(*Step)
	// Paths returns the folders that an applier names in its repository, as they are written.
	Paths(*object.Object) []string
	// Review reports what is wrong among the appliers of one cluster, once all of them are known.
	Review(*Inventory, []*Step)
}

// Tools are what a walk works with.
type Tools struct {
	Controllers []Controller
	Files       tree.FS
	Fetcher     *fetch.Fetcher
	Kustomize   *kustomize.Renderer
	Charts      *helm.Charts
	// Ignores picks the paths that the user leaves out.
	Ignores func(path string) bool
	// Target is what a chart is rendered for when only the appliers among its objects are wanted.
	Target render.Target
	// Head is set for a base: it is what became of its input. Differs compares the two in what an output was made from.
	Head    Result
	Differs func(render.Output) bool

	chartTexts memo.Map[string, chartTexts]
	originals  memo.Map[string, *manifest.Original]
}

// An Item is a file or a unit of the input, as long as no controller is known to apply it.
type Item struct {
	// File is the real path of the file, or of the one that declares the unit.
	File string
	// Given is the user's path that it was found under.
	Given string
	// Homes are the clusters that it is in.
	Homes []*Cluster
	// Objects returns at least those that Mentions picks.
	Objects func() []*object.Object
}

// A Cluster is where objects go.
type Cluster struct {
	// Name may change in a walk, unless IsNamed is set.
	Name    string
	IsNamed bool
	// Loose returns those of its objects that no controller applies and IsInventoried picks. It is nil for a
	// cluster that only appliers name.
	Loose func() []*object.Object
	// IsSynced says that a controller keeps it in step with a repository.
	IsSynced bool
}

// A Unit is what one source of an applier comes to.
type Unit struct {
	Name    string
	Applier object.Ref
	Cluster *Cluster
	// Namespace is where it puts its objects, or empty if that may be anywhere.
	Namespace string
	// Root is the item that leads to it.
	Root   *Item
	Render RenderFunc
	// UsedAPIs are those that its charts are told of, besides the target's.
	UsedAPIs []string
	// Texts hold the words of its objects without a rendering: they are those objects, or templates and values.
	Texts [][]byte

	part *madePart
}

// IsSameAs reports whether a unit of a base is made from all the same as one of its input.
func (u Unit) IsSameAs(other Unit) bool {
	return u.part.madeWith == other.part.madeWith && u.part.equals(other.part.recipe) &&
		slices.Equal(u.UsedAPIs, other.UsedAPIs)
}

// A Result is what controllers make of an input.
type Result struct {
	Units []Unit
	// Takes reports whether a controller has a file or folder, by its real path, so that it is not to be checked alone.
	Takes func(realPath string) bool
	// Paths are those files and folders themselves.
	Paths []string
	// Patched holds the items, not applied in the input, that an applier outside it may patch.
	Patched map[*Item]bool
	// Missed reports whether an object is an applier that the walk has not met.
	Missed func(*object.Object) bool

	steps map[object.InputPosition][]*Step
}

var (
	apiGroups   = []string{"toolkit.fluxcd.io/", "extensions.fluxcd.io/", "fluxcd.controlplane.io/", "argoproj.io/"}
	kinds       = []string{"Kustomization", "HelmRelease", "Instance", "ResourceSet", "Application"}
	sourceKinds = []string{"Repository", "HelmChart", "Bucket", "Artifact", "secret-type"}
	dataKinds   = []string{"ConfigMap", "Secret"}
)

// hasAPIGroup looks first for a part that starts with a rare letter, which is many times faster.
func hasAPIGroup(text []byte) bool {
	return manifest.Mentions(text, "xcd.", "j.io/") && manifest.Mentions(text, apiGroups...)
}

// MayApply reports whether a text may hold an applier.
func MayApply(text []byte) bool {
	return hasAPIGroup(text) && manifest.Mentions(text, kinds...)
}

// Mentions reports whether a text may hold an applier, or a source or a cluster for one.
func Mentions(text []byte) bool {
	return hasAPIGroup(text) &&
		(manifest.Mentions(text, kinds...) || manifest.Mentions(text, sourceKinds...))
}

// IsInventoried reports whether a text may hold an object that an applier can ask for.
func IsInventoried(text []byte) bool { return manifest.Mentions(text, dataKinds...) || Mentions(text) }

// IsCRD reports whether a document is one. The CRDs of Flux and Argo CD have all the words of their objects.
func IsCRD(text []byte) bool {
	return manifest.Mentions(text, "\nkind: CustomResourceDefinition") ||
		bytes.HasPrefix(text, []byte(`{"apiVersion":"apiextensions.k8s.io/`))
}

// IsClusterSecret reports whether an object tells Argo CD of a cluster.
func IsClusterSecret(obj *object.Object) bool {
	return object.Field[string](obj.Content, "metadata", "labels", "argocd.argoproj.io/secret-type") == "cluster"
}

// IsApplier reports whether one of the controllers follows an object.
func (t *Tools) IsApplier(obj *object.Object) bool { return t.controllerOf(obj) != nil }

func (t *Tools) controllerOf(obj *object.Object) Controller {
	for _, controller := range t.Controllers {
		if controller.Follows(obj.Ref) {
			return controller
		}
	}
	return nil
}

// ObjectsOf decodes those of a unit's objects that a test of their text picks.
func ObjectsOf(unit string, output render.Output, picks func([]byte) bool) (objects []*object.Object) {
	for _, each := range output.Objects {
		if !IsCRD(each.JSON) && picks(each.JSON) {
			obj := each.Decode()
			obj.Unit, objects = unit, append(objects, obj)
		}
	}
	return objects
}
