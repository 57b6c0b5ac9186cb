package references

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	gatewayGroup = "gateway.networking.k8s.io"
	autoscaler   = "HorizontalPodAutoscaler"
)

// A reference asks for an object or, right after one that does, for one of its keys or ports.
type reference struct {
	address
	// key is that of a ConfigMap or Secret, or the name of a port.
	key    string
	number int32
	// isOptional marks one that only shows the object to be in use.
	isOptional bool
}

func (r reference) isPart() bool { return r.key != "" || r.number != 0 }

func (r reference) port() intstr.IntOrString {
	if r.key != "" {
		return intstr.FromString(r.key)
	}
	return intstr.FromInt32(r.number)
}

// A reader goes through the fields of an object that hold references. Its path is that of the node at hand.
type reader struct {
	namespace string
	path      object.Path
	visit     func(reference, object.Path)
}

// eachReference visits the references of an object, in a fixed order. A path is valid only during its visit.
func eachReference(obj *object.Object, visit func(reference, object.Path)) {
	r := reader{namespace: namespaceOf(obj.Ref), visit: visit}
	switch kind, group, doc := obj.Ref.Kind, obj.Ref.Group(), obj.Content; {
	case group == gatewayGroup && strings.HasSuffix(kind, "Route"):
		r.each(doc, r.inRouteRule, "spec", "rules", "*")
	case !isBuiltIn(group):
	case object.PodSpecPath(kind) != nil:
		r.path = append(make(object.Path, 0, 12), object.PodSpecPath(kind)...)
		pod, _ := r.path.Get(doc)
		r.inPod(pod, object.Field[[]any](doc, "spec", "volumeClaimTemplates"))
		r.path = r.path[:0]
		r.name(doc["spec"], service, "serviceName", true)
	case kind == "Ingress":
		r.each(doc, r.inIngressBackend, "spec", "defaultBackend")
		r.each(doc, r.inIngressBackend, "spec", "backend")
		r.each(doc, r.inIngressBackend, "spec", "rules", "*", "http", "paths", "*", "backend")
		// Without its Secret, a controller serves its default certificate.
		r.each(doc, func(tls any) { r.name(tls, secret, "secretName", true) }, "spec", "tls", "*")
	case kind == autoscaler:
		r.each(doc, r.inScaleTarget, "spec", "scaleTargetRef")
	case kind == account:
		r.each(doc, func(item any) { r.name(item, secret, "name", true) }, "imagePullSecrets", "*")
		r.each(doc, func(item any) { r.name(item, secret, "name", true) }, "secrets", "*")
	}
}

// each visits what is under keys, where "*" stands for every item of a list.
func (r *reader) each(node any, visit func(any), keys ...string) {
	switch depth := len(r.path); {
	case node == nil:
	case len(keys) == 0:
		visit(node)
	case keys[0] == "*":
		for i, item := range object.Field[[]any](node) {
			r.path = append(r.path, object.PathStep{Index: i, IsIndex: true})
			r.each(item, visit, keys[1:]...)
			r.path = r.path[:depth]
		}
	default:
		if child := object.Field[object.Document](node)[keys[0]]; child != nil {
			r.path = append(r.path, object.PathStep{Key: keys[0]})
			r.each(child, visit, keys[1:]...)
			r.path = r.path[:depth]
		}
	}
}

// name visits the reference that a map has under field, and returns it. Its name is empty if there is none.
func (r *reader) name(node any, kind, field string, isOptional bool) reference {
	to := address{kind, cmp.Or(object.Field[string](node, "namespace"), r.namespace), object.Field[string](node, field)}
	found := reference{address: to, isOptional: isOptional || !isName(to.name)}
	if optional := object.Field[any](node, "optional"); optional != nil && optional != false {
		found.isOptional = true
	}
	r.emit(found, field)
	return found
}

func (r *reader) emit(found reference, field string) {
	if found.name != "" {
		r.visit(found, append(r.path, object.PathStep{Key: field}))
	}
}

