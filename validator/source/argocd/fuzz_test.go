package argocd

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A template ends within its budget, leaves its parameters as they are, and changes no text without braces.
func FuzzTemplates(f *testing.F) {
	for _, text := range []string{
		"{{name}}-{{ values.tier }}", "{{ .name | normalize }}", `{{ slugify 3 false .name }}`, "{{",
		`{{ $_ := set .values "tier" "x" }}{{ toYaml .values }}`, `{{ range until 3 }}{{ . }}{{ end }}`,
		`{{ define "a" }}{{ .name }}{{ end }}{{ template "a" . }}`, `{{ fromYaml "a: [" }}`, `{{ repeat 99999999 .name }}`,
	} {
		f.Add(text, true)
		f.Add(text, false)
	}
	given := func() object.Document {
		return object.Document{"name": "Web_1", "values": object.Document{"tier": "front"}}
	}
	f.Fuzz(func(t *testing.T, text string, isGo bool) {
		parameters := given()
		got, err := newTemplates(setSpec{GoTemplate: isGo}).fillText(text, parameters, templatePath)
		if !strings.Contains(text, "{{") && (got != text || err != nil) || len(got) > mostBytes {
			t.Errorf("got %.100q, %v", got, err)
		}
		if !reflect.DeepEqual(parameters, given()) {
			t.Errorf("the parameters have become %v", parameters)
		}
	})
}
