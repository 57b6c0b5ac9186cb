package apiserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Custom returns the rules that a CRD gives to one version of its kind. It does not judge the CRD itself.
func Custom(crd object.Document, version string) (_ *Strategy, err error) {
	defer Survive(&err)
	definition, err := decodeCRD(crd, version)
	if err != nil {
		return nil, err
	}
	props, subresources := &apiextensions.JSONSchemaProps{}, &apiextensions.CustomResourceSubresources{}
	if declared, _ := apiextensions.GetSchemaForVersion(definition, version); declared != nil &&
		declared.OpenAPIV3Schema != nil {
		props = declared.OpenAPIV3Schema
	}
	if declared, _ := apiextensions.GetSubresourcesForVersion(definition, version); declared != nil {
		subresources = declared
	}
	decoder := customDecoder{prunes: definition.Spec.PreserveUnknownFields == nil ||
		!*definition.Spec.PreserveUnknownFields}
	// A CRD that does not prune need not have a structural schema.
	if decoder.structural, err = structuralschema.NewStructural(props); err != nil && decoder.prunes {
		return nil, err
	}
	ruled := &structuralschema.Structural{}
	if decoder.structural != nil {
		if err := defaulting.PruneDefaults(decoder.structural); err != nil {
			return nil, err
		}
		decoder.defaulted, ruled = forDefaulting(decoder.structural), forRules(decoder.structural)
		decoder.embeds = apiextensionsvalidation.SchemaHas(props, func(node *apiextensions.JSONSchemaProps) bool {
			return node.XEmbeddedResource
		})
	}
	kind := schema.GroupVersionKind{Group: definition.Spec.Group, Version: version, Kind: definition.Spec.Names.Kind}
	strategyOf := func(
		constraints validation.SchemaValidator, structural *structuralschema.Structural,
	) rest.RESTCreateStrategy {
		return customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(),
			definition.Spec.Scope == apiextensions.NamespaceScoped,
			kind, constraints, nil, structural, subresources.Status, subresources.Scale, nil)
	}
	root, unruled := newSchemaNode(*props, ruled, true), withoutRules(ruled)
	// This strategy does what the nodes leave out: metadata, the keys of lists, and scale.
	bare := strategyOf(nil, forRules(unruled))
	rulesWith := func(structural *structuralschema.Structural) *Strategy {
		whole := sync.OnceValue(func() rest.RESTCreateStrategy {
			constraints, _, err := validation.NewSchemaValidator(props)
			utilruntime.Must(err) // Survive makes this the object's error
			return strategyOf(constraints, structural)
		})
		rules := newStrategy(kind, bare)
		rules.decode = decoder.decode
		rules.validate = func(ctx context.Context, obj runtime.Object) field.ErrorList {
			resource, _ := obj.(runtime.Unstructured)
			if len(rules.validateByStrategy(ctx, obj)) == 0 && root.passes(ctx, resource.UnstructuredContent()) {
				return nil
			}
			return rest.ValidateCreate(ctx, obj, whole())
		}
		return rules
	}
	rules := rulesWith(ruled)
	rules.cel = &celRuleSet{decoder.structural, sync.OnceValue(func() rest.RESTCreateStrategy {
		return strategyOf(nil, ruled)
	})}
	rules.withoutCEL = sync.OnceValue(func() *Strategy { return rulesWith(unruled) })
	return rules, nil
}

// decodeCRD decodes a CRD without its other versions, each of which may be large.
func decodeCRD(crd object.Document, version string) (*apiextensions.CustomResourceDefinition, error) {
	if versions := object.Field[[]any](crd, "spec", "versions"); len(versions) > 1 {
		crd = object.NewPath("spec", "versions").Set(crd, slices.DeleteFunc(slices.Clone(versions), func(entry any) bool {
			return object.Field[string](entry, "name") != version
		}))
	}
	obj := object.RefOf(crd)
	decoded, _, err := newStrategy(schema.FromAPIVersionAndKind(obj.APIVersion, obj.Kind), nil).decodeBuiltIn(crd)
	if err != nil {
		return nil, fmt.Errorf("read its CRD: %w", err)
	}
	definition, _ := decoded.(*apiextensions.CustomResourceDefinition)
	return definition, nil
}

// A customDecoder does to a custom resource what the server does before it validates one.
type customDecoder struct {
	structural, defaulted *structuralschema.Structural
	prunes                bool
	// embeds says that the schema has embedded resources, which step 2 leaves opaque.
	embeds bool
}

func (d customDecoder) decode(doc object.Document) (runtime.Object, []finding.Finding, error) {
	fields := runtime.DeepCopyJSON(doc)
	unread, err := readMetadata(fields)
	if err != nil {
		return nil, nil, err
	}
	if d.prunes && holdsNull(fields) {
		defaulting.PruneNonNullableNullsWithoutDefaults(fields, d.structural)
	}
	if d.embeds {
		unread = append(unread, d.readEmbedded(doc, fields)...)
	}
	defaulting.Default(fields, d.defaulted)
	return &unstructured.Unstructured{Object: fields}, unread, nil
}

func holdsNull(value any) bool {
	for _, child := range object.Field[object.Document](value) {
		if holdsNull(child) {
			return true
		}
	}
	return value == nil || slices.ContainsFunc(object.Field[[]any](value), holdsNull)
}

// readEmbedded prunes the embedded resources among fields, which is a copy of doc, and reads their metadata.
func (d customDecoder) readEmbedded(doc, fields object.Document) (unread []finding.Finding) {
	var unknown []string
	if d.prunes {
		unknown = pruning.PruneWithOptions(fields, d.structural, true,
			structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	}
	err, unknownMetadata := objectmeta.CoerceWithOptions(nil, fields, d.structural, false,
		objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		unread = append(unread, wordErrors(doc, field.ErrorList{err})...)
	}
	for _, name := range append(unknown, unknownMetadata...) {
		path := resolve(doc, name)
		unread = append(unread, finding.UnknownField.At(path, "unknown field %q", path.Last().Key))
	}
	return unread
}

// readMetadata passes a resource's own metadata through its Go type.
func readMetadata(fields object.Document) ([]finding.Finding, error) {
	var holder metav1.PartialObjectMetadata
	unread := decodeInto(object.Document{"metadata": fields["metadata"]}, &holder)
	return unread, objectmeta.SetObjectMeta(fields, &holder.ObjectMeta)
}

// MetadataFaults returns what any server refuses in the metadata of any kind.
func MetadataFaults(doc object.Document) []finding.Finding {
	obj := &unstructured.Unstructured{Object: object.Document{"metadata": runtime.DeepCopyJSONValue(doc["metadata"])}}
	if strings.HasSuffix(object.RefOf(doc).Kind, "Review") {
		return nil // a review is answered and not stored, so it needs no name
	}
	fillMetadata(obj, true)
	anyName := func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	return wordErrors(doc, metavalidation.ValidateObjectMetaAccessor(obj, true, anyName, field.NewPath("metadata")))
}
