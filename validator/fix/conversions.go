package fix

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// conversions holds, by kind, what must change besides the apiVersion for an object to behave
// as before: the fields that moved, and the defaults that differ. Other kinds need nothing.
var conversions = map[string]func(e *editor, from, to string){
	"CertificateSigningRequest":        convertSigningRequest,
	"ClusterRoleBinding":               convertBinding,
	"CustomResourceDefinition":         convertCRD,
	"DaemonSet":                        convertWorkload,
	"Deployment":                       convertWorkload,
	"EndpointSlice":                    convertEndpointSlice,
	"HorizontalPodAutoscaler":          convertAutoscaler,
	"Ingress":                          convertIngress,
	"LocalSubjectAccessReview":         convertAccessReview,
	"MutatingWebhookConfiguration":     convertWebhooks,
	"PodDisruptionBudget":              convertDisruptionBudget,
	"PriorityLevelConfiguration":       convertPriorityLevel,
	"ReplicaSet":                       convertWorkload,
	"RoleBinding":                      convertBinding,
	"RuntimeClass":                     convertRuntimeClass,
	"StatefulSet":                      convertWorkload,
	"SubjectAccessReview":              convertAccessReview,
	"ValidatingAdmissionPolicyBinding": convertPolicyBinding,
	"ValidatingWebhookConfiguration":   convertWebhooks,
}

var spec = object.NewPath("spec")

func convertWorkload(e *editor, from, _ string) {
	if from == "apps/v1beta2" {
		return
	}
	podLabels, ownLabels := spec.Child("template", "metadata", "labels"), object.NewPath("metadata", "labels")
	if e.get(spec.Child("selector")) == nil {
		e.copyEntries(podLabels, spec.Child("selector", "matchLabels"))
	}
	if len(object.Field[object.Document](e.get(ownLabels))) == 0 {
		e.copyEntries(podLabels, ownLabels)
	}
	switch e.get(kindPath) {
	case "Deployment":
		convertDeployment(e, from)
	case "DaemonSet", "StatefulSet":
		e.remove(spec.Child("templateGeneration"))
		e.setDefault("OnDelete", spec.Child("updateStrategy", "type"))
	}
}

func convertDeployment(e *editor, from string) {
	if e.get(spec.Child("rollbackTo")) != nil {
		e.leave(errors.New("apps/v1 has no rollbackTo: use kubectl rollout undo, and delete the field"))
	}
	if from == "apps/v1beta1" {
		e.setDefault(int64(2), spec.Child("revisionHistoryLimit"))
		return
	}
	e.setDefault(int64(math.MaxInt32), spec.Child("revisionHistoryLimit"))
	e.setDefault(int64(math.MaxInt32), spec.Child("progressDeadlineSeconds"))
	if e.get(spec.Child("strategy", "type")) != "Recreate" {
		e.setDefault(int64(1), spec.Child("strategy", "rollingUpdate", "maxSurge"))
		e.setDefault(int64(1), spec.Child("strategy", "rollingUpdate", "maxUnavailable"))
	}
}

func convertIngress(e *editor, _, _ string) {
	e.move(spec.Child("backend"), spec.Child("defaultBackend"))
	var paths []object.Path
	backends := []object.Path{spec.Child("defaultBackend")}
	for _, rule := range e.items(spec.Child("rules")) {
		for _, path := range e.items(rule.Child("http", "paths")) {
			paths, backends = append(paths, path), append(backends, path.Child("backend"))
		}
	}
	e.each(paths, func(e *editor, path object.Path) { e.setDefault("ImplementationSpecific", path.Child("pathType")) })
	e.each(backends, func(e *editor, backend object.Path) {
		portField := "number"
		if port, isText := e.get(backend.Child("servicePort")).(string); isText && strings.Trim(port, "0123456789") != "" {
			portField = "name"
		}
		e.move(backend.Child("serviceName"), backend.Child("service", "name"))
		e.move(backend.Child("servicePort"), backend.Child("service", "port", portField))
	})
}

// An empty selector chose no pod in policy/v1beta1, and chooses every pod in policy/v1. None still chooses none.
func convertDisruptionBudget(e *editor, _, _ string) {
	selector := e.get(spec.Child("selector"))
	if len(object.Field[object.Document](selector, "matchLabels"))+len(object.Field[[]any](selector,
		"matchExpressions")) == 0 && selector != nil {
		e.remove(spec.Child("selector"))
	}
}

