package references

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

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

// mentions are what the scope's objects say in fields whose meaning we do not know.
type mentions struct {
	// mentioned holds each word that may be the name of an object in use.
	mentioned map[string]bool
	// ofOperators and ofJobs hold each word that may be the name of something that one of those makes.
	ofOperators, ofJobs map[string]bool
	// operands holds the names of the objects that operators act on, after which they name what they make.
	operands map[string]bool
}

// readMentions decodes the scope's custom resources and workloads again, so it waits until there is a suspicion.
func readMentions(entries []*entry) mentions {
	m := mentions{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, e := range entries {
		switch {
		case e.mayMakeObjects():
			m.operands[e.name] = true
			addWords(withoutMetadata(e), m.mentioned, m.ofOperators)
		case e.isCustom:
			addWords(withoutMetadata(e), m.mentioned)
		case e.pods != nil:
			sets := []map[string]bool{m.mentioned}
			if strings.HasSuffix(e.kind, "Job") {
				sets = append(sets, m.ofJobs)
			}
			addWords(commandLines(e), sets...)
		}
	}
	return m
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
func (m mentions) mayMake(at address) bool {
	if m.ofOperators[at.name] || m.operands[at.name] || m.ofJobs[at.name] && (at.kind == secret || at.kind == configMap) {
		return true
	}
	return slices.ContainsFunc(partsOf(at.name), func(part string) bool {
		return m.operands[part] || slices.ContainsFunc(partsOf(part), func(inner string) bool { return m.operands[inner] })
	})
}
