package fix

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An exposure is how much of a line a diff may show.
type exposure int

const (
	showNothing exposure = iota
	showKey
	showLine
)

const punctuation = " \t\r\n-{}[],"

// otherBreak matches what the parser counts as the end of a line, and a diff does not.
var otherBreak = regexp.MustCompile(`\r[^\n]|[\x{85}\x{2028}\x{2029}]`)

// exposures tells, for each line of a file from 0, how much of it surely holds no Secret's value.
// Nothing is sure of a document that cannot be read as one object.
func exposures(name string, text []byte) []exposure {
	known := map[int]exposure{}
	for _, doc := range manifest.Texts(name, text) {
		within := exposuresIn(doc)
		for i := range bytes.Count(bytes.TrimRight(doc.Bytes, " \r\n"), []byte("\n")) + 1 {
			line, exposure := doc.Start.Line-1+i, within(i+1)
			if other, isShared := known[line]; isShared && min(exposure, other) != showLine {
				exposure = showNothing
			}
			known[line] = exposure
		}
	}
	var lines []exposure
	for line := range bytes.Lines(text) {
		exposure := known[len(lines)]
		if len(bytes.Trim(line, punctuation)) == 0 {
			exposure = showLine
		}
		lines = append(lines, exposure)
	}
	return lines
}

// exposuresIn returns the exposure of each line of a document, by its number there.
func exposuresIn(text manifest.Text) func(line int) exposure {
	doc, isMap := text.Value.(object.Document)
	// A stray --- cuts values off from their object, and a lost one puts them under the next object's kind.
	isOneObject := isMap && (doc["apiVersion"] != nil || doc["kind"] != nil) && !repeatsKey(text.Root, "kind") &&
		isParsedToTheEnd(text)
	switch {
	case isOneObject && !finding.IsSecret(doc, nil):
		return func(int) exposure { return showLine }
	case !isOneObject || otherBreak.Match(text.Bytes):
		return func(int) exposure { return showNothing }
	}
	walk := secretWalk{doc: doc, first: map[int]*yaml.Node{}, keys: map[*yaml.Node]bool{}, secret: map[int]bool{}}
	walk.visit(text.Root, nil)
	layout := layoutOf(text)
	return func(line int) exposure {
		first := walk.first[line]
		switch {
		case first == nil || strings.Trim(layout.before(layout.start(first)), punctuation) != "":
			return showNothing // a comment, or the rest of a value that began above
		case !walk.secret[line]:
			return showLine
		case walk.keys[first]:
			return showKey
		}
		return showNothing
	}
}

// isParsedToTheEnd is false where the root ends early, as after an indented first line or a closing brace.
// The document's value then says nothing of the lines that follow.
func isParsedToTheEnd(text manifest.Text) bool {
	if text.IsJSON {
		return true
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text.Bytes))
	return decoder.Decode(&yaml.Node{}) == nil && errors.Is(decoder.Decode(&yaml.Node{}), io.EOF)
}

func repeatsKey(node *yaml.Node, key string) bool {
	count := 0
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			count++
		}
	}
	return count > 1
}

// A secretWalk finds the lines of a document on which a Secret's value, or its key, begins.
type secretWalk struct {
	doc object.Document
	// first holds the first key or scalar on each line.
	first map[int]*yaml.Node
	// keys tells which keys may be shown without their value.
	keys   map[*yaml.Node]bool
	secret map[int]bool
}

// visit follows aliases, since a value is written at its anchor.
func (w secretWalk) visit(node *yaml.Node, path object.Path) {
	if node.Alias != nil {
		w.mark(node, false)
		w.visit(node.Alias, path)
		return
	}
	if len(node.Content) == 0 {
		w.mark(node, node.Kind == yaml.ScalarNode && finding.IsSecret(w.doc, path))
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			w.visit(child, path.Item(i))
		case i%2 == 0:
		case node.Content[i-1].Tag == "!!merge":
			w.mark(node.Content[i-1], false)
			merged := []*yaml.Node{child}
			if child.Kind == yaml.SequenceNode {
				merged = child.Content
			}
			for _, fields := range merged {
				w.visit(fields, path)
			}
		default:
			key := node.Content[i-1]
			w.visit(child, path.Child(key.Value))
			w.keys[key] = !finding.IsSecretKey(w.doc, path.Child(key.Value))
			w.mark(key, !w.keys[key])
		}
	}
}

func (w secretWalk) mark(node *yaml.Node, isSecret bool) {
	if first := w.first[node.Line]; first == nil || node.Column < first.Column {
		w.first[node.Line] = node
	}
	w.secret[node.Line] = w.secret[node.Line] || isSecret
}
