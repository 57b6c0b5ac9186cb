package apiserver

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensionsconfigurations "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/applyconfigurations"
	aggregatorconfigurations "k8s.io/kube-aggregator/pkg/client/applyconfiguration"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A FieldManager is the server's half of server-side apply, for one version of one kind.
type FieldManager struct {
	strategy *Strategy
	types    managedfields.TypeConverter
	manager  *managedfields.FieldManager
}

// FieldManager returns the kind's. The first takes some time to make.
func (s *Strategy) FieldManager() (*FieldManager, error) { return s.fieldManager() }

// GoType returns an empty object whose tags say how a strategic merge patch applies, or nil for a custom kind.
func (s *Strategy) GoType() runtime.Object {
	if s.isCustom() {
		return nil
	}
	obj, _ := Scheme().New(s.kind)
	return obj
}

func (s *Strategy) resetFields() map[fieldpath.APIVersion]fieldpath.Filter {
	if resets, ok := s.rest.(rest.ResetFieldsStrategy); ok {
		return fieldpath.NewExcludeFilterSetMap(resets.GetResetFields())
	}
	return nil
}

func (s *Strategy) builtInFieldManager() (_ *FieldManager, err error) {
	m := &FieldManager{strategy: s}
	switch s.kind.Group {
	case apiextensionsv1.GroupName:
		m.types = extensionsconfigurations.NewTypeConverter(Scheme())
	case "apiregistration.k8s.io":
		m.types = aggregatorconfigurations.NewTypeConverter(Scheme())
	default:
		m.types = applyconfigurations.NewTypeConverter(Scheme())
	}
	hub := schema.GroupVersion{Group: s.kind.Group, Version: runtime.APIVersionInternal}
	m.manager, err = managedfields.NewDefaultFieldManager(m.types, Scheme(), Scheme(), Scheme(), s.kind, hub, "",
		s.resetFields())
	return m, err
}

// customFieldManager returns a function that makes the field manager of a CRD's kind once.
func (s *Strategy) customFieldManager(definition runtime.Object) func() (*FieldManager, error) {
	return sync.OnceValues(func() (_ *FieldManager, err error) {
		defer Survive(&err)
		var crd apiextensionsv1.CustomResourceDefinition
		if err := Scheme().Convert(definition, &crd, nil); err != nil {
			return nil, err
		}
		openAPI, err := builder.BuildOpenAPIV3(&crd, s.kind.Version, builder.Options{})
		if err != nil {
			return nil, err
		}
		m := &FieldManager{strategy: s}
		m.types, err = managedfields.NewTypeConverter(openAPI.Components.Schemas, crd.Spec.PreserveUnknownFields)
		if err != nil {
			return nil, err
		}
		m.manager, err = managedfields.NewDefaultCRDFieldManager(m.types, oneVersion{}, oneVersion{}, oneVersion{}, s.kind,
			s.kind.GroupVersion(), "", s.resetFields())
		return m, err
	})
}

// oneVersion is the scheme of a custom kind in a single version. Its defaults are set later, as it is decoded.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}

// patch wraps a copy of a document, under the apiVersion that the imported code knows.
func (m *FieldManager) patch(doc object.Document) *unstructured.Unstructured {
	patch := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(doc)}
	patch.SetGroupVersionKind(m.strategy.kind)
	return patch
}

// APIVersion returns the name under which the imported code knows the manager's version.
func (m *FieldManager) APIVersion() string { return m.strategy.kind.GroupVersion().String() }

// Typed reads a document by the kind's merge schema. Its faults are a typed.ValidationErrors.
func (m *FieldManager) Typed(doc object.Document, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return m.types.ObjectToTyped(m.patch(doc), options...)
}

// Apply merges doc into a stored object, which is nil if there is none, and returns what is then validated.
func (m *FieldManager) Apply(stored, doc object.Document, manager string, force bool) (_ object.Document, err error) {
	defer Survive(&err)
	var live runtime.Object
	if stored != nil {
		live, _, err = m.strategy.decode(stored)
	} else if live = m.strategy.GoType(); live == nil {
		live, err = oneVersion{}.New(m.strategy.kind)
	}
	if err != nil {
		return nil, err
	}
	merged, err := m.manager.Apply(live, m.patch(doc), manager, force)
	if err != nil {
		return nil, err
	}
	return m.strategy.encode(merged, object.RefOf(doc).APIVersion)
}

// TypeConverter reads objects by the kind's merge schema.
func (m *FieldManager) TypeConverter() managedfields.TypeConverter { return m.types }
