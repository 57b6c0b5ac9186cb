package fix

import (
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// convertCRD moves what v1beta1 says once for all versions into each of them, and keeps unknown
// fields where v1beta1 kept them: v1 prunes, unless each level of the schema says not to.
func convertCRD(e *editor, _, _ string) {
	e.setDefault("Namespaced", spec.Child("scope"))
	if len(e.items(spec.Child("versions"))) == 0 {
		e.remove(spec.Child("versions"))
		e.set([]any{object.Document{"name": e.get(spec.Child("version")), "served": true, "storage": true}},
			spec.Child("versions"))
	}
	e.remove(spec.Child("version"))
	versions := e.items(spec.Child("versions"))
	inEach := func(keys ...string) (paths []object.Path) {
		for _, version := range versions {
			paths = append(paths, version.Child(keys...))
		}
		return paths
	}
	for _, holder := range append(inEach(), spec) {
		for _, column := range e.items(holder.Child("additionalPrinterColumns")) {
			e.move(column.Child("JSONPath"), column.Child("jsonPath"))
		}
	}
	e.move(spec.Child("additionalPrinterColumns"), inEach("additionalPrinterColumns")...)
	e.move(spec.Child("subresources"), inEach("subresources")...)
	e.move(spec.Child("validation"), inEach("schema")...)

	prunes := e.get(spec.Child("preserveUnknownFields")) == false
	for _, root := range inEach("schema", "openAPIV3Schema") {
		e.setDefault("object", root.Child("type"))
		if !prunes {
			e.set(true, openings(root, e.get(root), true)...)
		}
	}
	if !prunes {
		e.remove(spec.Child("preserveUnknownFields"))
	}

	conversion := spec.Child("conversion")
	e.move(conversion.Child("webhookClientConfig"), conversion.Child("webhook", "clientConfig"))
	if e.get(conversion.Child("strategy")) == "Webhook" {
		e.move(conversion.Child("conversionReviewVersions"), conversion.Child("webhook", "conversionReviewVersions"))
		e.setDefault([]any{"v1beta1"}, conversion.Child("webhook", "conversionReviewVersions"))
	}
}

// openings returns each place in a schema that must say preserveUnknown for nothing to be pruned.
func openings(path object.Path, node any, isResource bool) (paths []object.Path) {
	schema := object.Field[object.Document](node)
	if schema == nil || schema["x-kubernetes-int-or-string"] == true {
		return nil
	}
	_, isMap := schema["additionalProperties"].(object.Document)
	switch {
	case schema["type"] == "array" && schema["items"] == nil:
		paths = append(paths, path.Child("items", preserveUnknown))
	case schema[preserveUnknown] == nil && (schema["type"] == nil || schema["type"] == "object" && !isMap):
		paths = append(paths, path.Child(preserveUnknown))
	}
	properties := object.Field[object.Document](schema, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property := properties[name]; !isResource || name != "metadata" {
			paths = append(paths, openings(path.Child("properties", name), property,
				object.Field[bool](property, "x-kubernetes-embedded-resource"))...)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		paths = append(paths, openings(path.Child(keyword), schema[keyword], false)...)
	}
	return paths
}
