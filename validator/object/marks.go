package object

import "strings"

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// FluxSubstitute is the label or annotation that turns off Flux's substitution of variables.
const FluxSubstitute = fluxPrefix + "substitute"

// HasSyncOption reports whether an object itself gives Argo CD an option, such as "Replace=true".
func HasSyncOption(doc Document, option string) bool {
	options := Field[string](doc, "metadata", "annotations", "argocd.argoproj.io/sync-options")
	for given := range strings.SplitSeq(options, ",") {
		if strings.TrimSpace(given) == option {
			return true
		}
	}
	return false
}

// HasFluxMark reports whether an object has one of kustomize-controller's switches for applying and pruning, such as
// "prune" and "disabled". It may be a label or an annotation, and its value in any case.
func HasFluxMark(doc Document, name, value string) bool {
	return strings.EqualFold(Field[string](doc, "metadata", "labels", fluxPrefix+name), value) ||
		strings.EqualFold(Field[string](doc, "metadata", "annotations", fluxPrefix+name), value)
}

// DisablesSubstitution reports whether Flux leaves an object's variables alone. This switch must be in lower case.
func DisablesSubstitution(doc Document) bool {
	return Field[string](doc, "metadata", "labels", FluxSubstitute) == "disabled" ||
		Field[string](doc, "metadata", "annotations", FluxSubstitute) == "disabled"
}

// DisablesDecryption reports whether Flux applies an object as it is encrypted. This switch must be an annotation.
func DisablesDecryption(doc Document) bool {
	return strings.EqualFold(Field[string](doc, "metadata", "annotations", fluxPrefix+"decrypt"), "disabled")
}