func (r *reader) key(node any, of reference) {
	if of.key = object.Field[string](node, "key"); of.key != "" && isLiteral(of.key) {
		r.emit(of, "key")
	}
}

func (r *reader) port(node any, field string, of reference) {
	port := portAt(node, field)
	if of.key, of.number = port.StrVal, port.IntVal; of.isPart() {
		r.emit(of, field)
	}
}

// portAt returns zero for a port that is not set or not known.
func portAt(node any, field string) intstr.IntOrString {
	if name := object.Field[string](node, field); isName(name) {
		return intstr.FromString(name)
	}
	return intstr.FromInt32(int32(object.Field[int64](node, field)))
}

// source returns a visitor of a map that names a ConfigMap or Secret, and perhaps keys of it.
func (r *reader) source(kind, field string) func(any) {
	return func(node any) {
		of := r.name(node, kind, field, false)
		r.key(node, of)
		r.each(node, func(item any) { r.key(item, of) }, "items", "*")
	}
}

func (r *reader) inPod(pod any, claimTemplates []any) {
	inConfigMap, inSecret := r.source(configMap, "name"), r.source(secret, "name")
	inContainer := func(container any) {
		r.each(container, func(from any) {
			r.each(from, inConfigMap, "configMapKeyRef")
			r.each(from, inSecret, "secretKeyRef")
		}, "env", "*", "valueFrom")
		r.each(container, inConfigMap, "envFrom", "*", "configMapRef")
		r.each(container, inSecret, "envFrom", "*", "secretRef")
	}
	r.each(pod, inContainer, "initContainers", "*")
	r.each(pod, inContainer, "containers", "*")
	r.each(pod, inSecret, "imagePullSecrets", "*")
	if r.name(pod, account, "serviceAccountName", false).name == "" {
		r.name(pod, account, "serviceAccount", false)
	}
	r.each(pod, func(volume any) {
		for _, template := range claimTemplates {
			if object.Field[string](template, "metadata", "name") == object.Field[string](volume, "name") {
				return // the StatefulSet's own claim takes its place
			}
		}
		r.each(volume, inConfigMap, "configMap")
		r.each(volume, r.source(secret, "secretName"), "secret")
		r.each(volume, inConfigMap, "projected", "sources", "*", "configMap")
		r.each(volume, inSecret, "projected", "sources", "*", "secret")
		r.each(volume, inSecret, "csi", "nodePublishSecretRef")
		r.each(volume, r.source(claim, "claimName"), "persistentVolumeClaim")
	}, "volumes", "*")
}

func (r *reader) inIngressBackend(backend any) {
	const action = "use-annotation" // with this port, AWS's controller takes the name for that of an annotation
	r.each(backend, func(to any) {
		of := r.name(to, service, "name", object.Field[string](to, "port", "name") == action)
		r.each(to, func(port any) {
			r.port(port, "name", of)
			r.port(port, "number", of)
		}, "port")
	}, "service")
	r.port(backend, "servicePort",
		r.name(backend, service, "serviceName", object.Field[string](backend, "servicePort") == action))
}

func (r *reader) inRouteRule(rule any) {
	inBackend := func(to any) {
		if object.Field[string](to, "group") == "" && cmp.Or(object.Field[string](to, "kind"), service) == service {
			r.port(to, "port", r.name(to, service, "name", object.Field[any](to, "weight") == int64(0)))
		}
	}
	r.each(rule, inBackend, "backendRefs", "*")
	r.each(rule, inBackend, "filters", "*", "requestMirror", "backendRef")
}

func (r *reader) inScaleTarget(target any) {
	to := object.Ref{APIVersion: object.Field[string](target, "apiVersion"), Kind: object.Field[string](target, "kind")}
	for _, kind := range servingKinds {
		if to.Kind == strings.ToLower(kind) { // which the controller takes too
			to.Kind = kind
		}
	}
	if to.Kind != "" && isLiteral(to.Kind) && isLiteral(to.APIVersion) && isBuiltIn(to.Group()) {
		r.name(target, to.Kind, "name", false)
	}
}
