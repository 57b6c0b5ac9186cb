package manifest

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An overlay is a kustomization that is applied: one that the user has named, or that no other includes.
type overlay struct {
	name    string
	library *library
	// chain ends with the overlay's own kustomization.
	chain []*kustomization
	// build gives the objects that could be built, and why any others could not.
	build func() ([]builtObject, []error)
}

// A builtObject is kept as JSON, which takes far less room than Kustomize's nodes.
type builtObject struct {
	text []byte
	kind string
	// origin is the file that it came from, or the kustomization that generated it.
	origin string
	// kept is set by Input.Keep.
	kept *object.Object
}

func newOverlay(library *library, root *kustomization) *overlay {
	o := &overlay{name: filepath.Dir(root.name), library: library, chain: root.chain()}
	o.build = sync.OnceValues(o.kustomize)
	return o
}

func (o *overlay) root() *kustomization { return o.chain[len(o.chain)-1] }

// mostBuilds bounds memory on a machine with many cores: a build of large CRDs takes hundreds of MiB.
const mostBuilds = 4

// readOverlays builds the overlays side by side, and has the workers visit what comes out.
func (r *reader) readOverlays(ctx context.Context, overlays []*overlay, workers *pool) {
	workqueue.ParallelizeUntil(ctx, min(runtime.GOMAXPROCS(0), mostBuilds), len(overlays), func(i int) { r.readOverlay(overlays[i], workers) })
}

func (r *reader) readOverlay(o *overlay, workers *pool) {
	objects, faults := o.build()
	if !r.silent {
		r.reportFaults(o, faults)
	}
	for i := range objects {
		if built := &objects[i]; r.wants(built.text) {
			workers.run(func() { r.readBuilt(o, built) })
		}
	}
}

func (r *reader) readBuilt(o *overlay, built *builtObject) {
	if built.kept != nil {
		r.visit(built.kept)
		return
	}
	value, _, err := (&parsed{document: document{text: built.text, isJSON: true}}).decode()
	if err != nil {
		r.to.Incomplete(o.name, err.Error())
		return
	}
	obj := object.New(withoutSOPS(object.Field[object.Document](value)))
	obj.Unit, obj.Source = o.name, newOverlaySource(o, built, obj)
	if reason := whySkipped(obj, true); reason != "" {
		r.to.Skip(obj.Source.Start().File, reason)
	} else if r.isIdentified(obj, false) {
		r.visit(obj)
	}
}
