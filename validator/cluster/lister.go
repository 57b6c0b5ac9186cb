package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	jsoniter "github.com/json-iterator/go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// manyNamespaces is how many are listed one by one, before one list of a kind is asked to cover them all.
const manyNamespaces = 8

// Lister gives live objects with their managedFields. It fetches each list once, and keeps it as JSON.
// Get gives the version that is asked for if the cluster serves it, and takes no namespace for "default".
// The error for what the user may not read wraps [scope.ErrForbidden].
func (a *Connection) Lister() scope.Lister { return &lister{connection: a} }

// ListerOfAll is a Lister that starts to fetch some kinds from all namespaces, for a reader that is sure to ask for
// them. Asked for one by one, each would hold the reader up for a round trip.
func (a *Connection) ListerOfAll(ctx context.Context, kinds []schema.GroupKind, fetches *sync.WaitGroup) scope.Lister {
	l := &lister{connection: a}
	for _, kind := range kinds {
		if cache, _ := l.cacheOf(kind.WithVersion("")); cache != nil {
			cache.answers.Store(types.NamespacedName{}, &answer{})
			fetches.Go(func() { _, _ = cache.list(ctx, "") }) // the reader gets the error
		}
	}
	return l
}

// Getter is a Lister whose Get fetches just the object, for a reader that wants few.
func (a *Connection) Getter() scope.Lister { return &lister{connection: a, getsOneByOne: true} }

type lister struct {
	getsOneByOne bool
	connection   *Connection
	kinds        memo.Map[schema.GroupVersionResource, *kindCache]
}

// A kindCache holds the answers to the requests for one resource.
type kindCache struct {
	connection *Connection
	resource   Resource
	// answers is keyed by what was asked for: a list has no name, and one across namespaces no namespace.
	answers    sync.Map
	namespaces atomic.Int64
}

// rawObjects holds JSON by namespace, then by name.
type rawObjects map[string]map[string][]byte

type answer struct {
	mu      sync.Mutex
	objects rawObjects
	err     error
	isKnown bool
}

// cacheOf returns nil for a kind that is not served.
func (l *lister) cacheOf(kind schema.GroupVersionKind) (*kindCache, error) {
	resource, isServed := l.connection.versions[kind]
	if !isServed {
		resource, isServed = l.connection.Resource(kind.Group, kind.Kind)
	}
	if !isServed {
		return nil, l.connection.groupError(kind.Group)
	}
	return l.kinds.Get(resource.GroupVersionResource, func() *kindCache {
		return &kindCache{connection: l.connection, resource: resource}
	}), nil
}

func (l *lister) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	cache, err := l.cacheOf(ref.GroupVersionKind())
	if cache == nil {
		return nil, err
	}
	name := types.NamespacedName{Name: ref.Name}
	if cache.resource.Namespaced {
		name.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	}
	if name.Name == "" || content.IsPathSegmentName(name.Name) != nil {
		return nil, nil // no object can have such a name
	}
	var objects rawObjects
	byName := l.getsOneByOne && content.IsPathSegmentName(name.Namespace) == nil
	if !byName {
		objects, err = cache.list(ctx, name.Namespace)
	}
	if byName || errors.Is(err, scope.ErrForbidden) {
		objects, err = cache.fetch(ctx, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", ref, err)
	}
	return cache.decode(objects[name.Namespace][name.Name])
}

func (l *lister) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*object.Object, error) {
	cache, err := l.cacheOf(kind.WithVersion(""))
	if cache == nil {
		return nil, err
	}
	if !cache.resource.Namespaced {
		namespace = ""
	}
	objects, err := cache.list(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be listed: %w", listing{resource: cache.resource, namespace: namespace}, err)
	}
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = slices.Sorted(maps.Keys(objects))
	}
	var all []*object.Object
	for _, namespace := range namespaces {
		for _, name := range slices.Sorted(maps.Keys(objects[namespace])) {
			obj, err := cache.decode(objects[namespace][name])
			if err != nil {
				return nil, err
			}
			all = append(all, obj)
		}
	}
	return all, nil
}

// list returns the objects of a namespace, and perhaps those of others.
func (k *kindCache) list(ctx context.Context, namespace string) (rawObjects, error) {
	if content.IsPathSegmentName(namespace) != nil {
		return nil, nil
	}
	key := types.NamespacedName{Namespace: namespace}
	_, wasAsked := k.answers.Load(key)
	_, wereAllAsked := k.answers.Load(types.NamespacedName{})
	if !wasAsked && (wereAllAsked || k.namespaces.Load() >= manyNamespaces) {
		if all, err := k.fetch(ctx, types.NamespacedName{}); err == nil {
			return all, nil
		}
	}
	return k.fetch(ctx, key)
}

// fetch asks the server once, whatever it answers, unless the caller gives up.
func (k *kindCache) fetch(ctx context.Context, key types.NamespacedName) (rawObjects, error) {
	stored, wasAsked := k.answers.LoadOrStore(key, &answer{})
	if !wasAsked && key.Name == "" {
		k.namespaces.Add(1)
	}
	a := stored.(*answer)
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.isKnown {
		a.objects, a.err = k.request(ctx, key)
		a.isKnown = ctx.Err() == nil
	}
	return a.objects, a.err
}

func (k *kindCache) request(ctx context.Context, key types.NamespacedName) (objects rawObjects, err error) {
	objects = rawObjects{}
	if key.Name != "" {
		path := k.resource.path(key.Namespace) + "/" + url.PathEscape(key.Name)
		err = k.connection.getWhole(ctx, path, func(answer *http.Response) error {
			raw, err := io.ReadAll(answer.Body)
			objects[key.Namespace] = map[string][]byte{key.Name: raw}
			return err
		})
	} else {
		l := listing{resource: k.resource, namespace: key.Namespace, isRaw: true}
		_, err = k.connection.list(ctx, l, seenObjects{}, func(listed item) {
			ref := object.RefOf(listed.content)
			if objects[ref.Namespace] == nil {
				objects[ref.Namespace] = map[string][]byte{}
			}
			objects[ref.Namespace][ref.Name] = listed.raw
		})
	}
	if apierrors.IsNotFound(err) && (key.Name != "" || k.connection.hasLost(ctx, k.resource)) {
		return nil, nil
	}
	return objects, err
}

func (k *kindCache) decode(raw []byte) (*object.Object, error) {
	if raw == nil {
		return nil, nil
	}
	parser := jsoniter.ConfigDefault.BorrowIterator(raw)
	defer jsoniter.ConfigDefault.ReturnIterator(parser)
	doc, isMap := decodeValue(parser).(object.Document)
	if !isMap || parser.Error != nil {
		return nil, fmt.Errorf("one of its %s is not an object in JSON", k.resource)
	}
	doc["apiVersion"], doc["kind"] = k.resource.GroupVersion().String(), k.resource.Kind
	return object.New(doc), nil
}