func convertAutoscaler(e *editor, from, to string) {
	if to != "autoscaling/v2" {
		e.leave(fmt.Errorf("%s cannot hold its metrics: move it once every target serves autoscaling/v2", to))
	}
	if from != "autoscaling/v2beta1" {
		return
	}
	for _, metric := range e.items(spec.Child("metrics")) {
		obj := metric.Child("object")
		e.move(obj.Child("target"), obj.Child("describedObject"))
		for _, name := range []string{"resource", "containerResource", "pods", "object", "external"} {
			source := metric.Child(name)
			e.move(source.Child("metricName"), source.Child("metric", "name"))
			e.move(source.Child("selector"), source.Child("metric", "selector"))
			e.move(source.Child("metricSelector"), source.Child("metric", "selector"))
			for _, target := range [][3]string{
				{"targetAverageUtilization", "averageUtilization", "Utilization"},
				{"targetAverageValue", "averageValue", "AverageValue"},
				{"averageValue", "averageValue", "AverageValue"},
				{"targetValue", "value", "Value"},
			} {
				if e.get(source.Child(target[0])) != nil {
					e.setDefault(target[2], source.Child("target", "type"))
					e.move(source.Child(target[0]), source.Child("target", target[1]))
				}
			}
		}
	}
}

func convertBinding(e *editor, from, _ string) {
	if from != "rbac.authorization.k8s.io/v1alpha1" {
		return
	}
	e.each(e.items(object.NewPath("subjects")), func(e *editor, subject object.Path) {
		e.remove(subject.Child("apiVersion"))
		if e.get(subject.Child("kind")) == "User" && e.get(subject.Child("name")) == "*" {
			e.set("Group", subject.Child("kind"))
			e.set("system:authenticated", subject.Child("name"))
		}
	})
}

func convertWebhooks(e *editor, _, _ string) {
	e.each(e.items(object.NewPath("webhooks")), func(e *editor, webhook object.Path) {
		if effects := e.get(webhook.Child("sideEffects")); effects != "None" && effects != "NoneOnDryRun" {
			e.leave(fmt.Errorf("v1 needs sideEffects to be None or NoneOnDryRun, which only the author of %v can promise",
				e.get(webhook.Child("name"))))
		}
		e.setDefault("Ignore", webhook.Child("failurePolicy"))
		e.setDefault("Exact", webhook.Child("matchPolicy"))
		e.setDefault(int64(30), webhook.Child("timeoutSeconds"))
		e.setDefault([]any{"v1beta1"}, webhook.Child("admissionReviewVersions"))
	})
}

func convertPolicyBinding(e *editor, from, _ string) {
	if strings.HasSuffix(from, "/v1alpha1") && e.get(spec.Child("paramRef")) != nil {
		e.setDefault("Deny", spec.Child("paramRef", "parameterNotFoundAction"))
	}
}

func convertSigningRequest(e *editor, _, _ string) {
	if e.get(spec.Child("signerName")) == nil {
		e.leave(errors.New("v1 needs a signerName: choose who is to sign it"))
	}
	e.setDefault([]any{"digital signature", "key encipherment"}, spec.Child("usages"))
}

func convertEndpointSlice(e *editor, _, _ string) {
	e.each(e.items(object.NewPath("endpoints")), func(e *editor, endpoint object.Path) {
		topology := endpoint.Child("topology")
		e.move(topology.Child("topology.kubernetes.io/zone"), endpoint.Child("zone"))
		if hostname := topology.Child("kubernetes.io/hostname"); e.get(hostname) == e.get(endpoint.Child("nodeName")) {
			e.remove(hostname)
		} else {
			e.move(hostname, endpoint.Child("nodeName"))
		}
		if others := object.Field[object.Document](e.get(topology)); len(others) > 0 {
			e.leave(fmt.Errorf("v1 has no place for the topology key %s", slices.Min(slices.Collect(maps.Keys(others)))))
		}
		e.remove(topology)
	})
}

func convertPriorityLevel(e *editor, _, to string) {
	shares := spec.Child("limited", "assuredConcurrencyShares")
	if !strings.HasSuffix(to, "/v1beta3") && !strings.HasSuffix(to, "/v1") {
		return
	}
	e.move(shares, shares.Parent().Child("nominalConcurrencyShares"))
	shares = shares.Parent().Child("nominalConcurrencyShares")
	// Before v1, zero stood for the default, unless an annotation said otherwise.
	keepsZero := object.NewPath("metadata", "annotations", "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares")
	if strings.HasSuffix(to, "/v1") && e.get(keepsZero) != nil {
		e.remove(keepsZero)
	} else if e.get(keepsZero) == nil && e.get(shares) == int64(0) {
		e.set(int64(30), shares)
	}
}

func convertRuntimeClass(e *editor, from, _ string) {
	if from != "node.k8s.io/v1alpha1" {
		return
	}
	e.move(spec.Child("runtimeHandler"), object.NewPath("handler"))
	e.move(spec.Child("overhead"), object.NewPath("overhead"))
	e.move(spec.Child("scheduling"), object.NewPath("scheduling"))
	if len(object.Field[object.Document](e.get(spec))) == 0 {
		e.remove(spec)
	}
}

func convertAccessReview(e *editor, _, _ string) { e.move(spec.Child("group"), spec.Child("groups")) }
