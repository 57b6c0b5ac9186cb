package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

const (
	configName    = ".fleetvet.yaml"
	maxConfigSize = 1 << 20
	// maxConfigAliases is how many values aliases may add. Each becomes part of a regular expression.
	maxConfigAliases = 10_000
)

// configKeys are the flags that the file may set. Those that pick a cluster, edit files or
// show Secrets are left out, since whoever can change a checkout can change the file.
var configKeys = []string{
	"target-kubernetes-version", "source-kubernetes-version", "control-plane-version", "karmada-version",
	"schema-location", "ignore-missing-schemas", "ignored-path-patterns", "apply", "namespace",
	"output", "report", "fail-on", "no-color", "force-color",
	"selector", "select-namespaces", "ignore-namespaces", "select-kinds", "ignore-kinds", "include-members",
	"request-timeout",
}

// A config is a team's settings, from its file.
type config struct {
	file     string
	ignores  ignores
	clusters []clusterSettings
	// flags tells what the command line has set.
	flags *pflag.FlagSet
}

// register makes cmd read the file before it runs.
func (c *config) register(cmd *cobra.Command) {
	c.flags = cmd.Flags()
	cmd.Flags().StringVar(&c.file, "config", "",
		"the settings `file` (default: the nearest "+configName+" in this folder or above, within the repository)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		readFile := limits.ReadArgument
		if c.file == "" {
			c.file, readFile = nearestConfig(), limits.ReadFile
		}
		if c.file == "" {
			return nil
		}
		text, err := readFile(c.file, maxConfigSize)
		if err != nil {
			return err
		}
		return c.read(text, cmd.Flags())
	}
}

func nearestConfig() string {
	working, _ := filepath.Abs(".")
	for folder := range tree.Up(working) {
		if _, err := os.Stat(filepath.Join(folder, configName)); err == nil {
			relative, _ := filepath.Rel(working, folder)
			return filepath.Join(relative, configName)
		}
		if folder == repositoryRoot() {
			break
		}
	}
	return ""
}

// read sets each flag that the file names and that the command line has not set.
func (c *config) read(text []byte, flags *pflag.FlagSet) error {
	text = manifest.AsUTF8(text)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	aliases := limits.Aliases{MaxValues: maxConfigAliases, MaxSize: maxConfigSize}
	keys, seen := append(slices.Clone(configKeys), "clusters", "ignore"), map[string]bool{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.syntaxError(text, err)
		}
		if err := aliases.Check(&document); err != nil {
			return fmt.Errorf("%s: %w", c.file, err)
		}
		err := c.eachEntry(document.Content[0], keys, seen, func(key string, value *yaml.Node) error {
			switch key {
			case "ignore":
				return c.readIgnores(value)
			case "clusters":
				return c.readClusters(value)
			}
			return c.setFlag(flags, key, value)
		})
		if err != nil {
			return err
		}
	}
}

// syntaxError names the cause and the line as for a manifest, where it can.
func (c *config) syntaxError(text []byte, err error) error {
	var causes finding.Collector
	manifest.Parse(c.file, text, &causes)
	for _, found := range causes.Result().Findings {
		if found.Rule == finding.InvalidSyntax {
			message := strings.TrimSuffix(found.Message+"; "+found.Hint, "; ")
			return c.errorAt(&yaml.Node{Line: found.Location.Line, Column: found.Location.Column}, "%s", message)
		}
	}
	return fmt.Errorf("%s: %w", c.file, err)
}

func (c *config) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d:%d: %s", c.file, node.Line, node.Column, fmt.Sprintf(format, args...))
}

// eachEntry visits a map that may have each of the given keys once.
func (c *config) eachEntry(node *yaml.Node, keys []string, seen map[string]bool,
	visit func(key string, value *yaml.Node) error,
) error {
	if node = cmp.Or(node.Alias, node); node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return c.errorAt(node, "this must be a map, with keys among %s", strings.Join(keys, ", "))
	}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0].Value
		switch meant := finding.Closest(key, keys); {
		case meant != key && meant != "":
			return c.errorAt(entry[0], "unknown key %q; did you mean %s?", key, meant)
		case meant == "":
			return c.errorAt(entry[0], "unknown key %q; the keys are %s", key, strings.Join(keys, ", "))
		case seen[key]:
			return c.errorAt(entry[0], "%s is set twice", key)
		}
		seen[key] = true
		if err := visit(key, cmp.Or(entry[1].Alias, entry[1])); err != nil {
			return err
		}
	}
	return nil
}

// texts returns one value or a list of them as they are typed, so that 1.30 stays 1.30.
func (c *config) texts(key string, value *yaml.Node) (texts []string, err error) {
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		if item = cmp.Or(item.Alias, item); item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return nil, c.errorAt(item, "%s takes a value or a list of values", key)
		}
		texts = append(texts, item.Value)
	}
	return texts, nil
}

func isConfigurable(flags *pflag.FlagSet, name string) bool {
	switch {
	case name == "output" && flags.Lookup("report") == nil: // render's -o is the format of objects, not of a report
		return false
	case name == "namespace" && flags.Lookup("all-namespaces") != nil: // scan's -n selects objects
		return false
	}
	return slices.Contains(configKeys, name) && flags.Lookup(name) != nil
}

// isOverridden reports whether the command line has set a flag, or another that makes the same choice.
func isOverridden(flags *pflag.FlagSet, name string) bool {
	rivals := map[string][]string{"select-namespaces": {"namespace", "all-namespaces"}, "no-color": {"force-color"}}
	return flags.Changed(name) || slices.ContainsFunc(rivals[name], flags.Changed)
}

func (c *config) setFlag(flags *pflag.FlagSet, key string, value *yaml.Node) error {
	texts, err := c.texts(key, value)
	if err != nil || !isConfigurable(flags, key) || isOverridden(flags, key) {
		return err
	}
	flag := flags.Lookup(key)
	if _, isList := flag.Value.(pflag.SliceValue); !isList && len(texts) != 1 {
		return c.errorAt(value, "%s takes one value", key)
	}
	for _, text := range texts {
		if err := c.checkValue(key, text, value); err != nil {
			return err
		}
		switch format, file, _ := strings.Cut(text, "="); {
		case key == "schema-location":
			text = c.schemaLocation(text)
		case key == "report" && !c.isBeside(file):
			return c.errorAt(value, "report takes FORMAT=FILE, with a file in or below the folder of %s", configName)
		case key == "report":
			text = format + "=" + c.beside(file)
		}
		if err := flag.Value.Set(text); err != nil {
			return c.errorAt(value, "%s cannot be %q: it takes a %s", key, text, flag.Value.Type())
		}
	}
	return nil
}

// isBeside reports whether a path stays in or below the file's folder, whatever links are on its way.
func (c *config) isBeside(path string) bool {
	folder, err := os.OpenRoot(filepath.Dir(c.file))
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.Stat(filepath.Clean(path))
	return filepath.IsLocal(path) && (err == nil || errors.Is(err, fs.ErrNotExist))
}

func (c *config) schemaLocation(text string) string {
	if text == "default" || strings.Contains(text, "://") {
		return text
	}
	return c.beside(text)
}

// beside returns a path of the file's as one from the working folder.
func (c *config) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.file), path)
}
