package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// legacyCommand is obeyed by GitHub's runner anywhere in a line of output, whatever the format.
const legacyCommand = "##["

// isUnsafe reports whether r can move a terminal's cursor, end a line or reorder the text around it.
func isUnsafe(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// replaceUnsafe returns text with each unsafe character as escape writes it.
func replaceUnsafe(text string, escape func(rune) string) string {
	var safe strings.Builder
	done := 0
	for i, r := range text {
		if isUnsafe(r) {
			safe.WriteString(text[done:i] + escape(r))
			done = i + len(string(r))
		}
	}
	if done == 0 {
		return text
	}
	return safe.String() + text[done:]
}

// Plain returns text as one line that a terminal or a CI log only shows.
func Plain(text string) string {
	text = replaceUnsafe(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
	return strings.ReplaceAll(text, legacyCommand, `##\[`)
}

// Log writes a message of one or more lines, such as an error, so that a terminal or a CI log only shows it.
func Log(w io.Writer, message string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(message, "\t", "  "), "\n") {
		fmt.Fprintln(w, noCommand(Plain(line)))
	}
}

// noCommand is for GitHub's runner, which obeys a line that starts with "::".
func noCommand(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

func writeJSON(w io.Writer, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// Outside its strings, the only unsafe character in JSON is the line break.
	safe := replaceUnsafe(text.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	})
	_, err := io.WriteString(w, strings.ReplaceAll(safe, legacyCommand, `##\u005b`))
	return err
}
