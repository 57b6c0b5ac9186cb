package main

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// gapRule stands in an entry's rule for what cannot be checked.
const gapRule = "incomplete"

// ignores are the findings that a team has chosen not to see, and the gaps that it accepts.
type ignores struct {
	entries []*ignore
	// A subject is shown only the entries for its files or its name, and those that may be for any.
	byFolder, byName map[string][]*ignore
	general          []*ignore
	// relative gives a file's path as patterns have it.
	relative func(file string) string
}

// An ignore covers what passes all its tests.
type ignore struct {
	at    object.Location
	tests []func(subject) bool
	// folders hold all that its file patterns can match, and tops are the same as the patterns have them.
	folders, tops []string
	// names are all that its name patterns can match, in one case, unless those have a wildcard.
	names                []string
	hasRule, acceptsGaps bool
	isUsed               atomic.Bool
}

// A subject is a finding or a gap, as an entry sees it.
type subject struct {
	rule           string
	object         object.Ref
	field          object.Path
	files, sources []string
}

func (all ignores) match(found finding.Finding) bool {
	s := subject{rule: found.Rule.ID, object: found.Object, field: found.Path}
	if found.Location != nil {
		s.files = []string{found.Location.File}
	}
	return all.cover(s)
}

var lineSuffix = regexp.MustCompile(`(:\d+)+$`)

func (all ignores) accept(gap finding.Gap) bool {
	return len(all.entries) > 0 && all.cover(subject{
		rule: gapRule, object: gap.Object, files: append(slices.Clip(gap.Files), lineSuffix.ReplaceAllString(gap.Source, "")),
		sources: []string{gap.Remote, gap.Source},
	})
}

func (all ignores) cover(s subject) (isCovered bool) {
	candidates := slices.Concat(all.general, all.byName[inOneCase(s.object.Name)])
	for i := 0; i < len(s.files) && len(all.byFolder) > 0; i++ {
		for folder := range tree.Up(all.relative(s.files[i])) {
			candidates = append(candidates, all.byFolder[filepath.ToSlash(folder)]...)
		}
	}
	for _, entry := range candidates {
		if (s.rule != gapRule || entry.acceptsGaps) &&
			!slices.ContainsFunc(entry.tests, func(passes func(subject) bool) bool { return !passes(s) }) {
			entry.isUsed.Store(true)
			isCovered = true
		}
	}
	return isCovered
}

func inOneCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (all *ignores) add(entry *ignore) {
	all.entries = append(all.entries, entry)
	index, keys := all.byFolder, entry.tops
	if entry.names != nil {
		index, keys = all.byName, entry.names
	}
	if keys == nil {
		all.general = append(all.general, entry)
	}
	for _, key := range keys {
		index[key] = append(index[key], entry)
	}
}

// unused reports the entries that a run over some paths has had no use for, unless they are for other files.
func (all ignores) unused(paths []string) (findings []finding.Finding) {
	var disk tree.Disk
	isOutside := func(folder string) bool {
		_, err := disk.Stat(folder)
		return err == nil && !slices.ContainsFunc(paths, func(given string) bool {
			_, isBelow := tree.Below(disk.RealPath(given), disk.RealPath(folder))
			return isBelow
		})
	}
	for _, entry := range all.entries {
		if entry.isUsed.Load() || slices.ContainsFunc(entry.folders, isOutside) {
			continue
		}
		found := finding.UnusedIgnore.At(nil, "this entry matches nothing in the input").WithHint("mend or remove it")
		if !entry.hasRule && !entry.acceptsGaps {
			found.Hint += "; to accept what cannot be checked, add rule: " + gapRule
		}
		found.Location = &entry.at
		findings = append(findings, found)
	}
	return findings
}

