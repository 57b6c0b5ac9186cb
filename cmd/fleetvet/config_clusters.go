package main

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// clusterSettings are one entry of the file's clusters. Its paths count from the working folder.
type clusterSettings struct {
	name                       string
	paths, releases, locations []string
	apply                      scope.Way
	namespace                  string
}

var clusterKeys = []string{"name", "paths", "target-kubernetes-version", "schema-location", "apply", "namespace"}

func (c *config) readClusters(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
		return c.errorAt(list, "clusters takes a list, each entry with a name")
	}
	names := map[string]bool{}
	for _, item := range list.Content {
		var cluster clusterSettings
		err := c.eachEntry(item, clusterKeys, map[string]bool{}, func(key string, value *yaml.Node) error {
			return c.setCluster(&cluster, key, value)
		})
		switch {
		case err != nil:
			return err
		case cluster.name == "":
			return c.errorAt(item, "a cluster needs a name")
		case names[cluster.name]:
			return c.errorAt(item, "two clusters are named %q", cluster.name)
		}
		c.clusters, names[cluster.name] = append(c.clusters, cluster), true
	}
	return nil
}

func (c *config) setCluster(cluster *clusterSettings, key string, value *yaml.Node) error {
	texts, err := c.texts(key, value)
	if err != nil {
		return err
	}
	if len(texts) != 1 && (key == "name" || key == "apply" || key == "namespace") {
		return c.errorAt(value, "%s takes one value", key)
	}
	for _, text := range texts {
		if err := c.checkValue(key, text, value); err != nil {
			return err
		}
		switch key {
		case "name":
			cluster.name = text
		case "paths":
			cluster.paths = append(cluster.paths, c.beside(text))
		case "target-kubernetes-version":
			cluster.releases = append(cluster.releases, strings.Split(text, ",")...)
		case "schema-location":
			cluster.locations = append(cluster.locations, c.schemaLocation(text))
		case "apply":
			cluster.apply = scope.Way(text)
		case "namespace":
			cluster.namespace = text
		}
	}
	return nil
}

// checkValue refuses, with its line, a value that its flag would refuse later.
func (c *config) checkValue(key, text string, node *yaml.Node) error {
	switch {
	case key == "apply" && !slices.Contains(scope.Ways, scope.Way(text)):
		return c.errorAt(node, "apply cannot be %q: it takes one of %v", text, scope.Ways)
	case key == "fail-on" && !slices.Contains(failOnChoices, text):
		return c.errorAt(node, "fail-on cannot be %q: it takes one of %v", text, failOnChoices)
	case key == "output" && !slices.Contains(report.Formats, text):
		return c.errorAt(node, "output cannot be %q: it takes one of %v", text, report.Formats)
	case key == "namespace" && utilvalidation.IsDNS1123Label(text) != nil:
		return c.errorAt(node, "namespace cannot be %q: it takes up to 63 lower-case letters, digits and dashes", text)
	}
	return nil
}
