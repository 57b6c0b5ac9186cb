package admission

import (
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"

	"github.com/fleetvet/fleetvet/validator/apiserver"
)

// A matcher picks the requests that a policy, a binding or a webhook takes.
type matcher struct {
	resources           registration.MatchResources
	namespaces, objects labels.Selector
}

// newMatcher returns nil for nil, which takes all.
func newMatcher(resources *registration.MatchResources) *matcher {
	if resources == nil {
		return nil
	}
	return &matcher{*resources, selectorOf(resources.NamespaceSelector), selectorOf(resources.ObjectSelector)}
}

func selectorOf(written *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// GetParsedNamespaceSelector leaves namespaces to on, which knows of those that are not in view.
func (m *matcher) GetParsedNamespaceSelector() (labels.Selector, error) {
	return labels.Everything(), nil
}

func (m *matcher) GetParsedObjectSelector() (labels.Selector, error) { return m.objects, nil }

func (m *matcher) GetMatchResources() registration.MatchResources { return m.resources }

// A match says whether a subject is taken, and in which version.
type match struct {
	isMatch bool
	// isUnsure says that it hangs on the labels of a namespace that is not in view.
	isUnsure bool
	kind     schema.GroupVersionKind
	resource schema.GroupVersionResource
}

var requestMatcher = matching.NewMatcher(nil, nil)

func (m *matcher) on(s *subject, attributes admission.Attributes) (found match) {
	if m == nil {
		return match{isMatch: true}
	}
	switch {
	case m.namespaces.Empty():
	case s.groupKind() == namespaceKind:
		if metadata, err := meta.Accessor(attributes.GetObject()); err != nil ||
			!m.namespaces.Matches(labels.Set(metadata.GetLabels())) {
			return match{}
		}
	case s.namespace == nil:
	case s.namespace.typed != nil:
		if !m.namespaces.Matches(labels.Set(s.namespace.typed.Labels)) {
			return match{}
		}
	default:
		// Of any namespace, one label is known.
		requirements, isSelectable := m.namespaces.Requirements()
		if !isSelectable || slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
			isKnown := r.Key() == corev1.LabelMetadataName
			found.isUnsure = found.isUnsure || !isKnown
			return isKnown && !r.Matches(labels.Set{corev1.LabelMetadataName: s.namespace.name})
		}) {
			return match{}
		}
	}
	// Its only errors are for a selector that is not parsed yet.
	found.isMatch, found.resource, found.kind, _ = requestMatcher.Matches(attributes, objectInterfaces{s.view}, m)
	return found
}

// objectInterfaces gives the imported code the built-in types, and the versions that a target serves of each kind.
type objectInterfaces struct{ *view }

func (objectInterfaces) GetObjectCreater() runtime.ObjectCreater     { return apiserver.Scheme() }
func (objectInterfaces) GetObjectTyper() runtime.ObjectTyper         { return apiserver.Scheme() }
func (objectInterfaces) GetObjectDefaulter() runtime.ObjectDefaulter { return apiserver.Scheme() }
func (objectInterfaces) GetObjectConvertor() runtime.ObjectConvertor { return apiserver.Scheme() }

func (o objectInterfaces) GetEquivalentResourceMapper() runtime.EquivalentResourceMapper {
	return o.versions.Get(func() runtime.EquivalentResourceMapper {
		versions := runtime.NewEquivalentResourceRegistry()
		for kind := range o.set.Kinds() {
			if gvk := kind.GroupVersionKind(); kind.Served() && kind.Resource != "" {
				versions.RegisterKindFor(gvk.GroupVersion().WithResource(kind.Resource), "", gvk)
			}
		}
		return versions
	})
}
