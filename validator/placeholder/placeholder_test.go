package placeholder

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// validate wants a lower-case name, a mode that is fast or slow, and min at most max.
func validate(doc object.Document) (findings []finding.Finding) {
	if !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(object.Field[string](doc, "name")) {
		findings = append(findings, finding.InvalidValue.At(object.NewPath("name"), "bad name"))
	}
	if mode := doc["mode"]; mode != "fast" && mode != "slow" {
		found := finding.UnsupportedValue.At(object.NewPath("mode"), "bad mode")
		found.Choices = []string{"fast", "slow"}
		findings = append(findings, found)
	}
	switch limit, isNumber := doc["max"].(int64); {
	case !isNumber:
		findings = append(findings, finding.WrongType.At(object.NewPath("max"), "bad max"))
	case object.Field[int64](doc, "min") > limit:
		findings = append(findings, finding.InvalidValue.At(object.NewPath("min"), "above max"))
	}
	return findings
}

func TestExcuse(t *testing.T) {
	for _, test := range []struct {
		key                 string
		value               string
		standing, unchecked string
	}{
		{"name", "${NAME}", "[]", "[name]"},
		{"name", "web-${ENV:=prod}", "[]", "[name]"},
		{"name", "${ CLUSTER_NAME }-${ENV }", "[]", "[name]"},
		{"name", "ENC[AES256_GCM,data:x]", "[]", "[name]"},
		{"name", "Web-${ENV}", "[name]", "[]"},
		{"name", "web-$${ENV}", "[name]", "[]"},
		{"name", "web-$$${ENV}", "[name]", "[]"},
		{"mode", "sl${MODE}", "[]", "[mode]"},
		{"mode", "qu${MODE}", "[mode]", "[]"},
		{"max", "${MAX}", "[]", "[max]"},
		{"max", "x${MAX}", "[max]", "[]"},
	} {
		doc := object.Document{"name": "web", "mode": "fast", "min": int64(5), "max": int64(9), "script": "${HOME}"}
		doc[test.key] = test.value
		standing, unchecked := Excuse(doc, validate(doc), validate)
		var paths []object.Path
		for _, found := range standing {
			paths = append(paths, found.Path)
		}
		if fmt.Sprint(paths) != test.standing || fmt.Sprint(unchecked) != test.unchecked {
			t.Errorf("%s: %v stand and %v are unchecked, want %s and %s", test.value, paths, unchecked, test.standing,
				test.unchecked)
		}
	}
}

// No text makes the search crash, and one without a placeholder excuses nothing.
func FuzzExcuse(f *testing.F) {
	for _, text := range []string{"${A}", "${ A }-$${B}", "${A:=${B}}x", "ENC[x]", "<path:a#b>", "${A", "Web", ""} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		doc := object.Document{"name": text, "mode": text, "max": text, "labels": object.Document{key: text}}
		written := validate(doc)
		standing, unchecked := Excuse(doc, written, validate)
		if !Below(doc, nil) && (len(standing) != len(written) || unchecked != nil) {
			t.Errorf("%d of %d findings stand, and %v are unchecked", len(standing), len(written), unchecked)
		}
	})
}
