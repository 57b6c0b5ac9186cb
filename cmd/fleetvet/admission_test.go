package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

func fixtureDocuments(t *testing.T, name string) (docs []object.Document) {
	for _, obj := range testenv.Objects(t, liveFixture(t, name)) {
		docs = append(docs, obj.Object)
	}
	return docs
}

func asYAML(t *testing.T, docs ...object.Document) string {
	var text strings.Builder
	for _, doc := range docs {
		encoded, err := yaml.Marshal(doc)
		must(t, err)
		text.WriteString("---\n" + string(encoded))
	}
	return text.String()
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// admissionCases returns the rules of some namespaces, and one workload for each.
func admissionCases(t *testing.T, random *rand.Rand, count int) (rules, workloads []object.Document) {
	rules = fixtureDocuments(t, "admission-cluster")
	var policies []string
	for _, rule := range rules {
		if ref := object.RefOf(rule); strings.HasSuffix(ref.Kind, "Policy") && ref.Name != "ready" {
			policies = append(policies, ref.Name)
		}
	}
	menu, parts := fixtureDocuments(t, "admission-namespace"), fixtureDocuments(t, "admission-pod-parts")
	kinds, inNamespace := fixtureDocuments(t, "admission-workloads"), object.NewPath("metadata", "namespace")
	for n := range count {
		name := fmt.Sprint("case-", n)
		labels := object.Document{
			"team": "web", pick(random, policies...): "on", pick(random, policies...): "on",
			"pod-security.kubernetes.io/enforce":         pick(random, "privileged", "privileged", "baseline", "restricted"),
			"pod-security.kubernetes.io/enforce-version": pick(random, "latest", "v1.18", "v1.29"),
		}
		own := map[any]object.Document{
			"ServiceAccount": {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": object.Document{"name": "default"}},
			"ConfigMap":      menu[len(menu)-1],
		}
		for range 2 {
			rule := pick(random, menu...)
			own[rule["kind"]] = rule
		}
		rules = append(rules, object.Document{"apiVersion": "v1", "kind": "Namespace",
			"metadata": object.Document{"name": name, "labels": labels}})
		for _, rule := range own {
			rules = append(rules, inNamespace.Set(rule, name))
		}
		workload := inNamespace.Set(pick(random, kinds...), name)
		path := object.PodSpecPath(object.RefOf(workload).Kind)
		written, _ := path.Get(workload)
		spec := maps.Clone(object.Field[object.Document](written))
		for _, part := range []object.Document{pick(random, parts[:3]...), pick(random, parts...), pick(random, parts...)} {
			maps.Copy(spec, object.Field[object.Document](part, "spec"))
		}
		workloads = append(workloads, path.Set(workload, spec))
	}
	return rules, workloads
}

// refusalOf returns the server's refusal of an object, or of anything that is made of it.
func refusalOf(t *testing.T, server *testenv.Server, doc object.Document) error {
	obj := &unstructured.Unstructured{Object: doc}
	endpoint, err := server.Resource(obj)
	must(t, err)
	stored, err := endpoint.Create(t.Context(), obj, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return err
	}
	for _, child := range controller.Children(stored.Object, apiserver.Release) {
		err = errors.Join(err, refusalOf(t, server, child.Doc))
	}
	return err
}

// countAsEmpty does the work of the quota controller, without which a quota refuses everything.
func countAsEmpty(t *testing.T, client *testenv.Client, quota object.Document) {
	hard, used := object.Field[object.Document](quota, "spec", "hard"), object.Document{}
	for name := range hard {
		used[name] = "0"
	}
	status := object.Document{"hard": hard, "used": used}
	obj := &unstructured.Unstructured{Object: object.NewPath("status").Set(quota, status)}
	endpoint, err := client.Resource(obj)
	must(t, err)
	_, err = endpoint.ApplyStatus(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "controller"})
	must(t, err)
}

func TestAdmissionAgreesWithAServer(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{AllPlugins: true})
	rules, workloads := admissionCases(t, rand.New(rand.NewPCG(1, 1)), 200)
	server.Apply(t, asYAML(t, rules...))
	server.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: ready, labels: {ready: 'on'}}}")
	for _, rule := range rules {
		if rule["kind"] == "ResourceQuota" {
			countAsEmpty(t, server.Client, rule)
		}
	}
	testenv.Eventually(t, func() error {
		probe := object.Document{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": object.Document{"name": "probe", "namespace": "ready"}}
		if refusalOf(t, server, probe) == nil {
			return errors.New("the last policies are not in effect")
		}
		return nil
	})
	refusals := map[string]error{}
	for _, workload := range workloads {
		if err := refusalOf(t, server, workload); err != nil {
			refusals[object.RefOf(workload).Namespace] = err
		}
	}
	if share := 100 * len(refusals) / len(workloads); share < 25 || share > 85 {
		t.Fatalf("the server refuses %d%% of the cases, which tells little", share)
	}
	for way, args := range map[string][]string{
		"files":     {writeTemp(t, "all.yaml", asYAML(t, slices.Concat(rules, workloads)...))},
		"--context": {"--context", "test", writeTemp(t, "workloads.yaml", asYAML(t, workloads...))},
	} {
		report := runLive(t, server.Kubeconfig, append([]string{"check", "-o", "json"}, args...)...).report()
		found := map[string]string{}
		for _, finding := range report.Findings {
			if finding.Severity == "error" {
				found[finding.Object.Namespace] = finding.Message
			}
		}
		for _, workload := range workloads {
			if name := object.RefOf(workload).Namespace; (refusals[name] != nil) != (found[name] != "") {
				t.Errorf("with %s\nthe server: %v\nfleetvet: %s\n%s", way, refusals[name], found[name], asYAML(t, workload))
			}
		}
		if len(report.Skipped)+len(report.Incomplete) > 0 {
			t.Errorf("with %s, not all is checked: %v %v", way, report.Skipped, report.Incomplete)
		}
	}
}

