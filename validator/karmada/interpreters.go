package karmada

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// The kinds whose replicas and dependencies Karmada reads with scripts that it bundles, by apiVersion.
var (
	bundledReplicas = map[string][]string{
		"apps.kruise.io/v1alpha1":  {"BroadcastJob", "CloneSet", "SidecarSet", "UnitedDeployment"},
		"apps.kruise.io/v1beta1":   {"StatefulSet"},
		"argoproj.io/v1alpha1":     {"Workflow"},
		"flink.apache.org/v1beta1": {"FlinkDeployment"},
		"kubeflow.org/v1":          {"Notebook"},
		"ray.io/v1":                {"RayService"},
	}
	bundledDependencies = map[string][]string{
		"apps.kruise.io/v1alpha1": {"AdvancedCronJob", "BroadcastJob", "CloneSet", "DaemonSet", "SidecarSet",
			"UnitedDeployment"},
		"apps.kruise.io/v1beta1":           {"StatefulSet"},
		"argoproj.io/v1alpha1":             {"Workflow"},
		"helm.toolkit.fluxcd.io/v2beta1":   {"HelmRelease"},
		"kubeflow.org/v1":                  {"PyTorchJob", "TFJob"},
		"kustomize.toolkit.fluxcd.io/v1":   {"Kustomization"},
		"ray.io/v1":                        {"RayJob", "RayService"},
		"source.toolkit.fluxcd.io/v1":      {"GitRepository"},
		"source.toolkit.fluxcd.io/v1beta2": {"Bucket", "HelmChart", "HelmRepository", "OCIRepository"},
	}
)

func isInterpreter(ref object.Ref) bool {
	return ref.APIVersion == configAPI &&
		(ref.Kind == "ResourceInterpreterCustomization" || ref.Kind == "ResourceInterpreterWebhookConfiguration")
}

// interpreted says which resource interpreter can change what members get of this kind, or returns "".
func (f *Fleet) interpreted(ref object.Ref, p *propagation) string {
	scripts, hooks := []string{"replicaResource", "replicaRevision"}, []string{"InterpretReplica", "ReviseReplica"}
	if p.PropagateDeps {
		scripts, hooks = append(scripts, "dependencyInterpretation"), append(hooks, "InterpretDependency")
	}
	for _, interpreter := range f.interpreters {
		spec := fields(interpreter.Content, "spec")
		scripted := text(spec, "target", "apiVersion") == ref.APIVersion && text(spec, "target", "kind") == ref.Kind &&
			slices.ContainsFunc(scripts, func(script string) bool { return fields(spec, "customizations", script) != nil })
		if scripted || slices.ContainsFunc(items(interpreter.Content, "webhooks"), func(webhook any) bool {
			return hooksInto(webhook, ref, hooks)
		}) {
			return interpreter.Ref.String() + " decides the replicas or dependencies of each " + ref.Kind
		}
	}
	if p.Placement.ReplicaScheduling.divides() && slices.Contains(bundledReplicas[ref.APIVersion], ref.Kind) ||
		p.PropagateDeps && slices.Contains(bundledDependencies[ref.APIVersion], ref.Kind) {
		return "a script that comes with Karmada decides the replicas or dependencies of each " + ref.Kind
	}
	return ""
}

func hooksInto(webhook any, ref object.Ref, operations []string) bool {
	version := ref.APIVersion[strings.LastIndex(ref.APIVersion, "/")+1:]
	return slices.ContainsFunc(items(webhook, "rules"), func(rule any) bool {
		covers := func(key string, wanted ...string) bool {
			return slices.ContainsFunc(texts(rule, key), func(value string) bool {
				return value == "*" || slices.Contains(wanted, value)
			})
		}
		return covers("operations", operations...) && covers("apiGroups", ref.Group()) && covers("apiVersions", version) &&
			covers("kinds", ref.Kind)
	})
}
