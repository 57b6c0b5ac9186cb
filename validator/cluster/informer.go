package cluster

import (
	"cmp"
	"context"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An Informer caches one resource, and keeps only a T of each object. It is safe for concurrent use.
type Informer[T any] struct{ *Watch }

// A Watch is the part of an [Informer] that does not depend on what it keeps.
type Watch struct {
	Resource Resource
	Stop     context.CancelFunc

	informer cache.SharedIndexInformer
	watching atomic.Bool
	failure  atomic.Pointer[error]
}

// InformerOptions say what an informer keeps, and who hears of it.
type InformerOptions[T any] struct {
	// Transform gets each object without its managedFields.
	Transform func(object.Document) (T, error)
	// Indexers give each value one key in each index.
	Indexers map[string]func(T) string
	// OnChange, if set, hears of each change after the first list. was is nil for a new object, and now for one
	// that is gone.
	OnChange func(was, now *T)
	// OnError, if set, hears of the first of a run of failures.
	OnError func(error)
}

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

func (o InformerOptions[T]) entryOf(obj *unstructured.Unstructured) (*entry[T], error) {
	obj.SetManagedFields(nil)
	value, err := o.Transform(obj.Object)
	return &entry[T]{value: value, ObjectMeta: metav1.ObjectMeta{
		Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion(),
	}}, err
}

// list transforms each object as it arrives, where an informer would hold the whole collection at once.
func (o InformerOptions[T]) list(ctx context.Context, c *Cluster, resource Resource) (_ runtime.Object, err error) {
	var failed error
	all, l := &internalversion.List{}, listing{resource: resource, pageSize: smallPage, isAtomic: true}
	all.ResourceVersion, err = c.list(ctx, l, seenObjects{}, func(listed item) {
		kept, err := o.entryOf(&unstructured.Unstructured{Object: listed.content})
		all.Items, failed = append(all.Items, kept), cmp.Or(failed, err)
	})
	return all, cmp.Or(err, failed)
}

// listThenWatch keeps to one way of starting, on old servers and new, so that an error always means a failure.
type listThenWatch struct{ *cache.ListWatch }

// IsWatchListSemanticsUnSupported is how an informer asks.
func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// StartInformer returns an informer that runs until it is stopped, or ctx ends.
func StartInformer[T any](ctx context.Context, c *Cluster, resource Resource, o InformerOptions[T]) *Informer[T] {
	ctx, stop := context.WithCancel(ctx)
	w := &Watch{Resource: resource, Stop: stop}
	noted := func(err error) error {
		isFailure := err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err)
		if isFailure && w.failure.Swap(&err) == nil && o.OnError != nil {
			o.OnError(err)
		}
		return err
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			all, err := o.list(ctx, c, resource)
			return all, noted(err)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			client, err := dynamic.NewForConfig(c.Credentials())
			if err != nil {
				return nil, noted(err)
			}
			events, err := client.Resource(resource.GroupVersionResource).Watch(ctx, options)
			if err == nil {
				w.failure.Store(nil)
				w.watching.Store(true)
			}
			return events, noted(err)
		},
	}
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	for name, keyOf := range o.Indexers {
		indexers[name] = func(stored any) ([]string, error) { return []string{keyOf(*valueOf[T](stored))}, nil }
	}
	w.informer = cache.NewSharedIndexInformer(listThenWatch{source}, &unstructured.Unstructured{}, 0, indexers)
	// These fail only on an informer that has been started.
	_ = w.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_ = w.informer.SetTransform(func(obj any) (any, error) {
		if whole, isWhole := obj.(*unstructured.Unstructured); isWhole {
			return o.entryOf(whole)
		}
		return obj, nil
	})
	if o.OnChange != nil {
		_, _ = w.informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(now any, isInFirstList bool) {
				if !isInFirstList {
					o.OnChange(nil, valueOf[T](now))
				}
			},
			UpdateFunc: func(was, now any) { o.OnChange(valueOf[T](was), valueOf[T](now)) },
			DeleteFunc: func(was any) { o.OnChange(valueOf[T](was), nil) },
		})
	}
	go w.informer.RunWithContext(ctx)
	return &Informer[T]{w}
}

// Err returns the error of the last list or watch, if it had one.
func (w *Watch) Err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// HasSynced reports whether the informer has had every object, and has begun to hear of changes.
func (w *Watch) HasSynced() bool { return w.watching.Load() && w.informer.HasSynced() }

// HasSettled reports whether there is no point in waiting for the informer.
func (w *Watch) HasSettled() bool { return w.HasSynced() || w.Err() != nil }

// Indexer is the cache itself. Its items are only good for their names and resourceVersions.
func (w *Watch) Indexer() cache.Indexer { return w.informer.GetIndexer() }

// Len counts the objects.
func (w *Watch) Len() int { return len(w.Indexer().List()) }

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

// List returns all values, in no order.
func (i *Informer[T]) List() []T { return valuesOf[T](i.Indexer().List()) }

// ByIndex returns the values with a key in one of the options' indexes, or in [cache.NamespaceIndex].
func (i *Informer[T]) ByIndex(index, key string) []T {
	stored, _ := i.Indexer().ByIndex(index, key) // it fails only for an index that is not there
	return valuesOf[T](stored)
}

// ByName returns one value or none.
func (i *Informer[T]) ByName(namespace, name string) []T {
	if stored, exists, _ := i.Indexer().GetByKey(cache.NewObjectName(namespace, name).String()); exists {
		return []T{*valueOf[T](stored)}
	}
	return nil
}
