package apiserver

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// resolve turns the server's name for a field into a path in doc, and reports whether a value is there.
// The server's names are loose: keys hold dots, and some names are those of its internal types.
func resolve(doc finding.Document, name string) (path finding.Path, present bool) {
	var node any = doc
	present = true
	for name = externalName(doc, name); name != "" && name != "<nil>"; name = strings.TrimPrefix(name, ".") {
		var step finding.Path
		step, name = nextStep(node, name)
		child, found := step.Get(node)
		if _, isList := node.([]any); isList && !step[0].IsIndex {
			break // a field of an item that the server does not number
		}
		path, node, present = path.Join(step), child, found
	}
	return path, present
}

func nextStep(node any, name string) (step finding.Path, rest string) {
	fields, _ := node.(map[string]any)
	if inner, bracketed := strings.CutPrefix(name, "["); bracketed {
		key, rest, _ := strings.Cut(inner, "]")
		if index, err := strconv.Atoi(key); err == nil && fields == nil {
			return step.Item(index), rest
		}
		return step.Child(key), rest
	}
	end := strings.IndexAny(name+".", ".[")
	if _, exact := fields[name[:end]]; !exact {
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(fields))) {
			if len(key) <= len(name) && key != "" && strings.EqualFold(name[:len(key)], key) && strings.ContainsAny((name + ".")[len(key):len(key)+1], ".[") {
				return step.Child(key), name[len(key):]
			}
		}
	}
	return step.Child(name[:end]), name[end:]
}

// internalNames are the fields that validation knows by another name than manifests do.
var internalNames = strings.NewReplacer(
	"spec.securityContext.hostNetwork", "spec.hostNetwork",
	"spec.securityContext.hostPID", "spec.hostPID",
	"spec.securityContext.hostIPC", "spec.hostIPC",
	"spec.securityContext.shareProcessNamespace", "spec.shareProcessNamespace",
	"template.labels", "template.metadata.labels",
	"template.annotations", "template.metadata.annotations",
	".persistentvolumesource.", ".",
)

// sharedCRDFields are hoisted out of spec.versions when every version has the same.
var sharedCRDFields = strings.NewReplacer(
	"spec.validation", "spec.versions[0].schema",
	"spec.subresources", "spec.versions[0].subresources",
	"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
	"spec.selectableFields", "spec.versions[0].selectableFields",
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
)

// oldIngressFields are the names that a v1beta1 Ingress has for what validation knows by those of v1.
var oldIngressFields = strings.NewReplacer(
	"defaultBackend", "backend", ".service.name", ".serviceName", ".service.port.name", ".servicePort", ".service.port.number", ".servicePort",
)

func externalName(doc finding.Document, name string) string {
	object := finding.ObjectOf(doc)
	switch {
	case object.Kind == "Ingress" && strings.HasSuffix(object.APIVersion, "/v1beta1"):
		return oldIngressFields.Replace(name)
	case object.Kind == "CustomResourceDefinition" && object.APIVersion == "apiextensions.k8s.io/v1":
		if name == "spec.version" {
			return "spec.versions[0].name"
		}
		return sharedCRDFields.Replace(name)
	case object.Kind == "Secret" && strings.HasPrefix(name, "data["):
		if _, written := finding.Field[finding.Document](doc, "stringData")[strings.TrimSuffix(name[len("data["):], "]")]; written {
			return "stringData" + name[len("data"):]
		}
	case object.Kind == "StatefulSet" && object.Group() == "apps" && strings.HasPrefix(name, templateVolume):
		return writtenVolume(doc, name)
	case podSpecOf[object.Kind] != "" && strategies()[object.Group()] != nil || object.Kind == "PersistentVolume":
		return internalNames.Replace(name)
	}
	return name
}

const templateVolume = "spec.template.spec.volumes["

// writtenVolume renumbers a StatefulSet's volume. Validation sees one for each claim template first,
// in no fixed order, and then those of the written ones whose names are still free.
func writtenVolume(doc finding.Document, name string) string {
	number, rest, _ := strings.Cut(name[len(templateVolume):], "]")
	index, _ := strconv.Atoi(number)
	claimed := map[string]bool{}
	for _, template := range finding.Field[[]any](doc, "spec", "volumeClaimTemplates") {
		claimed[finding.Field[string](template, "metadata", "name")] = true
	}
	if index -= len(claimed); index < 0 {
		return "spec.volumeClaimTemplates" + onlyIf(len(claimed) == 1, "[0].metadata.name")
	}
	for i, volume := range finding.Field[[]any](doc, "spec", "template", "spec", "volumes") {
		if !claimed[finding.Field[string](volume, "name")] {
			if index--; index < 0 {
				return templateVolume + strconv.Itoa(i) + "]" + rest
			}
		}
	}
	return name
}

// narrow moves a path from a map or list to the entry that is the bad value, by its key or its value.
func narrow(doc finding.Document, path finding.Path, bad string) (narrowed finding.Path, isKey bool) {
	switch node, _ := path.Get(doc); node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if text, _ := node[key].(string); text == bad {
				return path.Child(key), false
			}
		}
		if _, found := node[bad]; found {
			return path.Child(bad), true
		}
	case []any:
		for i, item := range node {
			if text, _ := item.(string); text == bad {
				return path.Item(i), false
			}
		}
	}
	return path, path.Last().Key == bad
}
