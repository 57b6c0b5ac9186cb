package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A textSource is the Source of an object that stands in a document as it is.
type textSource struct {
	doc *parsed
	// prefix leads from the document's root to the object: empty unless it is in a List.
	prefix object.Path
}

func (s *textSource) trail(path object.Path) []Entry {
	return Trail(s.doc.root(), s.prefix.Join(path))
}

// entry returns what is written at path itself.
func (s *textSource) entry(path object.Path) (Entry, bool) {
	if trail := s.trail(path); len(trail) > 0 && len(trail) == len(s.prefix)+len(path) {
		return trail[len(trail)-1], true
	}
	return Entry{}, false
}

func (s *textSource) Start() object.Location { return s.Locate(nil) }

func (s *textSource) Locate(path object.Path) object.Location {
	location, _ := s.Trace(path)
	return location
}

func (s *textSource) Trace(path object.Path) (object.Location, object.Path) {
	if len(s.prefix)+len(path) > 0 {
		if trail := s.trail(path); len(trail) > 0 {
			key := trail[len(trail)-1].Key
			return s.doc.place(key.Line, key.Column), s.prefix.Join(path)[:len(trail)]
		}
	}
	line, column, _ := firstContent(s.doc.text)
	return s.doc.place(line, column), nil
}

func (s *textSource) Amend(found finding.Finding, _ object.Path) finding.Finding {
	found.Related = s.doc.related()
	return found
}

func (s *textSource) Literal(path object.Path) (string, bool) {
	if entry, found := s.entry(path); found && !s.doc.isJSON && isPlain(entry.Value) {
		return entry.Value.Value, true
	}
	return "", false
}

var ignoreComment = regexp.MustCompile(`(?:^|\s)#\s*fleetvet:ignore[ \t]+([^\r\n]*)`)

const ignoreWord = "fleetvet:ignore"

var numberedIgnore = regexp.MustCompile(ignoreWord + `-(\d+)-`)

func mayIgnore(text []byte) bool { return bytes.Contains(text, []byte(ignoreWord)) }

// withoutQuotedIgnores drops ignoreWord wherever it is part of a string. To ask the parser which those are,
// it numbers them all and looks for the numbers in the values.
func withoutQuotedIgnores(text []byte) []byte {
	pieces := bytes.Split(text, []byte(ignoreWord))
	numbered := bytes.Clone(pieces[0])
	for i, piece := range pieces[1:] {
		numbered = fmt.Appendf(numbered, "%s-%d-%s", ignoreWord, i, piece)
	}
	inString := map[string]bool{}
	findNode((&parsed{document: document{text: numbered}}).root(), false, func(node *yaml.Node, _ bool) bool {
		for _, match := range numberedIgnore.FindAllStringSubmatch(node.Value, -1) {
			inString[match[1]] = true
		}
		return false
	})
	kept := bytes.Clone(pieces[0])
	for i, piece := range pieces[1:] {
		if !inString[strconv.Itoa(i)] {
			kept = append(kept, ignoreWord...)
		}
		kept = append(kept, piece...)
	}
	return kept
}

// linesIfIgnoring returns nil for a text with no ignore comment. It looks once, since every item of a List asks.
func (p *parsed) linesIfIgnoring() [][]byte {
	return p.lines.Get(func() [][]byte {
		if p.isJSON || !mayIgnore(p.text) {
			return nil
		}
		return bytes.Split(withoutQuotedIgnores(p.text), []byte("\n"))
	})
}

// Ignores looks at the comments before the document, and beside or right above each field on the way to path.
func (s *textSource) Ignores(rule string, path object.Path) bool {
	lines := s.doc.linesIfIgnoring()
	if lines == nil {
		return false
	}
	names := func(line []byte) bool {
		match := ignoreComment.FindSubmatch(line)
		return match != nil && slices.Contains(strings.Fields(strings.ReplaceAll(string(match[1]), ",", " ")), rule)
	}
	if first, _, _ := firstContent(s.doc.text); slices.ContainsFunc(lines[:first-1], names) {
		return true
	}
	return slices.ContainsFunc(s.trail(path), func(entry Entry) bool {
		last := min(entry.Key.Line, len(lines)) - 1
		first := last
		for first > 0 && bytes.HasPrefix(bytes.TrimSpace(lines[first-1]), []byte("#")) {
			first--
		}
		return slices.ContainsFunc(lines[first:last+1], names)
	})
}
