//go:build bench

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// weights says how often each sample of a kind comes up, roughly as in an application repository. The rest come once.
var weights = map[string]int{
	"ConfigMap": 8, "Deployment": 6, "Service": 4, "ServiceAccount": 4, "Ingress": 3, "Secret": 2, "StatefulSet": 2,
	"CronJob": 2, "NetworkPolicy": 2, "Role": 2, "RoleBinding": 2, "PodDisruptionBudget": 2,
}

// workload returns distinct, valid objects, 200 to a namespace.
func workload(b *testing.B, count int) []object.Document {
	text, err := os.ReadFile(filepath.Join(repository, "testdata", "bench", "objects.yaml"))
	must(b, err)
	var pool []object.Document
	for turn := range 8 {
		for _, sample := range manifest.Parse("samples", text, nil) {
			if turn < max(weights[sample.Ref.Kind], 1) {
				pool = append(pool, sample.Content)
			}
		}
	}
	objects := make([]object.Document, count)
	for n := range objects {
		obj := runtime.DeepCopyJSON(pool[n%len(pool)])
		metadata := object.Field[object.Document](obj, "metadata")
		metadata["name"], metadata["namespace"] = fmt.Sprint(metadata["name"], "-", n), fmt.Sprint("team-", n/200)
		for _, container := range object.Field[[]any](obj, "spec", "template", "spec", "containers") {
			variable := object.Document{"name": "BUILD_NUMBER", "value": fmt.Sprint("b", n)}
			object.Field[object.Document](container)["env"] = append(object.Field[[]any](container, "env"), variable)
		}
		objects[n] = obj
	}
	return objects
}

// writeFiles writes objects as YAML, perFile to a file, into a new folder that it returns.
func writeFiles(b *testing.B, objects []object.Document, perFile int) string {
	folder, n := b.TempDir(), 0
	for chunk := range slices.Chunk(objects, perFile) {
		var text bytes.Buffer
		for _, obj := range chunk {
			document, err := yaml.Marshal(obj)
			must(b, err)
			text.WriteString("---\n" + string(document))
		}
		file := filepath.Join(folder, fmt.Sprint("group-", n/40), fmt.Sprintf("app-%d.yaml", n))
		must(b, os.MkdirAll(filepath.Dir(file), 0o700))
		must(b, os.WriteFile(file, text.Bytes(), 0o600))
		n++
	}
	return folder
}

func parsed(format string, args ...any) object.Document {
	return manifest.Parse("generated", fmt.Appendf(nil, format, args...), nil)[0].Content
}

// fleetFor returns members on three releases that each get every object, with overrides by region
// and by environment for all workloads, and by name for one Deployment in ten.
func fleetFor(objects []object.Document, members int) (fleet []object.Document) {
	const policy = "{apiVersion: policy.karmada.io/v1alpha1, kind: %s, metadata: %s, spec: {resourceSelectors: [%s], %s}}"
	const workloads = "{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}, " +
		"{apiVersion: apps/v1, kind: DaemonSet}"
	for n := range members {
		fleet = append(fleet, parsed(`{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: member-%d,
  labels: {env: %s}},
 spec: {syncMode: Push, region: region-%d}, status: {kubernetesVersion: v1.%d.1}}`, n, []string{"staging",
			"prod"}[min(n%5, 1)], n%4, 34+n%3))
	}
	var kinds, regions string
	deployments := 0
	for _, obj := range objects {
		ref := object.RefOf(obj)
		if selector := fmt.Sprintf("{apiVersion: %s, kind: %s}, ", ref.APIVersion, ref.Kind); !strings.Contains(kinds,
			selector) {
			kinds += selector
		}
		if ref.Kind != "Deployment" {
			continue
		}
		if deployments++; deployments%10 == 0 {
			var rules string
			for k := range 5 {
				rules += fmt.Sprintf("{targetCluster: {clusterNames: [member-%d]}, overriders: {plaintext: [{path: "+
					"/spec/replicas, operator: replace, value: %d}]}}, ", (deployments/10+k)%members, 7+k)
			}
			fleet = append(fleet, parsed(policy, "OverridePolicy",
				fmt.Sprintf("{name: %s, namespace: %s}", ref.Name, ref.Namespace),
				"{apiVersion: apps/v1, kind: Deployment, name: "+ref.Name+"}", "overrideRules: ["+rules+"]"))
		}
	}
	for n := range 4 {
		regions += fmt.Sprintf(`{targetCluster: {fieldSelector: {matchExpressions: [{key: region, operator: In,
  values: [region-%d]}]}},
 overriders: {imageOverrider: [{component: Registry, operator: replace, value: mirror-%[1]d.example}]}}, `, n)
	}
	return append(fleet,
		parsed(policy, "ClusterPropagationPolicy", "{name: everywhere}", kinds, "placement: {}"),
		parsed(policy, "ClusterOverridePolicy", "{name: mirror}", workloads, "overrideRules: ["+regions+"]"),
		parsed(policy, "ClusterOverridePolicy", "{name: staging}", workloads,
			`overrideRules: [{targetCluster: {labelSelector: {matchLabels: {env: staging}}}, overriders: {labelsOverrider: `+
				`[{operator: add, value: {stage: "true"}}]}}]`))
}

