package object

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// String gives "Deployment shop/web".
func (r Ref) String() string {
	if r.Namespace == "" {
		return strings.TrimSpace(r.Kind + " " + r.Name)
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Group returns the API group, which is empty for the core API.
func (r Ref) Group() string {
	if group, _, found := strings.Cut(r.APIVersion, "/"); found {
		return group
	}
	return ""
}

// Compare orders objects by namespace, kind, name and apiVersion.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Name, other.Name), cmp.Compare(r.APIVersion, other.APIVersion))
}

// GroupVersionKind returns the API that the object is written in.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// GroupKind is the same for every version of the object's kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group(), Kind: r.Kind} }

// A Key tells one object from all others in a cluster, whatever version it is written in.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// Key returns the key of the object.
func (r Ref) Key() Key { return Key{r.GroupKind(), r.Namespace, r.Name} }
