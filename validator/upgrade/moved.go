package upgrade

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// movedFields holds, by API, the fields that its older versions had, and where each went within the same map.
// A field is named by its own key and that of the map which holds it.
var movedFields = map[schema.GroupVersionKind]map[[2]string]string{
	{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"}: {
		{"spec", "backend"}:               "defaultBackend",
		{"backend", "serviceName"}:        "service.name",
		{"backend", "servicePort"}:        "service.port",
		{"defaultBackend", "serviceName"}: "service.name",
		{"defaultBackend", "servicePort"}: "service.port",
	},
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}: {
		{"spec", "validation"}:                "versions.[].schema",
		{"spec", "version"}:                   "versions.[].name",
		{"conversion", "webhookClientConfig"}: "webhook.clientConfig",
	},
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"}: {
		{"resource", "targetAverageUtilization"}: "target.averageUtilization",
		{"resource", "targetAverageValue"}:       "target.averageValue",
		{"pods", "metricName"}:                   "metric.name",
		{"pods", "targetAverageValue"}:           "target.averageValue",
		{"object", "metricName"}:                 "metric.name",
		{"object", "targetValue"}:                "target.value",
		{"external", "metricName"}:               "metric.name",
		{"external", "metricSelector"}:           "metric.selector",
		{"external", "targetAverageValue"}:       "target.averageValue",
		{"external", "targetValue"}:              "target.value",
	},
}

// MovedField returns where an object's version has the field that an older version had at path, or nil.
// An index of -1 stands for any item.
func MovedField(obj object.Ref, path object.Path) object.Path {
	place := movedFields[obj.GroupVersionKind()][[2]string{path.Parent().Last().Key, path.Last().Key}]
	if place == "" {
		return nil
	}
	moved := slices.Clone(path.Parent())
	for key := range strings.SplitSeq(place, ".") {
		if key == "[]" {
			moved = moved.Item(-1)
		} else {
			moved = moved.Child(key)
		}
	}
	return moved
}
