package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

const (
	header = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
)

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

type reading struct{ text, want string }

// readings holds, by name, those of the archive and those whose text is too odd or too large for one.
func readings(t testing.TB) map[string]reading {
	all := map[string]reading{
		"UTF-16 with CRLF":    {inUTF16(strings.ReplaceAll("---\n"+header, "\n", "\r\n")), "f:2:1 ConfigMap a"},
		"UTF-16 with no mark": {inUTF16(header)[2:], "f:1:2 invalid-syntax: the text holds NUL bytes"},
		"JSON stream": {"\uFEFF" + asJSON + " " + asJSON + "\n" + asJSON,
			"f:1:1 ConfigMap a\nf:1:70 ConfigMap a\nf:2:1 ConfigMap a"},
		"bare CR": {strings.ReplaceAll(header+"---\n"+header, "\n", "\r"),
			"f:1:1 ConfigMap a\nf:5:1 unread-text: kubectl does not split"},
		"alias bomb": {aliasBomb() + "---\n" + header, "f:19:1 ConfigMap a\nincomplete f:1: its aliases expand too far"},
		"deep YAML": {header + "a: " + strings.Repeat("[", 1100) + strings.Repeat("]", 1100),
			"incomplete f:1: nested more than"},
		"deep JSON": {`{"a": ` + strings.Repeat("[", 10100), "incomplete f:1: nested more than"},
	}
	archive, err := txtar.ParseFile("testdata/readings.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(archive.Files, 2) {
		all[pair[0].Name] = reading{string(pair[0].Data), string(pair[1].Data)}
	}
	return all
}

func TestReadings(t *testing.T) {
	for name, test := range readings(t) {
		t.Run(name, func(t *testing.T) {
			var collector finding.Collector
			objects := Parse("f", []byte(test.text), &collector)
			want := strings.FieldsFunc(test.want, func(c rune) bool { return c == '\n' })
			sourcetest.Expect(t, sourcetest.Outcome(objects, collector.Result()), want...)
		})
	}
}

func TestNoFaultShowsASecret(t *testing.T) {
	for _, data := range []string{"a: *hunter2", "a: !!int hunter2", "a: {{ hunter2 }}", "{hunter2: b}: c",
		"a: hunter2\n  a: b", "a: b\n--- hunter2", "a: &hunter2 [*hunter2]"} {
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
		literal, _ := source.Literal(test.path)
		if source.Locate(test.path).String() != test.location || literal != test.literal {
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
	for _, test := range readings(f) {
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
