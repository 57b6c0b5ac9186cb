package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Custom returns the strategy that a CRD gives to one version of its kind. It does not validate the CRD itself.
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
	c := &customKind{
		kind:       schema.GroupVersionKind{Group: definition.Spec.Group, Version: version, Kind: definition.Spec.Names.Kind},
		definition: definition, props: props, subresources: subresources,
		root: newSchemaNode(*props, ruled, true),
	}
	s := c.newStrategy(decoder, ruled, true)
	s.cel = &celRuleSet{decoder.structural, sync.OnceValue(func() restStrategy { return c.rest(nil, ruled) })}
	return s, nil
}

// A customKind is one version of a CRD.
type customKind struct {
	kind         schema.GroupVersionKind
	definition   *apiextensions.CustomResourceDefinition
	props        *apiextensions.JSONSchemaProps
	subresources *apiextensions.CustomResourceSubresources
	root         *schemaNode
}

func (c *customKind) rest(constraints validation.SchemaValidator, schema *structuralschema.Structural) restStrategy {
	return customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(),
		c.definition.Spec.Scope == apiextensions.NamespaceScoped,
		c.kind, constraints, nil, schema, c.subresources.Status, c.subresources.Scale, nil)
}

// newStrategy asks the schema's nodes first, and the server's whole strategy only about what they do not pass.
// ruled is the part of the schema that CEL rules and list types can see.
func (c *customKind) newStrategy(decoder customDecoder, ruled *structuralschema.Structural, runsCEL bool) *Strategy {
	whole := func(schema *structuralschema.Structural) func() restStrategy {
		return sync.OnceValue(func() restStrategy {
			constraints, _, err := validation.NewSchemaValidator(c.props)
			utilruntime.Must(err) // Survive makes this the object's error
			if !runsCEL {
				schema = withoutRules(schema)
			}
			return c.rest(constraints, schema)
		})
	}
	// Ratcheting pairs old and new values by the schema, so it needs all of that.
	onCreate, onUpdate := whole(ruled), whole(cmp.Or(decoder.structural, ruled))
	// The nodes remember values, and know no old ones. So the rules that read oldSelf are run each time.
	transitions := sync.OnceValue(func() restStrategy { return c.rest(nil, forRules(withRules(ruled, readsOldSelf))) })
	// This strategy does what the nodes leave out: metadata, the keys of lists, and scale.
	s := newStrategy(c.kind, c.rest(nil, forRules(withoutRules(ruled))))
	s.decode, s.fieldManager = decoder.decode, s.customFieldManager(c.definition)
	s.validate = func(ctx context.Context, obj, old runtime.Object) field.ErrorList {
		rest, all := s.rest, onCreate
		if old != nil {
			rest, all = transitions(), onUpdate
		}
		resource, _ := obj.(runtime.Unstructured)
		if len(validateBy(ctx, rest, obj, old)) == 0 && c.root.passes(ctx, resource.UnstructuredContent()) {
			return nil
		}
		return validateBy(ctx, all(), obj, old)
	}
	s.withoutCEL = sync.OnceValue(func() *Strategy { return c.newStrategy(decoder, ruled, false) })
	s.keepingNulls = sync.OnceValue(func() *Strategy {
		keeping := decoder
		keeping.keepsNulls = true
		return c.newStrategy(keeping, ruled, runsCEL)
	})
	return s
}

// KeepingNulls returns the strategy as server-side apply meets it, where no null is pruned from a custom resource.
func (s *Strategy) KeepingNulls() *Strategy {
	if s.keepingNulls == nil {
		return s
	}
	return s.keepingNulls()
}

func readsOldSelf(rule apiextensionsv1.ValidationRule) bool {
	return strings.Contains(rule.Rule, "oldSelf")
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
	prunes, keepsNulls    bool
	// embeds says that the schema has embedded resources, which the check of keys and types leaves opaque.
	embeds bool
}

func (d customDecoder) decode(doc object.Document) (runtime.Object, []finding.Finding, error) {
	fields := runtime.DeepCopyJSON(doc)
	unread, err := readMetadata(fields)
	if err != nil {
		return nil, nil, err
	}
	if d.prunes && !d.keepsNulls && holdsNull(fields) {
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
		path := Resolve(doc, name)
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