// customWorkload returns five CRDs that each hold a whole Deployment spec and CEL rules, as operators' do, and
// their resources.
func customWorkload(b *testing.B, exported string, count int) (crds, resources []object.Document) {
	text, err := os.ReadFile(filepath.Join(exported, "deployment-apps-v1.json"))
	must(b, err)
	var deployment object.Document
	must(b, json.Unmarshal(text, &deployment))
	spec := structural(object.Field[object.Document](deployment, "properties", "spec"))
	rule := func(text string, keys ...string) {
		schema := object.Field[object.Document](spec, keys...)
		schema["x-kubernetes-validations"] = append(object.Field[[]any](schema, "x-kubernetes-validations"),
			object.Document{"rule": text})
	}
	containers := []string{"properties", "template", "properties", "spec", "properties", "containers"}
	rule("!has(self.replicas) || self.replicas <= 100")
	rule("!has(self.strategy) || !has(self.strategy.type) || self.strategy.type != 'Recreate' || " +
		"!has(self.strategy.rollingUpdate)")
	rule("self.all(a, self.exists_one(b, a.name == b.name))", containers...)
	rule("has(self.image) && !self.image.endsWith(':latest')", append(containers, "items")...)
	rule("self.all(e, !has(e.value) || !has(e.valueFrom))", append(containers, "items", "properties", "env")...)
	for n := range 5 {
		crd := parsed(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: app%ds.example.com}, spec: {group: example.com,
 scope: Namespaced, names: {kind: App%[1]d, plural: app%[1]ds}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object}}}]}}`, n)
		crds = append(crds, object.NewPath("spec", "versions").Item(0).Child("schema", "openAPIV3Schema", "properties",
			"spec").Set(crd, spec))
	}
	for _, obj := range workload(b, 4*count) {
		if obj["kind"] == "Deployment" && len(resources) < count {
			obj["apiVersion"], obj["kind"] = "example.com/v1", fmt.Sprint("App", len(resources)%len(crds))
			resources = append(resources, obj)
		}
	}
	return crds, resources
}

// structural turns an exported JSON Schema into a CRD's.
func structural(schema object.Document) object.Document {
	out := object.Document{"description": "A sentence of about the length that a generated description has, since " +
		"those are most of a large CRD."}
	switch types := object.Field[[]any](schema, "type"); {
	case len(types) > 2:
		out["x-kubernetes-int-or-string"] = true
	case len(types) == 0:
		out["x-kubernetes-preserve-unknown-fields"] = true
	case types[0] == "array":
		out["type"], out["maxItems"], out["items"] = "array", 64, structural(object.Field[object.Document](schema, "items"))
	case types[0] == "string":
		out["type"], out["maxLength"] = "string", 1024
	default:
		out["type"] = types[0]
	}
	if values := object.Field[object.Document](schema, "additionalProperties"); values != nil {
		out["additionalProperties"] = structural(values)
	}
	for name, property := range object.Field[object.Document](schema, "properties") {
		out = object.NewPath("properties", name).Set(out, structural(object.Field[object.Document](property)))
	}
	if required := schema["required"]; required != nil {
		out["required"] = required
	}
	return out
}

// admissionRules returns rules for each of the workload's namespaces.
func admissionRules(b *testing.B, namespaces int) (rules []object.Document) {
	text, err := os.ReadFile(filepath.Join(repository, "testdata", "bench", "admission.yaml"))
	must(b, err)
	for _, sample := range manifest.Parse("rules", text, nil) {
		if sample.Ref.Kind == "ValidatingAdmissionPolicy" {
			for n := range 4 {
				name := fmt.Sprint(sample.Ref.Name, "-", n)
				policy := object.NewPath("metadata", "name").Set(sample.Content, name)
				rules = append(rules, object.NewPath("spec", "validations").Item(0).Child("message").Set(policy, name),
					parsed(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
  metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`, name))
			}
			continue
		}
		key := map[bool]string{true: "name", false: "namespace"}[sample.Ref.Kind == "Namespace"]
		for n := range namespaces {
			rules = append(rules, object.NewPath("metadata", key).Set(sample.Content, fmt.Sprint("team-", n)))
		}
	}
	return rules
}
