// Package scope describes one cluster: what it serves, what it is to hold, and what it holds now.
package scope

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Scope is one cluster. It is not modified once it is in use.
type Scope struct {
	// Name is that of a context, an entry of the settings file, a unit or a folder.
	Name    string
	Targets []Target
	// DefaultNamespace is where objects that name none go. Empty stands for "default".
	DefaultNamespace string
	// Way is how objects whose source does not say are applied. Empty stands for any.
	Way Way
	// HasNoPlaceholders says that no tool fills in anything more. IsUnvalidated says that the way lets the server
	// drop the fields that it does not know.
	HasNoPlaceholders, IsUnvalidated bool
	// Desired is the input, Base the revision that it replaces, and Current a live cluster. Each is nil if not known.
	// With neither of Desired and Current, nor a target's Rules, the scope is a bare server: it has no admission,
	// and no controller makes pods there.
	Desired, Base, Current Lister
	// Nearby, if set, has the Namespaces and LimitRanges of other scopes that may be the same cluster.
	Nearby Lister
	// Enabling, if set, returns a file that turns an API version on for some cluster, or "".
	Enabling func(apiVersion string) string
	// Rollout may be nil.
	Rollout Rollout
	// IsControlPlane says that it only holds objects for other clusters: it makes no pods, and keeps no quota.
	IsControlPlane bool
	// HasPlainAccounts promises that no ServiceAccount in Desired limits its pods' Secrets, which spares reading them.
	HasPlainAccounts bool
	// Cache, if set, keeps what is read from the Listers between requests. Copies of the scope share it.
	Cache *Cache
}

// A Cache holds what checks have worked out of a scope. Its zero value is ready.
type Cache struct{ values sync.Map }

// Derived returns the value of key in a cache, which may be nil. Two callers may both compute it, but get the same.
func Derived[K comparable, V any](cache *Cache, key K, compute func() V) V {
	if cache == nil {
		return compute()
	}
	value, isKnown := cache.values.Load(key)
	if !isKnown {
		value, _ = cache.values.LoadOrStore(key, compute())
	}
	return value.(V)
}

// ErrForbidden is wrapped by a Lister's error for something that the user may not read.
var ErrForbidden = errors.New("forbidden")

// A Lister gives the objects of a cluster. An object that is not there is nil, or missing from the list;
// an error says that it is not known whether it is. It is safe for concurrent use.
type Lister interface {
	// Get finds the object in any version of its kind.
	Get(context.Context, object.Ref) (*object.Object, error)
	// List takes an empty namespace for all.
	List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*object.Object, error)
}

// A Way is how a client applies an object.
type Way string

// The ways, as --apply spells them.
const (
	Create     Way = "create"
	ClientSide Way = "client-side"
	ServerSide Way = "server-side"
	Helm3      Way = "helm3"
	Helm4      Way = "helm4"
	// Helm is either of the two. Only a renderer says so.
	Helm Way = "helm"
	// Replace is kubectl's replace or else create, which Karmada does and Argo CD can be asked for.
	Replace Way = "replace"
)

// Ways lists those that a user can name.
var Ways = []Way{Create, ClientSide, ServerSide, Helm3, Helm4}

// Namespaced returns the object in the namespace that the scope puts it in, if that is not the one called default.
func (s *Scope) Namespaced(obj *object.Object) *object.Object {
	if s.DefaultNamespace == "" || s.DefaultNamespace == "default" || obj.Ref.Namespace != "" {
		return obj
	}
	kind, _ := s.Targets[0].Schemas.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
	if kind == nil || !kind.Namespaced || object.Field[object.Document](obj.Content, "metadata") == nil {
		return obj
	}
	placed := *obj
	placed.Ref.Namespace = s.DefaultNamespace
	placed.Content = object.NewPath("metadata", "namespace").Set(obj.Content, s.DefaultNamespace)
	return &placed
}
