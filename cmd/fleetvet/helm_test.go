package main

import (
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/manifest"
)

func TestValuesOverTheLimitAreRefused(t *testing.T) {
	text := "a: 1\n#" + strings.Repeat(" ", manifest.MaxObjectSize) + "\nb: 2\n"
	for _, name := range []string{"-", writeTemp(t, "values.yaml", text)} {
		flags := helmFlags{files: []string{name}}
		if _, err := flags.read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("--values %s gives %v, want a refusal", name, err)
		}
	}
}
