package manifest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// toolGroups are the API groups of files that a tool reads itself and no cluster serves.
var toolGroups = map[string]string{
	"apiserver.k8s.io":                     "kube-apiserver",
	"audit.k8s.io":                         "kube-apiserver",
	"backstage.io":                         "Backstage",
	"chainsaw.kyverno.io":                  "Chainsaw",
	"cli.kyverno.io":                       "the Kyverno CLI",
	"config.kubernetes.io":                 "Kustomize",
	"ctlptl.dev":                           "ctlptl",
	"eksctl.io":                            "eksctl",
	"k3d.io":                               "k3d",
	"kind.sigs.k8s.io":                     "kind",
	"kind.x-k8s.io":                        "kind",
	"kpt.dev":                              "kpt",
	"kubeadm.k8s.io":                       "kubeadm",
	"kuttl.dev":                            "KUTTL",
	"skaffold":                             "Skaffold",
	"tanka.dev":                            "Tanka",
	"test.gatekeeper.sh":                   "gator",
	"vendir.k14s.io":                       "vendir",
	"viaduct.ai":                           "KSOPS",
	"krew.googlecontainertools.github.com": "krew",
}

// whySkipped returns the reason for which a document is not for a cluster, or "" if it is.
func whySkipped(obj *object.Object, inList bool) string {
	ref, content := obj.Ref, obj.Content
	localConfig := object.Field[any](content, "metadata", "annotations", "config.kubernetes.io/local-config")
	switch group := ref.Group(); {
	case hasEncryptedKind(ref):
		return "its apiVersion or kind is encrypted with SOPS: pipe `sops decrypt` in"
	case toolGroups[group] != "":
		return "configuration for " + toolGroups[group]
	case ref.APIVersion == "builtin" || group == "kustomize.config.k8s.io":
		return "configuration for Kustomize"
	case strings.HasSuffix(group, ".config.k8s.io"):
		return "configuration for a Kubernetes component"
	case ref.Kind == "Config" && (ref.APIVersion == "v1" || ref.APIVersion == ""):
		return "a kubeconfig"
	case ref.Kind == "Policy" && ref.APIVersion == "v1" && content["metadata"] == nil:
		return "configuration for kube-scheduler"
	case ref.Kind == "CustomResourceStateMetrics" && ref.APIVersion == "":
		return "configuration for kube-state-metrics"
	case ref.APIVersion == "v1alpha1" && content["metadata"] == nil && content["spec"] == nil:
		return "configuration for Talos"
	case localConfig != nil && localConfig != "false":
		return "marked config.kubernetes.io/local-config"
	case !inList && !isMeantAsObject(obj):
		return finding.NotKubernetes
	}
	return ""
}

// identityShapes tell the values of apiVersion and kind from what other tools keep under those keys.
var identityShapes = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"apiVersion": regexp.MustCompile(`^([\w.-]+/)?v\d+\w*$`),
		"kind":       regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`),
	}
})

// isMeantAsObject reports whether a document has two of the three marks of an object: apiVersion, kind and a body.
func isMeantAsObject(obj *object.Object) bool {
	content := obj.Content
	hasBody := content["metadata"] != nil || content["spec"] != nil || content["items"] != nil
	if obj.Ref.APIVersion != "" && obj.Ref.Kind != "" && hasBody {
		return true
	}
	marks := 0
	for field := range identityShapes() {
		if keyMeantAs(field, content) != "" {
			marks++
		}
	}
	_, hasAPIVersion := content["apiVersion"]
	_, hasKind := content["kind"]
	if hasAPIVersion && hasKind {
		marks++
	}
	return marks >= 2 || marks == 1 && hasBody
}

// keyMeantAs returns the key that is field or a typo of it, and holds the kind of value that field does.
func keyMeantAs(field string, content object.Document) string {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(content)), func(key string) bool {
		return !identityShapes()[field].MatchString(object.Field[string](content, key))
	})
	return finding.Closest(field, keys)
}

// missingIdentity says what is wrong with the apiVersion and kind of an object that lacks one.
func missingIdentity(obj *object.Object) []finding.Finding {
	if obj.Content == nil {
		return []finding.Finding{finding.MissingKind.At(nil, "an item of a List must be an object")}
	}
	var findings []finding.Finding
	for _, field := range []string{"apiVersion", "kind"} {
		path := object.NewPath(field)
		value, isSet := obj.Content[field]
		if object.Field[string](value) != "" {
			continue
		}
		found := finding.MissingKind.At(path, "%s is missing", field).WithHint("add %s at the top level of the object", field)
		if key := keyMeantAs(field, obj.Content); isSet {
			found = finding.MissingKind.At(path, "%s must be a name, but it is %s",
				field, finding.Describe(obj.Content, path, value))
		} else if key != "" {
			found = finding.MissingKind.At(object.NewPath(key), "%s is missing, and %s is not a field",
				field, finding.Quote(key)).WithHint("did you mean %q?", field)
			found.Fix = &finding.SuggestedFix{Action: finding.RenameKey, Text: field}
		}
		findings = append(findings, found)
	}
	return findings
}
