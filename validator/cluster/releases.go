package cluster

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// readHelm visits the objects of the deployed releases. It reads one release at a time, as each may be large.
func (w *walk) readHelm(ctx context.Context) {
	for _, kind := range []string{"Secret", "ConfigMap"} {
		storage, served := w.Resource("", kind)
		if !served {
			continue
		}
		if w.filter.IgnoreKinds.match(storage.names()...) {
			w.add(&w.gaps.Skipped, w.Name+": Helm releases in "+storage.String(),
				"--ignore-kinds leaves out the kind that holds them")
			continue
		}
		for _, namespace := range w.filter.scopes(storage) {
			w.readReleases(ctx, listing{resource: storage, namespace: namespace, selector: deployedReleases})
		}
	}
}

// readReleases reads only the newest revision of each release, since an interrupted upgrade can
// leave several marked as deployed. A list is in order of name, so they come one after another.
func (w *walk) readReleases(ctx context.Context, l listing) {
	var newest revision
	flush := func() {
		if newest.release == "" {
			return
		}
		if err := w.readRelease(newest); err != nil {
			w.incomplete("Helm release "+newest.String(), fmt.Sprintf("revision %d cannot be read: %v", newest.number, err))
		}
	}
	w.read(ctx, "Helm releases in "+l.String(), l, seenObjects{}, func(listed item) {
		switch found, isRevision := revisionOf(listed.content); {
		case !isRevision:
		case found.String() != newest.String():
			flush()
			newest = found
		case found.number > newest.number:
			newest = found
		}
	})
	flush()
}

func (w *walk) readRelease(release revision) error {
	objects, namespace, err := release.objects()
	for _, obj := range objects {
		resource := w.resourceOf(obj.Ref)
		if resource.Namespaced {
			obj.Ref.Namespace = cmp.Or(obj.Ref.Namespace, namespace)
		}
		if w.filter.wantsKind(resource) && w.filter.wantsLabels(obj.Content) {
			w.visit.Applied(obj, finding.Provenance{Type: finding.HelmRelease, Name: release.String(), Record: release.record})
		}
	}
	if err == nil {
		w.releases.Store(namespace+"/"+release.release, true)
	}
	return err
}

// resourceOf also answers for a kind that has since moved to another group, or is gone.
func (w *walk) resourceOf(obj object.Ref) Resource {
	if resource, served := w.Resource(obj.Group(), obj.Kind); served {
		return resource
	}
	for _, resource := range w.Resources {
		if resource.Kind == obj.Kind && obj.Group() == "extensions" {
			return resource
		}
	}
	guess, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(obj.APIVersion, obj.Kind))
	return Resource{GroupVersionResource: guess, Kind: obj.Kind}
}

func (f Filter) wantsLabels(content object.Document) bool {
	selector, err := labels.Parse(f.Selector)
	return err == nil && selector.Matches(labels.Set((&unstructured.Unstructured{Object: content}).GetLabels()))
}

// readReleaseOf reports whether the object belongs to a Helm release that this walk has read.
func (w *walk) readReleaseOf(stored *object.Object) bool {
	annotations := object.Field[object.Document](stored.Content, "metadata", "annotations")
	_, read := w.releases.Load(object.Field[string](annotations, "meta.helm.sh/release-namespace") + "/" +
		object.Field[string](annotations, "meta.helm.sh/release-name"))
	return read
}
