package fix

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

var (
	// leadingKey is all that is shown of a changed line that is masked.
	leadingKey = regexp.MustCompile(`^[ \t-]*"?[\w./-]+"?: `)
	// runnerCommand would be obeyed by GitHub's runner if it showed in a job's log.
	runnerCommand = regexp.MustCompile(`^\s*::|##\[`)
)

const utf8Mark = "\xef\xbb\xbf"

// Diff returns the edits in unified form. A hunk's context stops short of any line that may hold a Secret's value.
// Where such a line changes it is masked, so that the diff does not apply: masked names those files.
func (p *Plan) Diff() (diff string, masked []string) {
	diffs, isMasked := make([]string, len(p.Files)), make([]bool, len(p.Files))
	inParallel(len(p.Files), func(i int) { diffs[i], isMasked[i] = p.Files[i].diff() })
	for i, file := range p.Files {
		if isMasked[i] {
			masked = append(masked, file.Name)
		}
	}
	return strings.Join(diffs, ""), masked
}

// A diffLine is a line of the old text, the new text or both.
type diffLine struct {
	sign byte
	text string
	// before and after count the lines above it in each text.
	before, after int
	exposure      exposure
	// isNeeded is set for a line that the diff must have.
	isNeeded bool
}

func (f *EditedFile) diff() (diff string, isMasked bool) {
	lines := f.diffLines()
	name := filepath.ToSlash(f.Name)
	if strings.Contains(name, " ") {
		name += "\t" // patch would end the name at the space
	}
	var text strings.Builder
	fmt.Fprintf(&text, "--- a/%[1]s\n+++ b/%[1]s\n", printable(name))
	for _, hunk := range hunks(lines) {
		first, last := hunk[0], hunk[len(hunk)-1]
		fmt.Fprintf(&text, "@@ -%s +%s @@\n",
			lineRange(first.before, last.before, last.sign != '+'), lineRange(first.after, last.after, last.sign != '-'))
		for _, line := range hunk {
			isMasked = isMasked || line.exposure != showLine
			text.WriteString(line.String())
		}
	}
	return text.String(), isMasked
}

func lineRange(first, last int, hasLast bool) string {
	if hasLast {
		last++
	}
	switch count := last - first; count {
	case 0:
		return fmt.Sprintf("%d,0", first)
	case 1:
		return fmt.Sprint(first + 1)
	default:
		return fmt.Sprintf("%d,%d", first+1, count)
	}
}

// String gives the line as the diff has it.
func (l diffLine) String() string {
	switch {
	case l.exposure == showKey:
		return string(l.sign) + leadingKey.FindString(l.text) + "(hidden)\n"
	case l.exposure == showNothing:
		return string(l.sign) + "(hidden)\n"
	case !strings.HasSuffix(l.text, "\n"):
		return string(l.sign) + l.text + "\n\\ No newline at end of file\n"
	}
	return string(l.sign) + l.text
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func linesOf(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// diffLines returns every line of both texts, in order.
func (f *EditedFile) diffLines() (lines []diffLine) {
	old, edited := linesOf(f.before), linesOf(f.after)
	if bytes.HasPrefix(f.saved, []byte(utf8Mark)) {
		old[0], edited[0] = utf8Mark+old[0], utf8Mark+edited[0]
	}
	inOld, inEdited := exposures(f.Name, f.before), exposures(f.Name, f.after)
	before, after := 0, 0
	add := func(sign byte, text string, exposure exposure) {
		if runnerCommand.MatchString(text) || printable(text) != text {
			exposure = min(exposure, showKey)
		}
		lines = append(lines, diffLine{sign, text, before, after, exposure, sign != ' '})
	}
	for _, edit := range append(lineEdits(old, edited), lcs.Diff{Start: len(old)}) {
		for ; before < edit.Start; before, after = before+1, after+1 {
			add(' ', old[before], min(inOld[before], inEdited[after]))
		}
		for ; before < edit.End; before++ {
			add('-', old[before], inOld[before])
		}
		for ; after < edit.ReplEnd; after++ {
			add('+', edited[after], inEdited[after])
		}
	}
	keepFromApplying(lines)
	return lines
}

// keepFromApplying masks the old line above one that is added masked. Else patch would write the mask into the file.
func keepFromApplying(lines []diffLine) {
	above := slices.IndexFunc(lines, func(line diffLine) bool { return line.sign != '+' })
	for i, line := range lines {
		if line.sign != '+' {
			above = i
		} else if line.exposure != showLine {
			lines[above].exposure, lines[above].isNeeded = min(lines[above].exposure, showKey), true
		}
	}
}

// lineEdits compares one document at a time, since the library settles for a rough answer when there are many edits.
func lineEdits(old, edited []string) (edits []lcs.Diff) {
	inOld, inEdited := documentBounds(old), documentBounds(edited)
	if len(inOld) != len(inEdited) {
		return lcs.DiffLines(old, edited)
	}
	for i := range len(inOld) - 1 {
		before, after := inOld[i], inEdited[i]
		for _, edit := range lcs.DiffLines(old[before:inOld[i+1]], edited[after:inEdited[i+1]]) {
			edits = append(edits, lcs.Diff{
				Start: before + edit.Start, End: before + edit.End,
				ReplStart: after + edit.ReplStart, ReplEnd: after + edit.ReplEnd,
			})
		}
	}
	return edits
}

func documentBounds(lines []string) []int {
	bounds := []int{0}
	for i, line := range lines {
		if strings.HasPrefix(line, "---") {
			bounds = append(bounds, i)
		}
	}
	return append(bounds, len(lines))
}

// hunks groups the lines that are needed, with as much context as may be shown.
func hunks(lines []diffLine) (hunks [][]diffLine) {
	isContext := func(i int) bool {
		return i >= 0 && i < len(lines) && !lines[i].isNeeded && lines[i].exposure == showLine
	}
	context := func(from, step, most int) (count int) {
		for count < most && isContext(from+step*count) {
			count++
		}
		return count
	}
	for start := 0; start < len(lines); start++ {
		if !lines[start].isNeeded {
			continue
		}
		end := start
		for {
			next := end + 1 + context(end+1, 1, 2*udiff.DefaultContextLines)
			if next == len(lines) || !lines[next].isNeeded {
				break
			}
			end = next
		}
		above, below := context(start-1, -1, udiff.DefaultContextLines), context(end+1, 1, udiff.DefaultContextLines)
		if end+1+below < len(lines) {
			above = min(above, below) // to patch, less context below than above means the end of the file
		}
		hunks, start = append(hunks, lines[start-above:end+1+below]), end+below
	}
	return hunks
}
