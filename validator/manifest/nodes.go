package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// parsed is a document with its positions, which are worked out when they are first needed.
type parsed struct {
	document
	// value and repeats are what decode gave, once a reader has asked it.
	value   any
	repeats bool

	tree  memo.Lazy[*yaml.Node]
	lines memo.Lazy[[][]byte]
}

// root returns the document's top node, or nil if it cannot be parsed.
func (p *parsed) root() *yaml.Node {
	return p.tree.Get(func() *yaml.Node {
		if p.isJSON {
			return newJSONNodes(p.text).next()
		}
		var tree yaml.Node
		if yaml.Unmarshal(p.text, &tree) != nil || len(tree.Content) == 0 {
			return nil
		}
		return tree.Content[0]
	})
}

// An Entry is a map entry or a list item, as it is written.
type Entry struct {
	// Key is where the entry starts: its key, or the list item itself.
	Key *yaml.Node
	// Value is never an alias.
	Value *yaml.Node
	// Shared is set when the value has an anchor, or is reached through an alias or a merge.
	Shared bool
}

// Trail returns the entries from root along path, one for each step, as far as they exist.
// Where a key is repeated or merged it picks the entry that kubectl keeps.
func Trail(root *yaml.Node, path object.Path) []Entry {
	trail := make([]Entry, 0, len(path))
	for _, step := range path {
		entry, found := child(root, step)
		if !found {
			break
		}
		trail, root = append(trail, entry), entry.Value
	}
	return trail
}

func child(parent *yaml.Node, step object.PathStep) (Entry, bool) {
	switch {
	case parent == nil:
	case parent.Kind == yaml.SequenceNode && step.IsIndex && step.Index >= 0 && step.Index < len(parent.Content):
		return newEntry(parent.Content[step.Index], parent.Content[step.Index]), true
	case parent.Kind == yaml.MappingNode && !step.IsIndex:
		for i := len(parent.Content) - 2; i >= 0; i -= 2 {
			key, value := parent.Content[i], parent.Content[i+1]
			if !isMerge(key) {
				if nameOf(key) == step.Key {
					return newEntry(key, value), true
				}
			} else if entry, found := mergedChild(value, step); found {
				return entry, true
			}
		}
	}
	return Entry{}, false
}

func mergedChild(merged *yaml.Node, step object.PathStep) (Entry, bool) {
	maps := []*yaml.Node{merged}
	if merged.Kind == yaml.SequenceNode {
		maps = merged.Content
	}
	for _, fields := range maps {
		if entry, found := child(unalias(fields), step); found {
			entry.Shared = true
			return entry, true
		}
	}
	return Entry{}, false
}

func newEntry(key, value *yaml.Node) Entry {
	return Entry{Key: key, Value: unalias(value), Shared: unalias(value).Anchor != ""}
}

func unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func isPlain(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

// nameOf returns the key that kubectl reads, which is "true" for an unquoted yes.
func nameOf(key *yaml.Node) string {
	name, _ := keyName(valueOf(key))
	return name
}

// valueOf returns a scalar as kubectl's parser reads it, and an empty stand-in for a map or a list.
func valueOf(node *yaml.Node) any {
	switch node = unalias(node); {
	case node.Kind == yaml.MappingNode:
		return object.Document{}
	case node.Kind == yaml.SequenceNode:
		return []any{}
	case !isPlain(node) || node.Tag == "!!str" && !slices.Contains(oldBooleans, strings.ToLower(node.Value)):
		return node.Value
	}
	var value any
	if yamlv2.Unmarshal([]byte(node.Value), &value) != nil {
		return node.Value
	}
	return value
}

// oldBooleans are the words that kubectl's parser may read as booleans, and the parser of positions does not.
var oldBooleans = []string{"y", "n", "yes", "no", "on", "off"}

// jsonNodes gives valid JSON the nodes of YAML. A YAML parser would refuse some of its escapes.
type jsonNodes struct {
	text    []byte
	decoder *json.Decoder
	offset  int
	at      object.Location
}

func newJSONNodes(text []byte) *jsonNodes {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &jsonNodes{text: text, decoder: decoder, at: object.Location{Line: 1, Column: 1}}
}

// next returns the next value or key; nil at the end of a map or a list.
func (j *jsonNodes) next() *yaml.Node {
	start := len(j.text) - len(bytes.TrimLeft(j.text[j.decoder.InputOffset():], ":, \t\r\n"))
	j.offset, j.at = start, after(j.at, j.text[j.offset:start])
	token, err := j.decoder.Token()
	if err != nil || token == json.Delim('}') || token == json.Delim(']') {
		return nil
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: j.at.Line, Column: j.at.Column}
	switch token := token.(type) {
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	case json.Delim:
		if node.Kind = yaml.MappingNode; token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for item := j.next(); item != nil; item = j.next() {
			node.Content = append(node.Content, item)
		}
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}
