package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	header = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
)

// outcome lists what was read and reported, one short line for each.
func outcome(objects []*object.Object, result finding.Result) (lines []string) {
	for _, obj := range objects {
		lines = append(lines, fmt.Sprintf("%s %s", obj.Source.Start(), obj.Ref))
	}
	for _, found := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", found.Location, found.Rule.ID, found.Message))
	}
	for _, gap := range result.Skipped {
		lines = append(lines, "skipped "+gap.Source+": "+gap.Reason)
	}
	for _, gap := range result.Incomplete {
		lines = append(lines, "incomplete "+gap.Source+": "+gap.Reason)
	}
	return lines
}

func parseOutcome(text string) []string {
	var collector finding.Collector
	objects := Parse("f", []byte(text), &collector)
	return outcome(objects, collector.Result())
}

func expectLines(t *testing.T, got []string, prefixes ...string) {
	t.Helper()
	if !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant lines that start with:\n%s", strings.Join(got, "\n"), strings.Join(prefixes, "\n"))
	}
}

func aliasBomb() string {
	text := header + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var readings = []struct {
	name, text string
	want       []string
}{
	{"empty documents", "---\n# nothing\n---\nnull\n--- # next\n\n" + header + "...\n---\n", []string{"f:7:1 ConfigMap a"}},
	{"UTF-16 with CRLF", inUTF16(strings.ReplaceAll("---\n"+header, "\n", "\r\n")), []string{"f:2:1 ConfigMap a"}},
	{"UTF-16 with no mark", inUTF16(header)[2:], []string{"f:1:2 invalid-syntax: the text holds NUL bytes"}},
	{"JSON stream", "\uFEFF" + asJSON + " " + asJSON + "\n" + asJSON, []string{"f:1:1 ConfigMap a", "f:1:70 ConfigMap a", "f:2:1 ConfigMap a"}},
	{"JSON then YAML", asJSON + "\n---\n" + header, []string{"f:1:1 ConfigMap a", "f:3:1 ConfigMap a"}},
	{"flow YAML", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", []string{"f:1:1 ConfigMap a"}},
	{"nested and typed lists", "kind: List\napiVersion: v1\nitems:\n- apiVersion: v1\n  kind: PodList\n  items:\n  - metadata: {name: a}\n",
		[]string{"f:7:5 Pod a", "f:4:3 invalid-syntax: kubectl refuses a List within a List"}},
	{"empty list", "apiVersion: v1\nkind: List\nitems: []\n", nil},
	{"Helm's names", "---\n# Source: shop/templates/a.yaml\n\n" + header, []string{"shop/templates/a.yaml:2:1 ConfigMap a"}},

	{"others go on", header + "data:\n  a: b\n c: d\n---\n" + header, []string{"f:9:1 ConfigMap a", "f:7:1 invalid-syntax: invalid YAML: did not find expected key"}},
	{"tab", header + "data:\n\ta: b\n", []string{"f:6:1 invalid-syntax: a tab is used as indentation"}},
	{"tab after a value", header + "\tnamespace: b\n", []string{"f:5:1 invalid-syntax: a tab is used as indentation"}},
	{"template as value", header + "data:\n  a: {{ .Values.a }}\n", []string{"f:6:6 invalid-syntax: a {{ }} template"}},
	{"template as first line", "{{- if .Values.on }}\n" + header + "{{- end }}\n", []string{"f:1:1 invalid-syntax: a {{ }} template"}},
	{"quoted template", header + "data:\n  a: '{{ x }}'\n", []string{"f:1:1 ConfigMap a"}},
	{"open quote", header + "data:\n  a: \"b\n  c: d\n  e: f\n", []string{"f:6:1 invalid-syntax: invalid YAML: found unexpected end"}},
	{"open bracket", header + "data:\n  a: [b\n  c: d\n  e: f\n", []string{"f:6:1 invalid-syntax: invalid YAML: did not find expected ','"}},
	{"missing colon", header + "data\nimmutable: true\n", []string{"f:5:1 invalid-syntax: invalid YAML: could not find expected ':'"}},
	{"unknown alias", header + "data:\n  a: *b\n", []string{"f:6:6 invalid-syntax: this alias has no anchor"}},
	{"infinity", header + "data:\n  a: .inf\n", []string{"f:6:6 invalid-syntax: kubectl cannot send this value"}},
	{"text after ---", header + "--- text\n", []string{"f:1:1 ConfigMap a", "f:5:1 invalid-syntax: kubectl allows nothing"}},
	{"text after ...", header + "...\n" + header, []string{"f:1:1 ConfigMap a", "f:6:1 unread-text"}},
	{"bare CR", strings.ReplaceAll(header+"---\n"+header, "\n", "\r"), []string{"f:1:1 ConfigMap a", "f:5:1 unread-text: kubectl does not split"}},
	{"JSON without a comma", "{\n \"apiVersion\": \"v1\"\n \"kind\": \"Pod\"\n}", []string{"f:3:2 invalid-syntax: invalid JSON"}},
	{"JSON fault further in", "{\n \"kind\": \"Pod\",\n \"spec\": {\n  \"a\": \"b\"\n  \"c\": 2\n }\n}", []string{"f:5:3 invalid-syntax: invalid JSON"}},
	{"JSON cut off", asJSON + asJSON + "\n{\"kind\": \"Pod\",", []string{"f:1:1", "f:1:69", "f:2:16 invalid-syntax: invalid JSON: the text ends early"}},

	{"repeated key", header + "data:\n  a: one\n  a: two\n", []string{"f:1:1", `f:7:3 repeated-key: "a" is set again here, so the string "one" on line 6 is lost`}},
	{"repeated JSON key", `{"apiVersion": "v1", "kind": "Pod",` + "\n" + `"a": 1, "a": 2}`, []string{"f:1:1", `f:2:9 repeated-key: "a" is set again here, so the number 1`}},
	{"key repeated by YAML 1.1", header + "data: {yes: a, on: b}\n", []string{"f:1:1", `f:5:16 repeated-key: "true"`}},
	{"merge overridden", header + "a: &a {b: 1}\nc:\n  <<: *a\n  b: 2\n", []string{"f:1:1 ConfigMap a"}},

	{"misspelt kind", "apiVersion: v1\nKind: Pod\n", []string{`f:2:1 missing-kind: kind is missing, and "Kind" is not a field`}},
	{"no apiVersion", "kind: Pod\nmetadata: {name: a}\n", []string{"f:1:1 missing-kind: apiVersion is missing"}},
	{"kind is a number", "apiVersion: v1\nkind: 3\n", []string{"f:2:1 missing-kind: kind must be a name"}},
	{"Drone", "kind: pipeline\nname: default\n", []string{"skipped f: not a Kubernetes object"}},
	{"Grafana", "apiVersion: 1\ndatasources: []\n", []string{"skipped f: not a Kubernetes object"}},
	{"Ansible", "- hosts: all\n", []string{"skipped f: not a Kubernetes object"}},
	{"JSON Schema", `{"type": "array", "items": {}}`, []string{"skipped f: not a Kubernetes object"}},
	{"SOPS", header + "sops: {mac: x}\n", []string{"f:1:1 ConfigMap a"}},
	{"SOPS on every value", "apiVersion: ENC[a]\nkind: ENC[b]\nsops: {mac: x}\n",
		[]string{"skipped f: its apiVersion or kind is encrypted"}},
	{"kubeconfig", "apiVersion: v1\nkind: Config\nclusters: []\n", []string{"skipped f: a kubeconfig"}},
	{"kind", "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n", []string{"skipped f: configuration for kind"}},
	{"kubelet", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n", []string{"skipped f: configuration for a Kubernetes component"}},
	{"scheduler", `{"kind": "Policy", "apiVersion": "v1", "predicates": []}`, []string{"skipped f: configuration for kube-scheduler"}},
	{"local config", header + "  annotations: {config.kubernetes.io/local-config: 'true'}\n", []string{"skipped f: marked"}},

	{"alias bomb", aliasBomb() + "---\n" + header, []string{"f:19:1 ConfigMap a", "incomplete f:1: its aliases expand too far"}},
	{"deep YAML", header + "a: " + strings.Repeat("[", 1100) + strings.Repeat("]", 1100), []string{"incomplete f:1: nested more than"}},
	{"deep JSON", `{"a": ` + strings.Repeat("[", 10100), []string{"incomplete f:1: nested more than"}},
}

func TestReadings(t *testing.T) {
	for _, test := range readings {
		t.Run(test.name, func(t *testing.T) { expectLines(t, parseOutcome(test.text), test.want...) })
	}
}

func TestNoFaultShowsASecret(t *testing.T) {
	for _, data := range []string{"a: *hunter2", "a: !!int hunter2", "a: {{ hunter2 }}", "{hunter2: b}: c", "a: hunter2\n  a: b", "a: b\n--- hunter2", "a: &hunter2 [*hunter2]"} {
		var collector finding.Collector
		Parse("f", []byte("apiVersion: v1\nkind: Secret\nstringData:\n  "+data+"\n"), &collector)
		result := collector.Result()
		if said := fmt.Sprint(result.Findings, result.Incomplete); said == "[] []" || strings.Contains(said, "hunter2") {
			t.Errorf("%q gives %s", data, said)
		}
	}
}

func TestSource(t *testing.T) {
	source := Parse("f", []byte("---\n"+header+`shared: &shared
  mode: 0644
spec:
  <<: *shared
  # fleetvet:ignore repeated-key, unread-text
  list:
  - on: "yes"
  other: 1.10 # fleetvet:ignore missing-kind
`), nil)[0].Source
	spec := object.NewPath("spec")
	for _, test := range []struct {
		path              object.Path
		location, literal string
		ignored           *finding.Rule
	}{
		{spec.Child("mode"), "f:7:3", "0644", nil},
		{spec.Child("list").Item(0).Child("true"), "f:12:5", "", finding.UnreadText},
		{spec.Child("other"), "f:13:3", "1.10", finding.MissingKind},
		{spec.Child("absent", "too"), "f:8:1", "", nil},
		{object.NewPath("absent"), "f:2:1", "", nil},
	} {
		if literal, _ := source.Literal(test.path); source.Locate(test.path).String() != test.location || literal != test.literal {
			t.Errorf("%s: %q at %s, want %q at %s", test.path, literal, source.Locate(test.path), test.literal, test.location)
		}
		for _, rule := range []*finding.Rule{finding.UnreadText, finding.MissingKind} {
			if got := source.Ignores(rule.ID, test.path); got != (rule == test.ignored) {
				t.Errorf("%s: ignores %s: %t", test.path, rule.ID, got)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range readings {
		if len(test.text) < 500 {
			f.Add([]byte(test.text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var collector finding.Collector
		for _, obj := range Parse("f", text, &collector) {
			if obj.Ref.APIVersion == "" || obj.Ref.Kind == "" {
				t.Errorf("visited %#v", obj.Ref)
			}
			for key := range obj.Content {
				collector.Add(finding.UnreadText.At(nil, "probe").At(obj, object.NewPath(key, "name")))
			}
		}
		for _, found := range collector.Result().Findings {
			if found.Location.Line < 1 || found.Location.Column < 1 {
				t.Errorf("%s is at %s", found.Message, found.Location)
			}
		}
	})
}
