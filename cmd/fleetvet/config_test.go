package main

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// FuzzConfig holds that no file crashes the reader, and that a refusal names the file.
func FuzzConfig(f *testing.F) {
	f.Add("target-kubernetes-version: [1.30, 1.34]\nreport: junit=a.xml\n" +
		"ignore:\n- {rule: wrong-type, file: 'a/**', field: 'spec.a[].b', name: '*'}\n")
	f.Add("---\n---\nfail-on: &a never\noutput: *a\n")
	f.Add("\xff\xfei\x00g\x00n\x00o\x00r\x00e\x00:\x00")
	f.Add("clusters: [{name: a, paths: [b], apply: helm4, namespace: c}]")
	f.Add("&a [*a]")
	f.Add("ignore: [{name: []}]")
	f.Fuzz(func(t *testing.T, text string) {
		c := config{file: configName}
		err := c.read([]byte(text), newCheckCommand(streams{}).Flags())
		if err != nil && !strings.HasPrefix(err.Error(), configName) {
			t.Errorf("the refusal does not name the file: %v", err)
		}
		c.ignores.match(finding.Finding{Rule: finding.WrongType, Location: &object.Location{File: "a/b.yaml"}})
	})
}

func TestClusterSettings(t *testing.T) {
	read := func(text string) ([]clusterSettings, error) {
		c := config{file: filepath.Join("..", configName)}
		err := c.read([]byte(text), newCheckCommand(streams{}).Flags())
		return c.clusters, err
	}
	got, err := read("clusters: [{name: eu, paths: eu, target-kubernetes-version: [1.30], " +
		"schema-location: [default, crds], apply: helm4, namespace: shop}]")
	want := []clusterSettings{{"eu", []string{filepath.Join("..", "eu")}, []string{"1.30"},
		[]string{"default", filepath.Join("..", "crds")}, scope.Helm4, "shop"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"clusters:\n\t- name: eu":                ":2:1: a tab is used as indentation",
		"fail-on: Warning":                       `:1:10: fail-on cannot be "Warning"`,
		"output: xml":                            `:1:9: output cannot be "xml"`,
		"clusters: {eu: eu}":                     ":1:11: clusters takes a list",
		"clusters: [{paths: eu}]":                ":1:12: a cluster needs a name",
		"clusters: [{path: eu}]":                 `:1:13: unknown key "path"; did you mean paths?`,
		"clusters: [{name: [a, b]}]":             ":1:19: name takes one value",
		"clusters: [{apply: helm}]":              `:1:20: apply cannot be "helm"`,
		"clusters: [{namespace: Shop}]":          `:1:24: namespace cannot be "Shop"`,
		"clusters: [&a {name: a, paths: b}, *a]": `:1:36: two clusters are named "a"`,
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}

func TestAnEmptyListIgnoresNothing(t *testing.T) {
	for _, key := range []string{"rule", "file", "kind", "namespace", "name", "field", "source"} {
		c := config{file: configName}
		text := "ignore: [{" + key + ": []}, {rule: incomplete, source: []}]"
		must(t, c.read([]byte(text), newCheckCommand(streams{}).Flags()))
		if c.ignores.match(finding.Finding{Rule: finding.InvalidSyntax}) || c.ignores.accept(finding.Gap{Source: "a.yaml"}) {
			t.Errorf("%s covers something", text)
		}
	}
}
