//go:build e2e

package apply_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

var allReleases = flag.Bool("all-releases", false, "also ask the releases whose servers take minutes to build")

// TestE2EUpdateHistory puts every example, and some edits, to the server of each release.
func TestE2EUpdateHistory(t *testing.T) {
	for _, name := range testenv.Releases() {
		t.Run(name, func(t *testing.T) {
			if slices.Contains([]string{"1.26", "1.27", "1.28", "1.35", "1.36"}, name) && !*allReleases {
				t.Skip("needs -all-releases")
			}
			release, err := schemas.ParseRelease(name)
			check(t, err)
			c := newComparison(t, name, release)
			c.compareExamples()
			c.compareEdits(*editCount)
		})
	}
}

// TestE2EClients has the real kubectl and Helm apply the pairs on which they differ.
func TestE2EClients(t *testing.T) {
	c := newComparison(t, "1.34", 34)
	docs := read(t, accuracy+"clients.yaml")
	disk := docs[slices.IndexFunc(docs, func(doc object.Document) bool { return doc["kind"] == "Disk" })]
	c.define(read(t, accuracy+"disk-crd.yaml")[0], disk, true)
	for _, way := range []scope.Way{scope.ClientSide, scope.ServerSide, scope.Helm3, scope.Helm4} {
		in := &scope.Scope{Way: way, Targets: []scope.Target{{Schemas: c.set}}}
		for pair := range slices.Chunk(docs, 2) {
			namespace := c.server.Namespace(t)
			var old *object.Object
			for _, doc := range pair {
				findings := c.validator.Validate(t.Context(), in, validator.Request{Object: written(doc), Old: old})[0].Findings
				output, err := c.client(way, namespace, doc).CombinedOutput()
				if finding.HasError(findings) != (err != nil) {
					t.Errorf("%s, %s: it says %.200q, and fleetvet %q", object.RefOf(doc), way, output, messages(findings))
				}
				if err != nil {
					break
				}
				isLost := slices.ContainsFunc(findings, func(found finding.Finding) bool {
					return found.Rule == finding.LostInMerge
				})
				if doc["kind"] == "Service" &&
					isLost != (len(c.ports(namespace, doc)) < len(object.Field[[]any](doc, "spec", "ports"))) {
					t.Errorf("%s, %s: it leaves %v, and fleetvet says %q", object.RefOf(doc), way, c.ports(namespace, doc),
						messages(findings))
				}
				old = written(doc)
			}
		}
	}
}

func (c *comparison) ports(namespace string, service object.Document) []any {
	obj := &unstructured.Unstructured{Object: object.NewPath("metadata", "namespace").Set(service, namespace)}
	live, err := c.endpoint(obj.Object).Get(c.t.Context(), obj.GetName(), metav1.GetOptions{})
	check(c.t, err)
	return object.Field[[]any](live.Object, "spec", "ports")
}

// client returns the command that applies one object, as a chart's only template.
func (c *comparison) client(way scope.Way, namespace string, doc object.Document) *exec.Cmd {
	t, chart := c.t, c.t.TempDir()
	template := filepath.Join(chart, "templates", "object.yaml")
	check(t, os.Mkdir(filepath.Dir(template), 0o750))
	check(t, os.WriteFile(template, toYAML(t, doc), 0o600))
	check(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: one, version: 1.0.0}"),
		0o600))
	command := map[scope.Way][]string{
		scope.ClientSide: {testenv.Kubectl(t), "apply", "-f", template},
		scope.ServerSide: {testenv.Kubectl(t), "apply", "--server-side", "-f", template},
		scope.Helm3:      {testenv.Helm(t), "upgrade", "--install", "one", chart},
		scope.Helm4:      {testenv.Helm4(t), "upgrade", "--install", "one", chart},
	}[way]
	cmd := exec.CommandContext(t.Context(), command[0],
		append(command[1:], "--kubeconfig", c.server.Kubeconfig, "--namespace", namespace)...)
	cmd.Env = []string{"HOME=" + filepath.Dir(chart)}
	return cmd
}

func toYAML(t *testing.T, doc object.Document) []byte {
	text, err := yaml.Marshal(doc)
	check(t, err)
	return text
}
