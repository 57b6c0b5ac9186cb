package finding

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestOnlySecretsAreHidden(t *testing.T) {
	file, err := os.ReadFile("testdata/secrets.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for text := range strings.SplitSeq(string(file), "---\n") {
		var doc object.Document
		if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
			t.Fatal(err)
		}
		var described, redacted []string
		object.Walk(doc, func(path object.Path, value any) {
			if !object.IsCollection(value) {
				described = append(described, Describe(doc, path, value))
				found := NewRedactor(doc).Redact(WrongType.At(path, "%v", value).WithHint("%q", value))
				redacted = append(redacted, found.Path.String(), found.Message)
				if strings.Contains(found.Hint, "CANARY") {
					t.Errorf("a hint shows %s", found.Hint)
				}
			}
		})
		for name, output := range map[string]any{"Describe": described, "Redact": redacted, "Mask": Mask(doc, doc)} {
			shown, public := fmt.Sprint(output), strings.Count(fmt.Sprint(doc), "PUBLIC")
			if strings.Contains(shown, "CANARY") || strings.Count(shown, "PUBLIC") != public {
				t.Errorf("%s shows %s", name, shown)
			}
		}
	}
}
