package scan

import (
	"context"
	"runtime"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/object"
)

// workloads wait for the end of a walk. Judging their next pod takes further requests,
// for which there is no room while the walk's own are open. Its zero value is ready.
type workloads struct {
	mu sync.Mutex
	// encoded takes far less room than decoded values do.
	encoded [][]byte
}

// keep reports false for an object of which no pod is to come.
func (w *workloads) keep(obj *object.Object) bool {
	if !controller.Makes(obj.Ref.GroupKind()) || controller.IsRetired(obj.Content) {
		return false
	}
	text, _ := json.Marshal(obj.Content) // it came as JSON
	w.mu.Lock()
	defer w.mu.Unlock()
	w.encoded = append(w.encoded, text)
	return true
}

func (w *workloads) each(ctx context.Context, visit func(*object.Object)) {
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(w.encoded), func(i int) {
		var doc object.Document
		_ = json.Unmarshal(w.encoded[i], &doc)
		visit(object.New(doc))
	})
}