func (c *config) readIgnores(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
		return c.errorAt(list, "ignore takes a list")
	}
	c.ignores = ignores{byFolder: map[string][]*ignore{}, byName: map[string][]*ignore{}, relative: c.relative}
	for _, item := range list.Content {
		entry := &ignore{at: object.Location{File: c.file, Line: item.Line, Column: item.Column}}
		keys := []string{"rule", "file", "kind", "namespace", "name", "field", "source", "reason"}
		err := c.eachEntry(item, keys, map[string]bool{}, func(key string, value *yaml.Node) error {
			patterns, err := c.texts(key, value)
			if err != nil || key == "reason" {
				return err
			}
			if err := c.note(entry, key, patterns, value); err != nil {
				return err
			}
			entry.tests = append(entry.tests, c.testFor(key, patterns))
			return nil
		})
		switch {
		case err != nil:
			return err
		case len(entry.tests) == 0:
			return c.errorAt(item, "this would ignore everything: give a rule, file, kind, namespace, name or field")
		case len(entry.tests) == 1 && entry.hasRule && entry.acceptsGaps:
			return c.errorAt(item, "this would accept all that cannot be checked: give a kind, source, file or name too")
		}
		c.ignores.add(entry)
	}
	return nil
}

// note takes what one key says of an entry as a whole, and refuses a pattern that can match nothing.
func (c *config) note(entry *ignore, key string, patterns []string, node *yaml.Node) error {
	entry.hasRule = entry.hasRule || key == "rule"
	isLiteral := key == "name" && !strings.ContainsAny(strings.Join(patterns, ""), "*[")
	for _, pattern := range patterns {
		switch {
		case key == "source", key == "rule" && pattern == gapRule:
			entry.acceptsGaps = true
		case key == "rule":
			if _, err := ruleNamed(pattern); err != nil {
				return c.errorAt(node, "%v", err)
			}
		case isLiteral:
			entry.names = append(entry.names, inOneCase(pattern))
		case key == "file" && !doublestar.ValidatePattern(pattern):
			return c.errorAt(node, "%q is not a valid pattern", pattern)
		case key == "file":
			top, _ := doublestar.SplitPattern(path.Clean(pattern) + "/*")
			entry.folders, entry.tops = append(entry.folders, c.beside(top)), append(entry.tops, top)
		}
	}
	return nil
}

func (c *config) testFor(key string, patterns []string) func(subject) bool {
	matches := wildcards(patterns, "$")
	switch key {
	case "rule":
		return func(s subject) bool { return matches(s.rule) }
	case "kind":
		return func(s subject) bool { return matches(s.object.Kind) }
	case "namespace":
		return func(s subject) bool { return matches(s.object.Namespace) }
	case "name":
		return func(s subject) bool { return matches(s.object.Name) }
	case "field":
		matches = wildcards(patterns, `($|[.\[])`) // or anything below it
		return func(s subject) bool { return matches(s.field.String()) }
	case "source":
		addresses := make([]string, len(patterns))
		for i, pattern := range patterns {
			addresses[i] = fetch.Canonical(pattern)
		}
		matches = wildcards(addresses, "") // or anything below it
		return func(s subject) bool {
			return slices.ContainsFunc(s.sources, func(source string) bool { return matches(fetch.Canonical(source)) })
		}
	}
	return func(s subject) bool {
		return slices.ContainsFunc(s.files, func(file string) bool { return c.matchesFile(patterns, file) })
	}
}

func (c *config) relative(file string) string {
	folder, _ := filepath.Abs(filepath.Dir(c.file))
	absolute, _ := filepath.Abs(file)
	file, _ = filepath.Rel(folder, absolute)
	return file
}

func (c *config) matchesFile(patterns []string, file string) bool {
	file = c.relative(file)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern)+"{,/**}", filepath.ToSlash(file))
	})
}

// wildcards matches the start of a text, in any case, against patterns in which * is any text and [] any index.
func wildcards(patterns []string, end string) func(string) bool {
	if len(patterns) == 0 { // an empty expression would match
		return func(string) bool { return false }
	}
	alternatives := make([]string, len(patterns))
	expand := strings.NewReplacer(`\[\]`, `\[\d+\]`, `\[\*\]`, `\[[^\]]*\]`, `\*`, `.*`)
	for i, pattern := range patterns {
		alternatives[i] = expand.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")))
	}
	return regexp.MustCompile(`(?i)^(` + strings.Join(alternatives, "|") + `)` + end).MatchString
}
