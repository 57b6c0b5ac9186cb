package manifest

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/object"
)

// parts yields the items of a large YAML List, as `kubectl get -o yaml` writes it, and any other document whole.
// Parsed whole, a List would take one core and dozens of times its size in memory.
func (d document) parts() iter.Seq[document] {
	list, starts, end := d.listLayout()
	if list == nil {
		return slices.Values([]document{d})
	}
	return func(yield func(document) bool) {
		at := after(d.at, d.text[:starts[0]])
		for i, stop := range append(starts[1:], end) {
			text := bytes.Clone(d.text[starts[i]:stop])
			text[bytes.IndexByte(text, '-')] = ' '
			if !yield(document{file: d.file, at: at, text: text, list: list}) {
				return
			}
			at = after(at, text)
		}
	}
}

// listLayout returns the List that the document is, where the line of each item starts and where the last ends.
// The List is nil unless the document is large and each item can be read without the others.
func (d document) listLayout() (list *object.Ref, starts []int, end int) {
	if len(d.text) <= largeList || d.isJSON || d.fault != nil || d.unread > 0 ||
		limits.MayHaveAliases(d.text) || mayIgnore(d.text) {
		return nil, nil, 0
	}
	if starts, end = itemLines(d.text); len(starts) == 0 {
		return nil, nil, 0
	}
	rest, repeats, err := decodeYAML(slices.Concat(d.text[:starts[0]], d.text[end:]))
	header := object.New(object.Field[object.Document](rest))
	if err != nil || repeats || header.Content["items"] != nil || !strings.HasSuffix(header.Ref.Kind, "List") ||
		whySkipped(header, true) != "" {
		return nil, nil, 0
	}
	return &header.Ref, starts, end
}

// itemLines finds the items under a top-level "items:" by their dashes. It returns none
// if some line neither starts an object nor is indented enough to be part of one.
func itemLines(text []byte) (starts []int, end int) {
	var dash []byte
	found := false
	for line := range bytes.Lines(text) {
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		switch {
		case !found:
			rest, isItems := bytes.CutPrefix(line, []byte("items:"))
			found = isItems && isBlank(rest)
		case isBlank(line) || dash != nil && indent >= len(dash):
		case startsItem(line[indent:]) && (dash == nil || bytes.HasPrefix(line, dash)):
			dash, starts = line[:indent+len("- ")], append(starts, end)
		case indent == 0 && isLetter(line[0]):
			return starts, end
		default:
			return nil, 0
		}
		end += len(line)
	}
	return starts, end
}

// startsItem reports whether a line opens an object with one of the keys that tools write first.
func startsItem(line []byte) bool {
	return slices.ContainsFunc([]string{"- apiVersion: ", "- kind: ", "- metadata:"}, func(start string) bool {
		return bytes.HasPrefix(line, []byte(start))
	})
}
