package apiserver

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Resolve turns the server's name for a field into a path in doc.
// The server's names are loose: keys hold dots, and some names are those of its internal types.
func Resolve(doc object.Document, name string) (path object.Path) {
	var node any = doc
	for name = externalName(doc, name); name != "" && name != "<nil>"; name = strings.TrimPrefix(name, ".") {
		var step object.Path
		step, name = nextStep(node, name)
		if list, isList := node.([]any); isList && !step[0].IsIndex {
			// The server has not numbered the item, which can be told only if no other has the field.
			has := func(item any) bool { return len(list) == 1 || object.Field[any](item, step[0].Key) != nil }
			i := slices.IndexFunc(list, has)
			if i < 0 || slices.ContainsFunc(list[i+1:], has) {
				break
			}
			step = object.Path{}.Item(i).Join(step)
		}
		path = path.Join(step)
		node, _ = step.Get(node)
	}
	return path
}

func nextStep(node any, name string) (step object.Path, rest string) {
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
			if len(key) <= len(name) && key != "" && strings.EqualFold(name[:len(key)], key) &&
				strings.ContainsAny((name + ".")[len(key):len(key)+1], ".[") {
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
	"spec.resources[storage]", "spec.resources.requests.storage",
	"metadata.taints", "spec.taints",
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
	"defaultBackend", "backend", ".service.name", ".serviceName", ".service.port.name", ".servicePort",
	".service.port.number", ".servicePort",
)

func externalName(doc object.Document, name string) string {
	obj := object.RefOf(doc)
	switch {
	case (obj.Kind == "Ingress" || obj.Kind == "Endpoints") && strings.HasPrefix(name, "annotations") &&
		strategies()[obj.Group()] != nil:
		return "metadata." + name
	case obj.Kind == "Ingress" && strings.HasSuffix(obj.APIVersion, "/v1beta1"):
		return oldIngressFields.Replace(name)
	case obj.Kind == "CustomResourceDefinition" && obj.APIVersion == "apiextensions.k8s.io/v1":
		if name == "spec.version" {
			return "spec.versions[0].name"
		}
		return sharedCRDFields.Replace(name)
	case obj.Kind == "Secret" && strings.HasPrefix(name, "data["):
		key := strings.TrimSuffix(name[len("data["):], "]")
		if _, written := object.Field[object.Document](doc, "stringData")[key]; written {
			return "stringData" + name[len("data"):]
		}
	case obj.Kind == "Service" && name == "spec.clusterIPs[0]" && object.Field[any](doc, "spec", "clusterIPs") == nil:
		return "spec.clusterIP" // from which the server made the list
	case obj.Kind == "StatefulSet" && obj.Group() == "apps" && strings.HasPrefix(name, templateVolume):
		return writtenVolume(doc, name)
	case object.PodSpecPath(obj.Kind) != nil && strategies()[obj.Group()] != nil || obj.Group() == "":
		return internalNames.Replace(name)
	}
	return name
}

const templateVolume = "spec.template.spec.volumes["

// writtenVolume renumbers a StatefulSet's volume. Validation sees one for each claim template first,
// in no fixed order, and then those of the written ones whose names are still free.
func writtenVolume(doc object.Document, name string) string {
	number, rest, _ := strings.Cut(name[len(templateVolume):], "]")
	index, _ := strconv.Atoi(number)
	claimed := map[string]bool{}
	for _, template := range object.Field[[]any](doc, "spec", "volumeClaimTemplates") {
		claimed[object.Field[string](template, "metadata", "name")] = true
	}
	if index -= len(claimed); index < 0 {
		return "spec.volumeClaimTemplates" + onlyIf(len(claimed) == 1, "[0].metadata.name")
	}
	for i, volume := range object.Field[[]any](doc, "spec", "template", "spec", "volumes") {
		if !claimed[object.Field[string](volume, "name")] {
			if index--; index < 0 {
				return templateVolume + strconv.Itoa(i) + "]" + rest
			}
		}
	}
	return name
}

// locate finds the value that an error is about. The server often names only the map or list that holds it.
func locate(doc object.Document, err *field.Error) fault {
	name := err.Field
	if quoted, _, isChoice := strings.Cut(err.Detail, " must validate "); isChoice && name == "<nil>" {
		name = strings.Trim(quoted, `"`)
	} else if name == "<nil>" && strings.Contains(err.Detail, " value must be of type ") {
		_, name, _ = strings.Cut(err.Detail, " in ")
	}
	f := fault{Error: err, bad: plainValue(err.BadValue)}
	f.path = Resolve(doc, name)
	if strings.Contains(err.Detail, "exists in both matchLabelKeys") && !strings.Contains(name, "matchLabelKeys") {
		// the server omits the list's name
		f.path = Resolve(doc, strings.TrimRight(strings.TrimRight(name, "]0123456789"), "[")+".matchLabelKeys")
	}
	if _, hasType := f.path.Child("type").Get(doc); hasType && f.bad == nil &&
		(err.Type == field.ErrorTypeNotSupported || listsChoices.MatchString(err.Detail)) {
		f.path = f.path.Child("type") // the server names a whole strategy for its type
	}
	f.written, _ = f.path.Get(doc)
	bad, isText := f.bad.(string)
	if !isText || err.Type == field.ErrorTypeRequired || err.Type == field.ErrorTypeForbidden {
		return f
	}
	if object.IsCollection(f.written) {
		if below, isKey := search(f.written, bad); below != nil {
			f.path, f.isKey = f.path.Join(below), isKey
		}
	} else if missing := gap(doc, f.path); missing != nil && bad != "" {
		// The server has left a step out of the path.
		holder, _ := missing.Parent().Get(doc)
		if below, _ := search(holder, bad); below.Last() == f.path.Last() {
			f.path = missing.Parent().Join(below)
		}
	}
	f.isKey = f.isKey || bad != "" && f.path.Last().Key == bad && f.written != bad
	f.written, _ = f.path.Get(doc)
	return f
}

// search returns the way to the nearest entry below node that is the text, by its value or else by its key.
func search(node any, text string) (path object.Path, isKey bool) {
	for ring := []site{{value: node}}; len(ring) > 0; {
		var next []site
		for _, holder := range ring {
			holder.eachChild(func(child site) { next = append(next, site{path: slices.Clone(child.path), value: child.value}) })
		}
		if i := slices.IndexFunc(next, func(at site) bool { return at.value == text }); i >= 0 {
			return next[i].path, false
		}
		if fields, _ := ring[0].value.(map[string]any); len(ring[0].path) == 0 {
			if _, found := fields[text]; found {
				return object.NewPath(text), true
			}
		}
		ring = next
	}
	return nil, false
}
