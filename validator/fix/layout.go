package fix

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/manifest"
)

// A layout finds the bytes of a document's nodes, of which the parser tells only where they start.
type layout struct {
	manifest.Text
	lines    []int // the offset of each line
	comments func() map[string]int
}

func layoutOf(text manifest.Text) layout {
	count := func() map[string]int { return comments(text.Root, map[string]int{}) }
	return layout{text, lineOffsets(text.Bytes), sync.OnceValue(count)}
}

func lineOffsets(text []byte) []int {
	offsets := []int{0}
	for line := range bytes.Lines(text) {
		offsets = append(offsets, offsets[len(offsets)-1]+len(line))
	}
	return offsets
}

func offsetOf(text []byte, lines []int, line, column int) int {
	offset := lines[min(line, len(lines))-1]
	for range column - 1 {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}

func (l layout) start(node *yaml.Node) int { return offsetOf(l.Bytes, l.lines, node.Line, node.Column) }

func (l layout) lineStart(offset int) int { return bytes.LastIndexByte(l.Bytes[:offset], '\n') + 1 }

// lineEnd returns the offset after the line's break.
func (l layout) lineEnd(offset int) int {
	if length := bytes.IndexByte(l.Bytes[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(l.Bytes)
}

// before returns what stands on the line before offset.
func (l layout) before(offset int) string { return string(l.Bytes[l.lineStart(offset):offset]) }

func (l layout) startsLine(offset int) bool { return strings.TrimSpace(l.before(offset)) == "" }

// newline returns the line break that is in use at offset.
func (l layout) newline(offset int) string {
	if bytes.HasSuffix(l.Bytes[:l.lineEnd(offset)], []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (l layout) isFlow(node *yaml.Node) bool { return l.IsJSON || node.Style&yaml.FlowStyle != 0 }

// looksLikeJSON also holds for JSON among YAML documents.
func (l layout) looksLikeJSON() bool {
	return l.isFlow(l.Root) && len(l.Root.Content) > 0 && l.Root.Content[0].Style == yaml.DoubleQuotedStyle
}

// indentStep returns how far the document indents a map under its key.
func (l layout) indentStep() int {
	for i := 0; i+1 < len(l.Root.Content); i += 2 {
		if key, value := l.Root.Content[i], l.Root.Content[i+1]; value.Kind == yaml.MappingNode && !l.isFlow(value) &&
			value.Column > key.Column {
			return value.Column - key.Column
		}
	}
	return 2
}

// scalarEnd returns the end of a quoted scalar, or of a plain one on one line; -1 for any other.
func (l layout) scalarEnd(node *yaml.Node) int {
	start := l.start(node)
	switch {
	case node.Kind != yaml.ScalarNode || start == len(l.Bytes):
		return -1
	case l.Bytes[start] == '"' || l.Bytes[start] == '\'':
		return l.quotedEnd(start)
	case node.Value != "" && bytes.HasPrefix(l.Bytes[start:], []byte(node.Value)):
		return start + len(node.Value)
	}
	return -1
}

func (l layout) quotedEnd(start int) int {
	quote := l.Bytes[start]
	for i := start + 1; i < len(l.Bytes); i++ {
		switch {
		case quote == '"' && l.Bytes[i] == '\\', quote == '\'' && bytes.HasPrefix(l.Bytes[i:], []byte("''")):
			i++
		case l.Bytes[i] == quote:
			return i + 1
		}
	}
	return len(l.Bytes)
}

// flowEnd returns the end of the value or entry that starts at offset, inside or as a flow collection.
func (l layout) flowEnd(offset int) int {
	end, depth := offset, 0
	for i := offset; i < len(l.Bytes); i++ {
		switch c := l.Bytes[i]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case c == '#' && i > end:
			i = l.lineEnd(i) - 1
			continue
		case (c == '"' || c == '\'') && (i == offset || strings.IndexByte("{[,:", l.Bytes[end-1]) >= 0):
			i = l.quotedEnd(i) - 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return end
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		end = i + 1
	}
	return end
}

// blockEnd returns the end of the last line of the block entry whose key, or dash, is at offset.
// Comments that follow it are not part of it, unless they are indented under it.
func (l layout) blockEnd(offset int) int {
	indent, isItem := len(l.before(offset)), isDash(l.Bytes[offset:])
	end := l.lineEnd(offset)
	for next := end; next < len(l.Bytes); next = l.lineEnd(next) {
		line := l.Bytes[next:l.lineEnd(next)]
		content := bytes.TrimLeft(line, " ")
		depth := len(line) - len(content)
		switch {
		case len(bytes.TrimSpace(content)) == 0, content[0] == '#' && depth <= indent:
		case depth > indent, depth == indent && !isItem && isDash(content):
			end = next + len(line)
		default:
			return end
		}
	}
	return end
}

func isDash(text []byte) bool {
	return len(text) > 1 && text[0] == '-' && strings.IndexByte(" \t\r\n", text[1]) >= 0
}

// afterColon returns the offset after the colon that follows a key.
func (l layout) afterColon(key *yaml.Node) int {
	end := max(l.scalarEnd(key), l.start(key))
	return end + bytes.IndexByte(l.Bytes[end:], ':') + 1
}

// comments counts the comment lines of a document.
func comments(node *yaml.Node, count map[string]int) map[string]int {
	for _, text := range []string{node.HeadComment, node.LineComment, node.FootComment} {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				count[line]++
			}
		}
	}
	for _, child := range node.Content {
		comments(child, count)
	}
	return count
}
