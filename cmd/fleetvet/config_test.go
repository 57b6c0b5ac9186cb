package main

import (
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// FuzzConfig holds that no file crashes the reader, and that a refusal names the file.
func FuzzConfig(f *testing.F) {
	f.Add("target-kubernetes-version: [1.30, 1.34]\nreport: junit=a.xml\nignore:\n- {rule: wrong-type, file: 'a/**', field: 'spec.a[].b', name: '*'}\n")
	f.Add("---\n---\nfail-on: &a never\noutput: *a\n")
	f.Add("\xff\xfei\x00g\x00n\x00o\x00r\x00e\x00:\x00")
	f.Add("&a [*a]")
	f.Add("ignore: [{name: []}]")
	f.Fuzz(func(t *testing.T, text string) {
		c := config{file: configName}
		if err := c.read(strings.NewReader(text), newCheckCommand(streams{}).Flags()); err != nil && !strings.HasPrefix(err.Error(), configName) {
			t.Errorf("the refusal does not name the file: %v", err)
		}
		c.ignores.match(finding.Finding{Rule: finding.WrongType, Location: &object.Location{File: "a/b.yaml"}})
	})
}
