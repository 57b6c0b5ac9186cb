package fix

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

var (
	// leadingKey is all that is shown of a changed line that may hold a Secret's value.
	leadingKey = regexp.MustCompile(`^[ \t-]*("?[\w./-]+"?:(\s|$))?`)
	// runnerCommand would be obeyed by GitHub's runner if it showed in a job's log.
	runnerCommand = regexp.MustCompile(`^\s*::|##\[`)
)

// Diff returns the edits in unified form. Where a file's context would show a line
// that may hold a Secret's value it has none, and such a line is masked if it changed.
func (p *Plan) Diff() (string, error) {
	diffs, failures := make([]string, len(p.Files)), make([]error, len(p.Files))
	inParallel(len(p.Files), func(i int) { diffs[i], failures[i] = p.Files[i].diff() })
	return strings.Join(diffs, ""), errors.Join(failures...)
}

func (f *File) diff() (string, error) {
	name, before := filepath.ToSlash(f.Name), string(f.before)
	edits := lineEdits(before, string(f.after))
	diff, err := udiff.ToUnifiedDiff("a/"+name, "b/"+name, before, edits, udiff.DefaultContextLines)
	if err != nil {
		return "", err
	}
	shownBefore, shownAfter := f.showableBefore, showable(manifest.Texts(f.Name, f.after), f.after)
	if mask(diff, shownBefore, shownAfter) {
		if diff, err = udiff.ToUnifiedDiff("a/"+name, "b/"+name, before, edits, 0); err != nil {
			return "", err
		}
		mask(diff, shownBefore, shownAfter)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) {
			return unicode.ReplacementChar
		}
		return r
	}, diff.String()), nil
}

// lineEdits compares one document at a time, since the library settles for a rough answer when there are many edits.
func lineEdits(before, after string) (edits []udiff.Edit) {
	old, edited := strings.SplitAfter(before, "\n---"), strings.SplitAfter(after, "\n---")
	if len(old) != len(edited) {
		return udiff.Lines(before, after)
	}
	offset := 0
	for i := range old {
		for _, edit := range udiff.Lines(old[i], edited[i]) {
			edits = append(edits, udiff.Edit{Start: offset + edit.Start, End: offset + edit.End, New: edit.New})
		}
		offset += len(old[i])
	}
	return edits
}

// mask hides the lines that may not be shown, and reports whether there were any.
func mask(diff udiff.UnifiedDiff, shownBefore, shownAfter []bool) (masked bool) {
	shift := 0
	for _, hunk := range diff.Hunks {
		before := hunk.FromLine
		for i, line := range hunk.Lines {
			var shown bool
			switch line.Kind {
			case udiff.Insert:
				shown, shift = shownAfter[before+shift], shift+1
			case udiff.Delete:
				shown, before, shift = shownBefore[before], before+1, shift-1
			default:
				shown, before = shownBefore[before], before+1
			}
			if content := strings.TrimSpace(line.Content); !shown && content != "" && content != "---" || runnerCommand.MatchString(content) {
				hunk.Lines[i].Content, masked = strings.TrimRight(leadingKey.FindString(line.Content), "\r\n")+"(hidden)\n", true
			}
		}
	}
	return masked
}

// showable tells for each line number whether the line is part of an object that surely holds no Secret value.
func showable(texts []manifest.Text, text []byte) []bool {
	shown, hidden := make([]bool, bytes.Count(text, []byte("\n"))+3), map[int]bool{}
	for _, doc := range texts {
		first, last := doc.Start.Line, doc.Start.Line+bytes.Count(bytes.TrimRight(doc.Bytes, " \r\n"), []byte("\n"))
		for line := first; line <= last; line++ {
			shown[line] = true
		}
		items := finding.Field[[]any](doc.Value, "items")
		if items == nil {
			items = []any{doc.Value}
		}
		for i, item := range items {
			if !mayHoldSecret(item) {
				continue
			}
			from, to := first, last
			if trail := manifest.Trail(doc.Root, finding.NewPath("items").Item(i)); len(trail) == 2 && !bytes.Contains(doc.Bytes, []byte("&")) {
				from = doc.Place(trail[1].Key).Line
				if siblings := trail[0].Value.Content; i+1 < len(siblings) {
					to = doc.Place(siblings[i+1]).Line
				}
			}
			for line := from; line <= to; line++ {
				hidden[line] = true
			}
		}
	}
	for line := range hidden {
		shown[line] = false
	}
	return shown
}

// mayHoldSecret is true of a Secret, of an override policy that can select one, and of what is not an object.
func mayHoldSecret(value any) bool {
	object := finding.ObjectOf(finding.Field[finding.Document](value))
	selectors := finding.Field[[]any](value, "spec", "resourceSelectors")
	return object.Kind == "" || object.Kind == "Kustomization" || object.Kind == "Config" || finding.Field[any](value, "items") != nil || mentionsSecret(value) ||
		strings.HasSuffix(object.Kind, "OverridePolicy") && (len(selectors) == 0 || slices.ContainsFunc(selectors, isSecret))
}

// mentionsSecret finds a Secret wherever it is embedded.
func mentionsSecret(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, mentionsSecret)
	case map[string]any:
		if value["stringData"] != nil || isSecret(value) && (value["metadata"] != nil || value["data"] != nil) {
			return true
		}
		for _, child := range value {
			if mentionsSecret(child) {
				return true
			}
		}
	}
	return false
}

func isSecret(value any) bool {
	return finding.ObjectOf(finding.Field[finding.Document](value)).Conceals(nil)
}
