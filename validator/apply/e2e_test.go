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
			c.compareClient(in, pair[0], pair[1])
		}
	}
}

func (c *comparison) compareClient(in *scope.Scope, before, after object.Document) {
	t, namespace := c.t, c.server.Namespace(c.t)
	// apply holds the client's verdict to fleetvet's over each old object.
	apply := func(doc object.Document, olds ...*object.Object) (findings []finding.Finding, isApplied bool) {
		output, err := c.client(in.Way, namespace, doc).CombinedOutput()
		for _, old := range olds {
			findings = c.validator.Validate(t.Context(), in, validator.Request{Object: written(doc), Old: old})[0].Findings
			if finding.HasError(findings) != (err != nil) {
				t.Errorf("%s, %s: it says %.200q, and fleetvet %q", object.RefOf(doc), in.Way, output, messages(findings))
			}
		}
		return findings, err == nil
	}
	live := func() object.Document {
		endpoint := c.endpoint(object.NewPath("metadata", "namespace").Set(before, namespace))
		obj, err := endpoint.Get(t.Context(), object.RefOf(before).Name, metav1.GetOptions{})
		check(t, err)
		return obj.Object
	}
	if _, isApplied := apply(before, nil); !isApplied || object.Field[any](before, "metadata", "name") == nil {
		return
	}
	findings, isApplied := apply(after, object.New(live()), written(before))
	ports := func(doc object.Document) []any { return object.Field[[]any](doc, "spec", "ports") }
	isLost := slices.ContainsFunc(findings, func(found finding.Finding) bool { return found.Rule == finding.LostInMerge })
	if left := ports(live()); isApplied && after["kind"] == "Service" && isLost != (len(left) < len(ports(after))) {
		t.Errorf("%s, %s: it leaves %v, and fleetvet says %q", object.RefOf(after), in.Way, left, messages(findings))
	}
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
