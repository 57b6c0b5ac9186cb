package apiserver

import (
	"path"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetvet/fleetvet/validator/object"
)

// These conditions pick the values that a row of the history is about.

func isOneOf(values ...any) func(site) bool {
	return func(at site) bool { return !object.IsCollection(at.value) && slices.Contains(values, at.value) }
}

func isNot(values ...any) func(site) bool {
	return func(at site) bool { return !isOneOf(values...)(at) }
}

func isText(at site) bool         { return at.text() != "" }
func isList(at site) bool         { return object.Field[[]any](at.value) != nil }
func isDNSSubdomain(at site) bool { return len(validation.IsDNS1123Subdomain(at.text())) == 0 }
func hasNamespace(at site) bool   { return object.Field[string](at.value, "namespace") != "" }
func hasNoTimeZone(at site) bool  { return at.sibling("timeZone") == nil }
func failsIndex(at site) bool     { return object.Field[string](at.value, "action") == "FailIndex" }
func isNotFirst(at site) bool     { return at.path.Last().Index > 0 }

// item returns the outermost list item that the site is in.
func (s site) item() (item any, index int, list []any) {
	depth := slices.IndexFunc(s.path, func(step object.PathStep) bool { return step.IsIndex })
	if depth < 0 {
		return nil, 0, nil
	}
	holder, _ := s.path[:depth].Get(s.doc)
	item, _ = s.path[:depth+1].Get(s.doc)
	return item, s.path[depth].Index, object.Field[[]any](holder)
}

func isPodSecurityLabel(at site) bool {
	return strings.HasPrefix(at.path.Last().Key, "pod-security.kubernetes.io/") &&
		len(validation.IsValidLabelValue(at.text())) == 0
}

// isOldAddressField leaves out the addresses that were checked strictly before the others.
func isOldAddressField(at site) bool {
	return at.doc["kind"] != "ServiceCIDR" && at.doc["kind"] != "IPAddress" && at.doc["addressType"] != "IPv6"
}

func isOtherMetric(at site) bool { return at.sibling("type") != "ContainerResource" }

func isPrefixedJobLabel(at site) bool { return oldJobLabels[at.path.Last().Key] != "" }

// hasOwnPrefixedUID picks the labels that fail to match only the selector that newer servers make up.
func hasOwnPrefixedUID(labels site) bool {
	return object.Field[any](labels.value, batchv1.ControllerUidLabel) != nil &&
		object.Field[any](labels.doc, "spec", "selector") == nil
}

// isPathToZone picks a name such as ./UTC, which older servers look up as a file.
func isPathToZone(at site) bool {
	name := path.Clean(at.text())
	_, err := time.LoadLocation(name)
	return err == nil && name != "Local" && !strings.Contains(at.text(), "..") &&
		path.Base(name) == at.text()[strings.LastIndexByte(at.text(), '/')+1:]
}

func hasDomainInAnyCase(at site) bool {
	domain, _, _ := strings.Cut(at.text(), "/")
	return len(validation.IsDNS1123Subdomain(strings.ToLower(domain))) == 0
}

func isImageVolume(at site) bool { return object.Field[any](at.value, "image") != nil }

func mountsImageVolume(at site) bool {
	return object.Field[any](at.volume(object.Field[string](at.value, "name")), "image") != nil
}

// volume returns the volume of that name, or nil, in the pod spec of the site's document.
func (s site) volume(name string) any {
	spec, _ := object.PodSpecPath(object.Field[string](s.doc, "kind")).Get(s.doc)
	for _, volume := range object.Field[[]any](spec, "volumes") {
		if object.Field[string](volume, "name") == name {
			return volume
		}
	}
	return nil
}

func hasWildcardHost(at site) bool {
	rule, _, _ := at.item()
	return strings.Contains(object.Field[string](rule, "host"), "*")
}

func repeatsEarlierName(at site) bool {
	_, index, list := at.item()
	return slices.ContainsFunc(list[:index], func(earlier any) bool {
		return object.Field[string](earlier, "name") == at.text()
	})
}

// wasUnchecked leaves out the two fields of a StatefulSet's pod spec that were always checked.
func wasUnchecked(at site) bool {
	return !slices.Contains([]string{"spec.template.spec.restartPolicy", "spec.template.spec.activeDeadlineSeconds"},
		at.path.String())
}

func hasNoClassAnnotation(u update, _ object.FieldChange) bool {
	return object.Field[any](u.old, "metadata", "annotations", corev1.BetaStorageClassAnnotation) == nil
}

func shrinks(_ update, size object.FieldChange) bool {
	before, _ := resource.ParseQuantity(object.Field[string](size.Old)) // the server has written both
	after, _ := resource.ParseQuantity(object.Field[string](size.New))
	return after.Cmp(before) < 0
}

func turnsOff(_ update, change object.FieldChange) bool { return change.Old == true }

func keepsAddress(u update, _ object.FieldChange) bool {
	return serviceType(u.old) != corev1.ServiceTypeExternalName && serviceType(u.doc) != corev1.ServiceTypeExternalName
}
