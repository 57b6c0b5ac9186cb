package helm

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// A mistake in indentation shows in the lines that are moved, or after them. This file finds the line that has made it.

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// indentAt counts the bytes before an offset on its line.
func indentAt(text string, offset int) int {
	return offset - strings.LastIndexByte(text[:offset], '\n') - 1
}

// keyIndentOf counts a list item's dash as indentation.
func keyIndentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }

// linesAbove yields, from the nearest, the offset and the text of each line before the one at offset, but for blank
// lines and comments.
func linesAbove(text string, offset int) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		for end := strings.LastIndexByte(text[:offset], '\n'); end >= 0; {
			start := strings.LastIndexByte(text[:end], '\n') + 1
			line := strings.TrimRight(text[start:end], " \t\r")
			if content := strings.TrimSpace(line); content != "" && content[0] != '#' && !yield(start, line) {
				return
			}
			end = start - 1
		}
	}
}

// isMisplaced reports whether the line that starts at offset is at no level that is open, or beside a key that
// it is meant to be within.
func isMisplaced(text string, offset int) bool {
	own, isNearest := indentAt(text, offset), true
	for _, line := range linesAbove(text, offset) {
		opens := isNearest && (strings.HasSuffix(line, ":") || strings.ContainsAny(line[max(len(line)-2, 0):], "|>"))
		switch {
		case opens && strings.HasPrefix(text[offset:], "-"):
			return own < keyIndentOf(line)
		case opens:
			return own <= keyIndentOf(line)
		case indentOf(line) <= own:
			return own != indentOf(line) && own != keyIndentOf(line)
		}
		isNearest = false
	}
	return false
}

// misplacedAction returns the action that has printed the line at offset, among others, at the wrong level.
func misplacedAction(pieces []worker.Piece, offset int) (worker.Position, bool) {
	text, start := worker.TextOf(pieces), 0
	for _, piece := range pieces {
		if start+len(piece.Text) <= offset {
			start += len(piece.Text)
			continue
		}
		first := start + len(piece.Text) - len(strings.TrimLeft(piece.Text, " \n"))
		before := text[strings.LastIndexByte(text[:first], '\n')+1 : first]
		if piece.IsAction && strings.TrimSpace(before) == "" && isMisplaced(text, first) {
			return piece.Position, true
		}
		if inner, shift, found := included(piece, offset-start); found {
			return misplacedAction(inner, max(offset-start+shift, 0))
		}
		break
	}
	return worker.Position{}, false
}

// causeOfSyntax returns the offset of the line that most likely keeps the one at offset from being parsed: one above it
// that is indented by an odd amount, or that a value of the wrong shape has printed.
func causeOfSyntax(pieces []worker.Piece, text string, offset int) int {
	own := indentAt(text, offset)
	isPrinted := func(offset int) bool {
		return slices.ContainsFunc(spansOf(pieces, offset, offset+1), func(s span) bool { return s.isAction && s.text != "" })
	}
	if own%2 == 1 || isPrinted(offset) {
		return offset
	}
	for start, line := range linesAbove(text, offset) {
		first := start + indentOf(line)
		_, isMoved := misplacedAction(pieces, first)
		switch hasOtherShape := (text[first] == '-') != strings.HasPrefix(text[offset:], "-"); {
		case indentOf(line)%2 == 1, isMoved, indentOf(line) == own && hasOtherShape && isPrinted(first):
			return first
		case indentOf(line) <= own:
			return offset
		}
	}
	return offset
}
