// Package upgrade knows when an API was deprecated and removed, and what takes its place.
package upgrade

import (
	"cmp"
	"sync"

	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1beta1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1beta1"

	"github.com/fleetvet/fleetvet/schemas"
)

// A Lifecycle is the end of one version of a built-in kind. A zero release means that none is set.
type Lifecycle struct {
	Deprecated, Removed schemas.Release
	// movedTo is the group of the successor, where that is another.
	movedTo string
}

// forgotten holds what Kubernetes' types no longer say, since the types are gone.
var forgotten = map[schema.GroupVersionKind]Lifecycle{
	{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: {Deprecated: 22},
	{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: {Deprecated: 23},
	{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            {Deprecated: 21},

	{Group: "extensions", Version: "v1beta1", Kind: "PodSecurityPolicy"}: {Deprecated: 11, Removed: 16, movedTo: "policy"},
}

// extensionTypes are the built-in types with a lifecycle that client-go does not register.
var extensionTypes = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(apiextensionsv1beta1.AddToScheme(scheme))
	utilruntime.Must(apiregistrationv1beta1.AddToScheme(scheme))
	return scheme
})

// LifecycleOf joins what Kubernetes' types declare with what the catalog's servers did, which wins.
func LifecycleOf(apiVersion, kind string) Lifecycle {
	versioned := schema.FromAPIVersionAndKind(apiVersion, kind)
	lifecycle := forgotten[versioned]
	obj, err := clientscheme.Scheme.New(versioned)
	if err != nil {
		obj, _ = extensionTypes().New(versioned)
	}
	if declared, ok := obj.(interface{ APILifecycleDeprecated() (major, minor int) }); ok {
		lifecycle.Deprecated = release(declared.APILifecycleDeprecated())
	}
	if declared, ok := obj.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		lifecycle.Removed = release(declared.APILifecycleRemoved())
	}
	if declared, ok := obj.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		lifecycle.movedTo = declared.APILifecycleReplacement().Group
	}
	if served := schemas.CatalogReleases(apiVersion, kind); len(served) > 0 {
		if last := served[len(served)-1]; last < schemas.Newest || lifecycle.Removed != 0 && lifecycle.Removed <= last {
			lifecycle.Removed = last + 1
		}
	}
	return lifecycle
}

func release(_, minor int) schemas.Release { return schemas.Release(minor) }

// Successor returns the version that set serves in place of the given one, or nil if there is none.
func Successor(set *schemas.Set, apiVersion, kind string) *schemas.Kind {
	group := cmp.Or(LifecycleOf(apiVersion, kind).movedTo, schemas.API{APIVersion: apiVersion}.Group())
	if successor := set.Preferred(group, kind); successor != nil && successor.APIVersion != apiVersion {
		return successor
	}
	return nil
}
