package references

import (
	"cmp"
	"slices"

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
