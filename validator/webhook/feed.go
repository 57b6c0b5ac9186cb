package webhook

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	// pageSize is small because a page is decoded whole, and the binding of a wide fleet is large.
	pageSize    = 100
	pageTimeout = 30 * time.Second
)

// A feed is an informer on one resource, which keeps only a T of each object.
type feed[T any] struct {
	informer cache.SharedIndexInformer
	*health
	stop context.CancelFunc
}

// health says whether a feed can be believed.
type health struct {
	resource cluster.Resource
	watching atomic.Bool
	// failure is the error of the last list or watch, if it had one.
	failure atomic.Pointer[error]
	synced  func() bool
	size    func() int
}

func (h *health) failed() error {
	if failure := h.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// full reports whether the feed has had every object, and has begun to hear of changes.
func (h *health) full() bool { return h.watching.Load() && h.synced() }

// settled reports whether there is no point in waiting for the feed.
func (h *health) settled() bool { return h.full() || h.failed() != nil }

// An entry is what an informer stores.
type entry[T any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value T
}

// DeepCopyObject shares the value, which nothing modifies.
func (e *entry[T]) DeepCopyObject() runtime.Object {
	same := *e
	return &same
}

// A plan says what a feed keeps.
type plan[T any] struct {
	keep func(object.Document) (T, error)
	// indexes give each value one key in each.
	indexes map[string]func(T) string
	// changed, if set, hears of each change after the first list. was is nil for a new object, and now for one that is gone.
	changed func(was, now *T)
}

func (p plan[T]) compact(obj *unstructured.Unstructured) (*entry[T], error) {
	value, err := p.keep(obj.Object)
	return &entry[T]{value: value, ObjectMeta: metav1.ObjectMeta{
		Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion(),
	}}, err
}

// list compacts page by page, where an informer would hold the whole collection at once.
func (p plan[T]) list(ctx context.Context, endpoint dynamic.ResourceInterface) (runtime.Object, error) {
	all := &internalversion.List{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		timed, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := endpoint.List(timed, options)
		if cancel(); err != nil {
			return nil, err
		}
		for i := range page.Items {
			kept, err := p.compact(&page.Items[i])
			if err != nil {
				return nil, err
			}
			all.Items = append(all.Items, kept)
		}
		if all.ResourceVersion, options.Continue = page.GetResourceVersion(), page.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
}

// listThenWatch keeps to one way of starting, on old servers and new, so that an error always means a failure.
type listThenWatch struct{ *cache.ListWatch }

// IsWatchListSemanticsUnSupported is how an informer asks.
func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// follow starts a feed, which runs until it or the mirror is stopped.
func follow[T any](m *mirror, resource cluster.Resource, p plan[T]) *feed[T] {
	ctx, stop := context.WithCancel(m.lifetime)
	f := &feed[T]{health: &health{resource: resource}, stop: stop}
	fail := func(err error) {
		if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) && f.failure.Swap(&err) == nil {
			m.log.Warn("cannot watch", "resource", resource.String(), "error", err)
		}
	}
	endpoint := m.client.Resource(resource.GroupVersionResource)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			all, err := p.list(ctx, endpoint)
			fail(err)
			return all, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := endpoint.Watch(ctx, options)
			if fail(err); err == nil {
				f.failure.Store(nil)
				f.watching.Store(true)
			}
			return events, err
		},
	}
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	for name, keyOf := range p.indexes {
		indexers[name] = func(stored any) ([]string, error) { return []string{keyOf(*valueOf[T](stored))}, nil }
	}
	f.informer = cache.NewSharedIndexInformer(listThenWatch{source}, &unstructured.Unstructured{}, 0, indexers)
	f.synced, f.size = f.informer.HasSynced, func() int { return len(f.informer.GetStore().List()) }
	// These fail only on an informer that has been started.
	_ = f.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_ = f.informer.SetTransform(func(obj any) (any, error) {
		if whole, isWhole := obj.(*unstructured.Unstructured); isWhole {
			return p.compact(whole)
		}
		return obj, nil
	})
	if p.changed != nil {
		_, _ = f.informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(now any, isInFirstList bool) {
				if !isInFirstList {
					p.changed(nil, valueOf[T](now))
				}
			},
			UpdateFunc: func(was, now any) { p.changed(valueOf[T](was), valueOf[T](now)) },
			DeleteFunc: func(was any) { p.changed(valueOf[T](was), nil) },
		})
	}
	go f.informer.RunWithContext(ctx)
	return f
}

func valueOf[T any](stored any) *T {
	if missed, wasMissed := stored.(cache.DeletedFinalStateUnknown); wasMissed {
		stored = missed.Obj
	}
	if kept, isEntry := stored.(*entry[T]); isEntry {
		return &kept.value
	}
	return nil
}

func valuesOf[T any](stored []any) []T {
	values := make([]T, len(stored))
	for i := range stored {
		values[i] = *valueOf[T](stored[i])
	}
	return values
}

func (f *feed[T]) all() []T { return valuesOf[T](f.informer.GetStore().List()) }

func (f *feed[T]) where(index, key string) []T {
	stored, _ := f.informer.GetIndexer().ByIndex(index, key) // it fails only for an index that is not there
	return valuesOf[T](stored)
}

func (f *feed[T]) named(namespace, name string) []T {
	if stored, exists, _ := f.informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String()); exists {
		return []T{*valueOf[T](stored)}
	}
	return nil
}
