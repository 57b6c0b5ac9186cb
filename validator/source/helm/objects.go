package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	k8sjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A renderedObject is the Source of an object of a release.
type renderedObject struct {
	*parsedObject
	*rendering
	manifest worker.Manifest
	// ordinal counts the objects of its kind before it in the manifest.
	ordinal int
}

func (r *rendering) objectsOf(result *worker.Result) (objects []*renderedObject) {
	// A chart with large CRDs is often the last to be ready, while the other cores are idle.
	parsed := make([]*parsedManifest, len(result.Manifests))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(parsed), func(i int) {
		parsed[i] = r.parse(result.Manifests[i])
	})
	for i, m := range result.Manifests {
		counts := map[string]int{}
		for _, obj := range parsed[i].objects {
			objects = append(objects, &renderedObject{obj, r, m, counts[obj.ref.Kind]})
			counts[obj.ref.Kind]++
		}
	}
	slices.SortStableFunc(objects, func(a, b *renderedObject) int { return cmp.Compare(a.order(), b.order()) })
	return objects
}

// order puts objects as Helm installs them, with the hooks last.
func (o *renderedObject) order() int {
	kinds := len(releaseutil.InstallOrder)
	i := slices.Index(releaseutil.InstallOrder, o.ref.Kind)
	if i < 0 {
		i = kinds
	}
	switch {
	case o.manifest.IsCRD:
		return -1
	case o.isHook:
		return kinds + 1 + i
	}
	return i
}

func (r *rendering) makeObjects() (objects []render.Object) {
	var others []*renderedObject
	if r.needsSecondDraw() {
		job := r.job
		job.Draw = 1
		others = r.objectsOf(r.run(job))
	}
	r.hidden = r.followSecretLayers()
	for i, obj := range r.objects {
		made := render.Object{
			JSON: obj.applied(), Source: func(*object.Object) object.Source { return obj }, Way: r.Way,
			IsNeverDeleted: obj.manifest.IsCRD && r.IsStored, Secrets: r.hidden,
		}
		made.IsNeverUpdated = made.IsNeverDeleted
		if len(others) == len(r.objects) && others[i].parsedObject != obj.parsedObject {
			made.Redrawn = others[i].applied()
		}
		objects = append(objects, made)
	}
	return objects
}

// needsSecondDraw reports whether it matters which values are random.
func (r *rendering) needsSecondDraw() bool {
	if r.result.Failures != nil || !r.result.IsRandom {
		return false
	}
	seen := map[object.Key]bool{}
	for _, obj := range r.objects {
		seen[obj.ref.Key()] = true
	}
	return r.target.IsUpgrade || r.target.Live != nil || len(seen) < len(r.objects)
}

// applied returns the object with what a scope cannot add by itself: the release's namespace, and on a live
// cluster the marks of Helm's that the old object has too.
func (o *renderedObject) applied() []byte {
	isOwned := o.isOwned()
	needsNamespace := o.needsNamespace(o.ref, o.target.Schemas)
	if !isOwned && !needsNamespace {
		return o.json
	}
	var doc object.Document
	_ = k8sjson.Unmarshal(o.json, &doc) // it was encoded here
	isMap := func(keys ...string) bool {
		return object.Field[any](doc, keys...) == nil || object.Field[object.Document](doc, keys...) != nil
	}
	if needsNamespace && isMap("metadata") {
		doc = object.NewPath("metadata", "namespace").Set(doc, o.Namespace)
	}
	if isOwned && isMap("metadata") && isMap("metadata", "labels") && isMap("metadata", "annotations") {
		doc = o.withOwner(doc)
	}
	text, _ := json.Marshal(doc) // a document holds only what JSON can
	return text
}

func (r *rendering) needsNamespace(ref object.Ref, set *schemas.Set) bool {
	if ref.Namespace != "" || r.Namespace == cmp.Or(r.target.Namespace, "default") {
		return false
	}
	kind, _ := set.Lookup(ref.APIVersion, ref.Kind)
	return kind == nil || kind.Namespaced
}
