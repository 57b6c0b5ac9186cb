package schemas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

const objectMeta = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

// Custom is what a CRD says of one of its versions.
type Custom struct {
	// CRD is the whole CustomResourceDefinition.
	CRD    map[string]any
	Served bool
	// HasStatus says that status is a subresource, which a create cannot set.
	HasStatus bool
	// Deprecated is the warning of a deprecated version; empty for the others.
	Deprecated string
}

// IsCRD reports whether doc is a CustomResourceDefinition, of any version.
func IsCRD(doc map[string]any) bool {
	return doc["kind"] == "CustomResourceDefinition" &&
		groupOf(object.Field[string](doc, "apiVersion")) == "apiextensions.k8s.io"
}

// FromCRDs returns the kinds that the CRDs define, in every version, served or not.
// Of two CRDs for one kind, the later wins. The CRDs need not be valid.
func FromCRDs(crds ...map[string]any) Provider { return customKinds(crds) }

func customKinds(crds []map[string]any) kindMap {
	kinds := kindMap{}
	for _, crd := range crds {
		kinds.addCRD(crd)
	}
	return kinds
}

func (m kindMap) addCRD(crd map[string]any) {
	spec := crd["spec"]
	versions := object.Field[[]any](spec, "versions")
	if only := object.Field[string](spec, "version"); len(versions) == 0 && only != "" {
		versions = []any{map[string]any{"name": only, "served": true}}
	}
	for _, version := range versions {
		api := API{
			APIVersion: object.Field[string](spec, "group") + "/" + object.Field[string](version, "name"),
			Kind:       object.Field[string](spec, "names", "kind"),
			Resource:   object.Field[string](spec, "names", "plural"),
			Namespaced: object.Field[string](spec, "scope") != "Cluster",
		}
		// Every custom resource shares the catalog's ObjectMeta.
		kind := newKind(api, catalogDefinitions(Newest), func() *Schema { return customSchema(crd, version) })
		kind.Custom = &Custom{CRD: crd, Served: object.Field[bool](version, "served")}
		kind.Custom.HasStatus = object.Field[any](version, "subresources", "status") != nil ||
			object.Field[any](spec, "subresources", "status") != nil
		if object.Field[bool](version, "deprecated") {
			kind.Custom.Deprecated = cmp.Or(object.Field[string](version, "deprecationWarning"), api.String()+" is deprecated")
		}
		m.add(kind)
	}
}

func customSchema(crd map[string]any, version any) *Schema {
	spec := crd["spec"]
	node := object.Field[object.Document](version, "schema", "openAPIV3Schema")
	if node == nil {
		node = object.Field[object.Document](spec, "validation", "openAPIV3Schema")
	}
	// v1beta1 keeps unknown fields unless it is told not to, and a CRD made through it keeps that setting.
	preserves, stated := object.Field[any](spec, "preserveUnknownFields").(bool)
	from := crdDialect
	if preserves || !stated && crd["apiVersion"] == "apiextensions.k8s.io/v1beta1" {
		from = jsonSchemaDialect
	}
	root := withTypeMeta(convert(node, from))
	root.Properties["metadata"] = &Schema{Ref: objectMeta}
	return root
}

// withTypeMeta lets a resource's root hold the fields that its schema need not declare.
func withTypeMeta(root *Schema) *Schema {
	if root.Properties == nil {
		root.Properties = map[string]*Schema{}
	}
	for name, wanted := range map[string]Type{"apiVersion": String, "kind": String, "metadata": Object} {
		if root.Properties[name] == nil {
			root.Properties[name] = &Schema{Types: []Type{wanted}}
		}
	}
	return root
}

// crdOf rebuilds a CRD from the schema that a server publishes for it, which
// keeps the CEL rules. It serves users who may not read CRDs.
func crdOf(api API, published map[string]any, hasStatus bool) map[string]any {
	version := map[string]any{
		"name": api.Version(), "served": true, "storage": true,
		"schema": map[string]any{"openAPIV3Schema": mapSchemas(published, func(node map[string]any) {
			if referenceIn(node) != "" { // to ObjectMeta, which the server adds
				clear(node)
				node["type"] = "object"
			}
			trimDescription(node)
			delete(node, kindsExtension)
			delete(node, "x-kubernetes-selectable-fields")
		})},
	}
	if hasStatus {
		version["subresources"] = map[string]any{"status": map[string]any{}}
	}
	scope := "Cluster"
	if api.Namespaced {
		scope = "Namespaced"
	}
	return newCRD(api.Resource+"."+api.Group(), map[string]any{
		"group": api.Group(), "scope": scope, "versions": []any{version},
		"names": map[string]any{"kind": api.Kind, "plural": api.Resource},
	})
}

func newCRD(name string, spec map[string]any) map[string]any {
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": name}, "spec": spec,
	}
}

// trimCRD returns the part of a stored CRD that validation needs.
func trimCRD(crd map[string]any) map[string]any {
	spec := maps.Clone(object.Field[object.Document](crd, "spec"))
	delete(spec, "conversion")
	versions := slices.Clone(object.Field[[]any](spec, "versions"))
	for i, version := range versions {
		if node := object.Field[object.Document](version, "schema", "openAPIV3Schema"); node != nil {
			trimmed := map[string]any{"openAPIV3Schema": mapSchemas(node, trimDescription)}
			versions[i] = object.NewPath("schema").Set(object.Field[object.Document](version), trimmed)
		}
	}
	if spec != nil {
		spec["versions"] = versions
	}
	return newCRD(object.Field[string](crd, "metadata", "name"), spec)
}

func trimDescription(node map[string]any) {
	if note := deprecation(object.Field[string](node, "description")); note != "" {
		node["description"] = note
	} else {
		delete(node, "description")
	}
}

// mapSchemas returns a copy of an OpenAPI schema with change applied to each schema in it.
// It goes by position, so a property that is named "description" or "properties" is safe.
func mapSchemas(node map[string]any, change func(map[string]any)) map[string]any {
	node = maps.Clone(node)
	change(node)
	for _, keyword := range []string{"items", "additionalProperties"} {
		if child := object.Field[object.Document](node, keyword); child != nil {
			node[keyword] = mapSchemas(child, change)
		}
	}
	if properties := maps.Clone(object.Field[object.Document](node, "properties")); properties != nil {
		for name := range properties {
			if child := object.Field[object.Document](properties, name); child != nil {
				properties[name] = mapSchemas(child, change)
			}
		}
		node["properties"] = properties
	}
	return node
}
