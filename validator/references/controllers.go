package references

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// claimsOfSet stands for the claims of a StatefulSet's pods, as the kind of an address whose name lacks the ordinal.
const claimsOfSet = "claims"

// madeFor returns the objects that well-known controllers make for an object.
func madeFor(obj *object.Object) (made []address) {
	doc, own := obj.Content, obj.Ref.Name
	add := func(kind, name string) {
		if name != "" {
			made = append(made, address{kind, namespaceOf(obj.Ref), name})
		}
	}
	switch obj.Ref.Kind {
	case "ExternalSecret":
		add(secret, cmp.Or(object.Field[string](doc, "spec", "target", "name"), own))
	case "SealedSecret":
		add(secret, own)
		add(secret, object.Field[string](doc, "spec", "template", "metadata", "name"))
	case "Certificate":
		add(secret, object.Field[string](doc, "spec", "secretName"))
	case service:
		const servingCertificate = "service.beta.openshift.io/serving-cert-secret-name"
		add(secret, object.Field[string](doc, "metadata", "annotations", servingCertificate))
	case "Ingress":
		if isMarked(doc["metadata"], "cert-manager.io/", "tls-acme") {
			for _, tls := range object.Field[[]any](doc, "spec", "tls") {
				add(secret, object.Field[string](tls, "secretName"))
			}
		}
	case "StatefulSet":
		for _, template := range object.Field[[]any](doc, "spec", "volumeClaimTemplates") {
			add(claimsOfSet, object.Field[string](template, "metadata", "name")+"-"+own)
		}
	}
	return made
}

// alwaysThere reports whether Kubernetes, or a common add-on, puts an object of that name in every namespace.
func alwaysThere(at address) bool {
	switch at.kind {
	case account:
		return at.name == "default"
	case configMap:
		return slices.Contains([]string{"kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"}, at.name)
	}
	return at == address{service, "default", "kubernetes"}
}

// passiveKinds are the ends of the custom kinds, with their groups, that make nothing, or only what madeFor knows.
var passiveKinds = []string{
	"Route." + gatewayGroup, "Grant." + gatewayGroup, "Policy." + gatewayGroup, ".istio.io", ".karmada.io",
	"Monitor.monitoring.coreos.com", "Rule.monitoring.coreos.com", ".traefik.io", ".traefik.containo.us", ".keda.sh",
	"NetworkPolicy.cilium.io", ".route.openshift.io", ".cloud.google.com", ".networking.gke.io",
	"Certificate.cert-manager.io", "SealedSecret.bitnami.com", "Issuer.cert-manager.io", "Store.external-secrets.io",
	".image.toolkit.fluxcd.io", ".notification.toolkit.fluxcd.io", ".source.toolkit.fluxcd.io",
}

// mayMakeObjects reports whether an operator that we know nothing of may act on the object.
func (e *entry) mayMakeObjects() bool {
	return e.isCustom && e.kind != "ExternalSecret.external-secrets.io" &&
		!slices.ContainsFunc(passiveKinds, func(end string) bool { return strings.HasSuffix(e.kind, end) })
}

// hearsay is what the scope's objects say in fields whose meaning we do not know.
type hearsay struct {
	// mentioned holds each word that may be the name of an object in use.
	mentioned map[string]bool
	// ofOperators and ofJobs hold each word that may be the name of something that one of those makes.
	ofOperators, ofJobs map[string]bool
	// operands holds the names of the objects that operators act on, after which they name what they make.
	operands map[string]bool
}

// readHearsay decodes the scope's custom resources and workloads again, so it waits until there is a suspicion.
func readHearsay(entries []*entry) hearsay {
	h := hearsay{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, e := range entries {
		switch {
		case e.mayMakeObjects():
			h.operands[e.name] = true
			addWords(withoutMetadata(e), h.mentioned, h.ofOperators)
		case e.isCustom:
			addWords(withoutMetadata(e), h.mentioned)
		case e.pods != nil:
			sets := []map[string]bool{h.mentioned}
			if strings.HasSuffix(e.kind, "Job") {
				sets = append(sets, h.ofJobs)
			}
			addWords(commandLines(e), sets...)
		}
	}
	return h
}

func withoutMetadata(e *entry) any {
	return object.NewPath("metadata").Delete(e.reread().Content)
}

// commandLines returns the commands, arguments and plain variables of a workload's containers.
func commandLines(e *entry) (values []any) {
	pod, _ := object.PodSpecPath(e.kind).Get(e.reread().Content)
	for _, container := range containersOf(pod) {
		values = append(values, object.Field[any](container, "command"), object.Field[any](container, "args"))
		for _, variable := range object.Field[[]any](container, "env") {
			values = append(values, object.Field[any](variable, "value"))
		}
	}
	return values
}

func containersOf(pod any) []any {
	return slices.Concat(object.Field[[]any](pod, "containers"), object.Field[[]any](pod, "initContainers"))
}

func addWords(root any, sets ...map[string]bool) {
	endsName := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' }
	object.Walk(root, func(_ object.Path, value any) {
		for word := range strings.FieldsFuncSeq(object.Field[string](value), endsName) {
			for _, set := range sets {
				set[word] = true
			}
		}
	})
}

// mayMake reports whether an operator or a Job of the scope may make an object of that name.
func (h hearsay) mayMake(at address) bool {
	if h.ofOperators[at.name] || h.operands[at.name] || h.ofJobs[at.name] && (at.kind == secret || at.kind == configMap) {
		return true
	}
	return slices.ContainsFunc(partsOf(at.name), func(part string) bool {
		return h.operands[part] || slices.ContainsFunc(partsOf(part), func(inner string) bool { return h.operands[inner] })
	})
}
