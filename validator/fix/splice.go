package fix

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/manifest"
)

// A splice puts text in the place of the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

// spliced applies splices that do not overlap. Those at one offset keep their order.
func spliced(text []byte, splices []splice) ([]byte, bool) {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var result bytes.Buffer
	done := 0
	for _, s := range splices {
		if s.start < done || s.end < s.start {
			return nil, false
		}
		result.Write(text[done:s.start])
		result.WriteString(s.text)
		done = s.end
	}
	result.Write(text[done:])
	return result.Bytes(), true
}

// insertion adds an entry to a map, inside the further maps that the other keys open.
func (l layout) insertion(parent *yaml.Node, keys []string, f fragment) splice {
	if l.isFlow(parent) {
		return l.flowInsertion(parent, l.flowEntry(keys, f))
	}
	// A short entry reads best above the first long one.
	last := l.start(parent.Content[len(parent.Content)-2])
	at := l.blockEnd(last)
	for i := 0; i < len(parent.Content) && strings.Count(f.block, "\n") < 2; i += 2 {
		key := l.start(parent.Content[i])
		if l.blockEnd(key) == l.lineEnd(key) {
			continue
		}
		if i > 0 {
			at = l.blockEnd(l.start(parent.Content[i-2]))
		} else if l.startsLine(key) && parent.Content[0].HeadComment == "" && parent != l.Root {
			at = l.lineStart(key)
		}
		break
	}
	return splice{at, at, l.blockEntry(keys, f, len(l.before(last)), l.newline(last))}
}

func (l layout) flowInsertion(parent *yaml.Node, entry string) splice {
	if len(parent.Content) == 0 {
		at := l.start(parent) + 1
		return splice{at, at, entry}
	}
	last := l.start(parent.Content[len(parent.Content)-2])
	separator := ", "
	if l.startsLine(last) {
		separator = "," + l.newline(last) + l.before(last)
	}
	at := l.flowEnd(last)
	return splice{at, at, separator + entry}
}

// replacement puts a value, inside the maps that keys open, in the place of an entry's scalar or empty value.
func (l layout) replacement(parent *yaml.Node, entry manifest.Entry, keys []string, f fragment) []splice {
	start, end := l.start(entry.Value), l.scalarEnd(entry.Value)
	if entry.Value.Kind != yaml.ScalarNode {
		end = l.flowEnd(start)
	}
	if parent.Kind == yaml.MappingNode && entry.Value.Kind == yaml.ScalarNode && entry.Value.Value == "" &&
		entry.Value.Style == 0 {
		start = l.afterColon(entry.Key)
		end = start
	}
	if len(keys) > 0 && !l.isFlow(parent) && parent.Kind == yaml.MappingNode {
		key, below := l.start(entry.Key), l.lineEnd(max(end, start))
		lines := l.blockEntry(keys, f, len(l.before(key))+l.indentStep(), l.newline(key))
		return []splice{{l.afterColon(entry.Key), end, ""}, {below, below, lines}}
	}
	text := l.flow(keys, f)
	if quote := l.Bytes[min(start, len(l.Bytes)-1)]; end > start && (quote == '"' || quote == '\'') &&
		!strings.ContainsAny(text, `"'\{[`) {
		if _, isText := f.value.(string); isText {
			text = string(quote) + text + string(quote)
		}
	}
	if start == end {
		text = " " + text
	}
	return []splice{{start, end, text}}
}

// removal takes an entry out of the map or list that is holder's value.
// The comments among its lines stay, unless they have been written elsewhere.
func (l layout) removal(holder, entry manifest.Entry, keepComments bool) []splice {
	parent, width, empty := holder.Value, 2, " {}"
	if parent.Kind == yaml.SequenceNode {
		width, empty = 1, " []"
	}
	index, start := slices.Index(parent.Content, entry.Key), l.start(entry.Key)
	isLast := index+width == len(parent.Content)
	if l.isFlow(parent) {
		switch {
		case !isLast:
			return []splice{{start, l.start(parent.Content[index+width]), ""}}
		case index > 0:
			return []splice{{l.flowEnd(l.start(parent.Content[index-width])), l.flowEnd(start), ""}}
		}
		return []splice{{start, l.flowEnd(start), ""}}
	}
	if parent.Kind == yaml.SequenceNode {
		start = bytes.LastIndexByte(l.Bytes[:start], '-')
	}
	end, kept := l.blockEnd(start), ""
	if keepComments {
		kept = l.commentsIn(start, end)
	}
	if !l.startsLine(start) { // it follows a dash, which the next entry takes over
		switch {
		case isLast:
			return []splice{{start, end, empty[1:] + l.newline(start) + kept}}
		case kept == "" && l.lineStart(l.start(parent.Content[index+width])) == end:
			return []splice{{start, l.start(parent.Content[index+width]), ""}}
		}
		return []splice{{start - 1, end, l.newline(start) + kept}}
	}
	splices := []splice{{l.lineStart(start), end, kept}}
	if len(parent.Content) == width && holder.Key != nil {
		splices = append(splices, splice{l.afterColon(holder.Key), l.afterColon(holder.Key), empty})
	}
	return splices
}

// commentsIn returns the comments between two offsets, as whole lines.
func (l layout) commentsIn(start, end int) (kept string) {
	known := l.comments()
	indent := strings.Repeat(" ", len(l.before(start)))
	for line := range strings.Lines(string(l.Bytes[start:end])) {
		for i, c := range line {
			if c == '#' && known[strings.TrimSpace(line[i:])] > 0 {
				kept += indent + line[i:]
				break
			}
		}
	}
	return kept
}
