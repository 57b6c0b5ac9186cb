package main

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// ignores are the findings that a team has chosen not to see.
type ignores []ignore

// An ignore covers the findings that pass all its tests.
type ignore []func(finding.Finding) bool

func (all ignores) match(found finding.Finding) bool {
	return slices.ContainsFunc(all, func(tests ignore) bool {
		return !slices.ContainsFunc(tests, func(passes func(finding.Finding) bool) bool { return !passes(found) })
	})
}

func (c *config) readIgnores(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
		return c.errorAt(list, "ignore takes a list")
	}
	for _, item := range list.Content {
		var tests ignore
		keys := []string{"rule", "file", "kind", "namespace", "name", "field", "reason"}
		err := c.eachEntry(item, keys, map[string]bool{}, func(key string, value *yaml.Node) error {
			patterns, err := c.texts(key, value)
			if err != nil || key == "reason" {
				return err
			}
			test, err := c.testFor(key, patterns, value)
			tests = append(tests, test)
			return err
		})
		if err != nil {
			return err
		}
		if len(tests) == 0 {
			return c.errorAt(item, "this would ignore everything: give a rule, file, kind, namespace, name or field")
		}
		c.ignores = append(c.ignores, tests)
	}
	return nil
}

func (c *config) testFor(key string, patterns []string, node *yaml.Node) (func(finding.Finding) bool, error) {
	for _, pattern := range patterns {
		if key == "rule" {
			if _, err := ruleNamed(pattern); err != nil {
				return nil, c.errorAt(node, "%v", err)
			}
		}
		if key == "file" && !doublestar.ValidatePattern(pattern) {
			return nil, c.errorAt(node, "%q is not a valid pattern", pattern)
		}
	}
	matches := wildcards(patterns, "$")
	switch key {
	case "rule":
		return func(found finding.Finding) bool { return matches(found.Rule.ID) }, nil
	case "kind":
		return func(found finding.Finding) bool { return matches(found.Object.Kind) }, nil
	case "namespace":
		return func(found finding.Finding) bool { return matches(found.Object.Namespace) }, nil
	case "name":
		return func(found finding.Finding) bool { return matches(found.Object.Name) }, nil
	case "field":
		matches = wildcards(patterns, `($|[.\[])`) // or anything below it
		return func(found finding.Finding) bool { return matches(found.Path.String()) }, nil
	}
	folder, err := filepath.Abs(filepath.Dir(c.file))
	return func(found finding.Finding) bool {
		if found.Location == nil {
			return false
		}
		absolute, _ := filepath.Abs(found.Location.File)
		file, _ := filepath.Rel(folder, absolute)
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return doublestar.MatchUnvalidated(path.Clean(pattern)+"{,/**}", filepath.ToSlash(file))
		})
	}, err
}

// wildcards matches the start of a text, in any case, against patterns in which * is any text and [] any index.
func wildcards(patterns []string, end string) func(string) bool {
	alternatives := make([]string, len(patterns))
	expand := strings.NewReplacer(`\[\]`, `\[\d+\]`, `\[\*\]`, `\[[^\]]*\]`, `\*`, `.*`)
	for i, pattern := range patterns {
		alternatives[i] = expand.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")))
	}
	return regexp.MustCompile(`(?i)^(` + strings.Join(alternatives, "|") + `)` + end).MatchString
}
