//go:build bench

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// repeated writes a text n times, with its number in place of each %.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "%", fmt.Sprint(i)))
	}
	return all.String()
}

const (
	grownDeployment = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d%}\nspec:\n" +
		"  selector: {matchLabels: {app: a}}\n  template:\n    metadata: {labels: {app: a}}\n    spec:\n" +
		"      containers:\n      - name: app\n        image: app:1\n        env:\n        - {name: A, value: a}\n"
	grownSlip   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%}, data: {a: %}}\n"
	grownPolicy = "---\napiVersion: policy.karmada.io/v1alpha1\nmetadata: {name: all}\nspec:\n" +
		"  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]\n"
)

// grownFleet has 20 Deployments on some members, under override rules.
func grownFleet(members int, rules string) map[string]string {
	return map[string]string{"fleet.yaml": repeated(members, "---\n{apiVersion: cluster.karmada.io/v1alpha1, "+
		"kind: Cluster, metadata: {name: m%}, spec: {syncMode: Push}, status: {kubernetesVersion: v1.34.3}}\n") +
		repeated(20, grownDeployment) + grownPolicy + "  placement: {}\nkind: PropagationPolicy\n" +
		grownPolicy + "  overrideRules:\n" + rules + "kind: OverridePolicy\n"}
}

func addVariable(name, value string) string {
	return "  - overriders: {plaintext: [{path: /spec/template/spec/containers/0/env/-, operator: add, " +
		"value: {name: " + name + ", value: " + value + "}}]}\n"
}

// numbered returns n files, with each one's number in place of every % in its name and text.
func numbered(n int, name, text string) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[strings.ReplaceAll(name, "%", fmt.Sprint(i))] = strings.ReplaceAll(text, "%", fmt.Sprint(i))
	}
	return files
}

// axes are the ways in which an input grows. Each is timed at its size, and at ten times that.
var axes = []struct {
	name, command string
	size, exit    int
	files         func(n int) map[string]string
}{
	{"ingress-rules", "fix", 200, 1, func(n int) map[string]string {
		return map[string]string{"a.yaml": "apiVersion: networking.k8s.io/v1beta1\nkind: Ingress\nmetadata: {name: a}\n" +
			"spec:\n  rules:\n" + repeated(n, "  - host: h%.example.com\n    http:\n      paths:\n      - backend:\n"+
			"          serviceName: s\n          servicePort: 80\n")}
	}},
	{"list-slips", "fix", 200, 1, func(n int) map[string]string {
		return map[string]string{"a.yaml": "apiVersion: v1\nkind: List\nitems:\n" + repeated(n, "- "+grownSlip)}
	}},
	{"env-slips", "fix", 200, 1, func(n int) map[string]string {
		return map[string]string{"a.yaml": repeated(1, grownDeployment) + repeated(n, "        - {name: E%, value: %}\n")}
	}},
	{"override-rules", "check", 100, 1, func(n int) map[string]string {
		return grownFleet(3, addVariable("X", "1")+repeated(n-1, addVariable("X%", "v")))
	}},
	{"faulty-rules", "check", 100, 1, func(n int) map[string]string {
		return grownFleet(3, repeated(n, addVariable("X%", "%")))
	}},
	{"members", "check", 100, 0, func(n int) map[string]string {
		return grownFleet(n, repeated(n, addVariable("X%", "v")+"    targetCluster: {clusterNames: [m%]}\n"))
	}},
	{"ignores", "check", 200, 0, func(n int) map[string]string {
		files := numbered(n, "apps/%.yaml", grownSlip)
		files[configName] = "ignore:\n" + repeated(n, "- {rule: wrong-type, file: apps/%.yaml}\n")
		return files
	}},
	// Aliases past this size are refused.
	{"config-aliases", "check", 9, 0, func(n int) map[string]string {
		return map[string]string{
			"a.yaml":   repeated(1, grownDeployment),
			configName: "ignore:\n- name: &n [" + repeated(n, "n%, ") + "]\n" + repeated(n, "- name: *n\n"),
		}
	}},
	{"rivals", "check", 200, 0, func(n int) map[string]string {
		return numbered(n, "clusters/%/a.yaml", repeated(1, grownDeployment)+
			strings.Replace(grownPolicy, "all", "p%", 1)+"kind: OverridePolicy\n")
	}},
}

func BenchmarkGrowth(b *testing.B) {
	for _, axis := range axes {
		b.Run(axis.name, func(b *testing.B) {
			run := func(n int) process {
				folder, files := b.TempDir(), axis.files(n)
				files[configName] = cmp.Or(files[configName], "ignore: []\n")
				for name, text := range files {
					must(b, os.MkdirAll(filepath.Join(folder, filepath.Dir(name)), 0o700))
					must(b, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
				}
				p := fleetvet(axis.command, "--config", filepath.Join(folder, configName), folder)
				p.exit = axis.exit
				return p
			}
			scale(b, fmt.Sprint(axis.name, ", ", 10*axis.size), 3, run(10*axis.size), run(axis.size))
		})
	}
}

// BenchmarkGatewayAPI races on copies of the examples in the checkout of kubernetes-sigs/gateway-api at $GATEWAY_API.
// $FLUX_SCHEMA is the path of that program, if it is to run too.
func BenchmarkGatewayAPI(b *testing.B) {
	checkout := os.Getenv("GATEWAY_API")
	if checkout == "" {
		b.Skip("GATEWAY_API names no folder")
	}
	read := func(kindOf func(object.Ref) bool, patterns ...string) (files []string, docs []object.Document) {
		for _, pattern := range patterns {
			matches, err := filepath.Glob(filepath.Join(checkout, pattern))
			must(b, err)
			for _, file := range matches {
				text, err := os.ReadFile(file)
				must(b, err)
				for _, obj := range manifest.Parse(file, text, nil) {
					if kindOf(obj.Ref) {
						files, docs = append(files, file), append(docs, obj.Content)
					}
				}
			}
		}
		return files, docs
	}
	crds, _ := read(func(ref object.Ref) bool { return ref.Kind == "CustomResourceDefinition" },
		"config/crd/standard/*.yaml")
	_, examples := read(func(ref object.Ref) bool { return ref.Group() == "gateway.networking.k8s.io" },
		"examples/standard/*.yaml", "examples/standard/*/*.yaml")
	resources := make([]object.Document, 2000)
	for n := range resources {
		example := examples[n%len(examples)]
		resources[n] = object.NewPath("metadata", "name").Set(example, fmt.Sprint(object.RefOf(example).Name, "-", n))
	}
	const work = "2,000 Gateway API resources, real CRDs"
	folder, location := writeFiles(b, resources, 5), []string{"--schema-location", filepath.Dir(crds[0])}
	ours, theirs := fleetvet(slices.Concat([]string{"check", folder}, location)...), newPeer(b, location...).check(folder)
	theirs.exit = -1 // it applies no defaults, and so refuses one example
	m := sideBySide(b, 11, ours, theirs)
	printRow(work, m[0], "kubeconform", m[1])

	if program := os.Getenv("FLUX_SCHEMA"); program != "" {
		catalog := b.TempDir()
		must(b, exec.Command(program, append([]string{"extract", "crd", "-d", catalog}, crds...)...).Run())
		theirs.args = []string{program, "validate", folder, "--schema-location", catalog}
		m = sideBySide(b, 7, ours, theirs)
		printRow(work, m[0], "flux-schema", m[1])
	}
}
