package fix

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A fragment is a value to be written. One that was taken from the document keeps its own text.
type fragment struct {
	value any
	// inline is the text of a scalar or a flow collection.
	inline string
	// block is all that followed the colon of a block entry whose key was indented by indent.
	block  string
	indent int
}

// fragmentOf takes an entry's value out of the document, with its comments.
func (l layout) fragmentOf(parent, key, node *yaml.Node, value any) fragment {
	taken := fragment{value: value}
	if end := l.scalarEnd(node); end >= 0 &&
		(l.isFlow(parent) || node.Style != 0 || !strings.ContainsAny(node.Value, ",[]{}")) {
		taken.inline = string(l.Bytes[l.start(node):end])
	} else if node.Kind != yaml.ScalarNode && l.isFlow(node) {
		taken.inline = string(l.Bytes[l.start(node):l.flowEnd(l.start(node))])
	}
	if !l.isFlow(parent) && parent.Kind == yaml.MappingNode {
		taken.block, taken.indent = string(l.Bytes[l.afterColon(key):l.blockEnd(l.start(key))]), len(l.before(l.start(key)))
	}
	return taken
}

// flow writes the value on one line, inside the maps that keys open.
func (l layout) flow(keys []string, f fragment) string {
	if len(keys) > 0 {
		return "{" + l.flowEntry(keys, f) + "}"
	}
	if f.inline != "" {
		return f.inline
	}
	var parts []string
	switch value := f.value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, l.flowEntry([]string{key}, fragment{value: value[key]}))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, l.flow(nil, fragment{value: item}))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return l.scalar(f.value)
}

func (l layout) flowEntry(keys []string, f fragment) string {
	return l.scalar(keys[0]) + ": " + l.flow(keys[1:], f)
}

// scalar writes a string plain where kubectl would read it back the same, in a block or in a flow collection.
func (l layout) scalar(value any) string {
	if text, isText := value.(string); isText && !l.looksLikeJSON() && !strings.ContainsAny(text, ",[]{}?:\n") {
		if plain, err := kubeyaml.Marshal(text); err == nil && string(plain) == text+"\n" {
			return text
		}
	}
	return quoted(value)
}

func quoted(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a document's scalars always encode
	return strings.TrimSpace(text.String())
}

// blockEntry writes whole lines for the value inside the maps that keys open, the first key indented by indent.
func (l layout) blockEntry(keys []string, f fragment, indent int, newline string) string {
	head, deeper := strings.Repeat(" ", indent)+l.scalar(keys[0])+":", indent+l.indentStep()
	fields, items := object.Field[object.Document](f.value), object.Field[[]any](f.value)
	switch {
	case len(keys) > 1:
		return head + newline + l.blockEntry(keys[1:], f, deeper, newline)
	case f.block != "":
		return head + reindent(f.block, indent-f.indent)
	case f.inline == "" && len(fields) > 0:
		return head + newline + l.blockFields(fields, deeper, newline)
	case f.inline == "" && len(items) > 0 && len(object.Field[object.Document](items[0])) > 0:
		head += newline
		for _, item := range items {
			head += strings.Repeat(" ", deeper) + "- " +
				l.blockFields(object.Field[object.Document](item), deeper+2, newline)[deeper+2:]
		}
		return head
	}
	return head + " " + l.flow(nil, f) + newline
}

func (l layout) blockFields(fields object.Document, indent int, newline string) (text string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text += l.blockEntry([]string{key}, fragment{value: fields[key]}, indent, newline)
	}
	return text
}

// reindent moves every line but the first to the right, or for a negative shift to the left.
func reindent(text string, shift int) string {
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines[1:] {
		if content := strings.TrimLeft(line, " "); strings.TrimSpace(content) != "" {
			lines[i+1] = strings.Repeat(" ", max(len(line)-len(content)+shift, 0)) + content
		}
	}
	return strings.Join(lines, "")
}