func TestAdmissionGoesByALiveCluster(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, liveFixture(t, "admission-running"))
	check := func(client *testenv.Client, name, namespace, spec string) liveRun {
		change := liveFixture(t, "admission-change", "$NAME", name, "$NS", namespace, "$SPEC", spec)
		return runLive(t, client.Kubeconfig, "check", "-o", "json", "--context", "test", writeTemp(t, "web.yaml", change))
	}
	check(server.Client, "running", namespace, "").expect(0)
	check(server.Client, "web", namespace, "").expect(1,
		`^error pods-refused Deployment web spec.replicas .*allows pods=4, and this takes 2 on top of 3`)
	check(server.Client, "web", "absent", "").expect(1,
		`^error admission-refused Deployment web metadata.namespace .*"absent" is in neither the cluster nor the input`)
	const names = "serviceAccountName: absent, priorityClassName: absent, runtimeClassName: absent,"
	check(server.Client, "running", namespace, names).expect(1,
		`^error pods-refused .*serviceAccountName .*ServiceAccount "absent"`,
		`^error pods-refused .*priorityClassName .*PriorityClass "absent"`,
		`^error pods-refused .*runtimeClassName .*RuntimeClass "absent"`)
	check(server.Client, "running", namespace, "serviceAccountName: default, priorityClassName: system-node-critical,").
		expect(0)

	blind := check(server.As(t, namespace, "nobody"), "web", "absent", names)
	if report := blind.report(); blind.code != 0 || len(report.Findings) > 0 ||
		!strings.Contains(blind.stdout, "test: ServiceAccount") {
		t.Errorf("what may not be read is not just skipped:\n%s", blind.stdout)
	}
	runScan(t, server.Client, "-n", namespace).expect(1,
		`^error pods-refused Deployment running spec.template.spec.hostPID .*Pod Security baseline:latest`)
}
