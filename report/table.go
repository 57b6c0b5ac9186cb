package report

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/fleetvet/fleetvet/validator/finding"
)

const (
	gutter = "  "
	reset  = "\x1b[0m"
	// narrowestMessage is the room that messages need to stand beside their places rather than under them.
	narrowestMessage = 72
)

// The terminal's styles, as SGR parameters.
const (
	bold  = "1"
	faint = "2"
)

var labelStyles = map[string]string{
	"error": "1;31", "warning": "1;33", "info": "1;36", "incomplete": "1;35", "skipped": faint,
}

// A table lays a result out for a terminal or a log.
type table struct {
	Options
	out bytes.Buffer
}

func writeTable(w io.Writer, result finding.Result, options Options) error {
	t := table{Options: options}
	if t.Quiet {
		result = finding.Result{Findings: result.Findings}
	}
	if err := t.entries(wording{t.Verbose}.entries(result)); err != nil {
		return err
	}
	if err := t.members(result.Members); err != nil {
		return err
	}
	for _, upgrade := range result.Upgrades {
		t.route(upgrade)
	}
	for _, upgrade := range result.Upgrades {
		t.print(t.lines(upgradeLine(upgrade), t.Width, ""))
	}
	for _, cluster := range result.Clusters {
		t.print(t.lines(clusterLine(cluster), t.Width, ""))
	}
	if !t.Quiet {
		t.print(t.lines(summary(result), t.Width, bold))
	}
	_, err := t.out.WriteTo(w)
	return err
}

func (t *table) entries(all []*entry) error {
	labelWidth, placeWidth := 0, 0
	for _, e := range all {
		labelWidth = max(labelWidth, len(e.label))
		places, count := e.shown()
		for _, at := range places {
			placeWidth = max(placeWidth, width(Plain(at.location)), width(Plain(at.obj)), len(count))
		}
	}
	room := t.Width - labelWidth - len(gutter)
	beside := room - placeWidth - len(gutter)
	widths := tw.NewMapper[int, int]().Set(0, labelWidth+len(gutter))
	if beside >= narrowestMessage {
		widths.Set(1, placeWidth+len(gutter))
	}
	// A few entries make a table: one long line would pad all the others, and a new table is costly.
	for some := range slices.Chunk(all, 16) {
		var rows [][]string
		for _, e := range some {
			row := []string{t.paint(e.label, labelStyles[e.label]) + strings.Repeat(" ", labelWidth-len(e.label))}
			if beside >= narrowestMessage {
				row = append(row, t.places(e, 1), t.text(e, beside))
			} else {
				row = append(row, strings.TrimPrefix(t.places(e, room)+"\n"+t.text(e, room), "\n"))
			}
			rows = append(rows, row, []string{" "})
		}
		if err := t.render(rows[:len(rows)-1], widths); err != nil {
			return err
		}
	}
	return nil
}

// places lists where an entry holds. A location is never cut or wrapped, so that it stays a link.
func (t *table) places(e *entry, room int) string {
	var lines []string
	places, count := e.shown()
	for _, at := range places {
		location, obj := Plain(at.location), Plain(at.obj)
		separator := gutter
		if t.Width > 0 && width(location+gutter+obj) > room {
			separator = "\n"
		}
		if location == "" || obj == "" {
			separator = ""
		}
		lines = append(lines, t.paint(location, bold)+separator+obj)
	}
	if count != "" {
		lines = append(lines, count)
	}
	return strings.Join(lines, "\n")
}

func (t *table) text(e *entry, room int) string {
	lines := []string{t.lines(e.text[0], room, "")}
	details := e.text[1:]
	for i, detail := range details {
		style := faint
		if e.hasHint && i == len(details)-1 {
			style = ""
		}
		lines = append(lines, t.lines(detail, room, style))
	}
	return strings.Join(append(lines, t.excerpt(e, room)...), "\n")
}

// widestExcerpt is the room for a line of the input where lines are not wrapped.
const widestExcerpt = 160

// excerpt gives the line of an entry's first place, and a mark under the word there.
func (t *table) excerpt(e *entry, room int) []string {
	if e.first == nil || t.Excerpt == nil {
		return nil
	}
	at, line := e.first.Location, []rune(t.Excerpt(*e.first))
	if at.Column > len(line) {
		return nil
	}
	before, rest := strings.TrimLeft(Plain(string(line[:at.Column-1])), " "), Plain(string(line[at.Column-1:]))
	number := strconv.Itoa(at.Line)
	if room <= 0 {
		room = widestExcerpt
	}
	if room -= len(number + " | "); width(before) > room/2 {
		before = "…"
	}
	word := rest[:strings.IndexAny(rest+" ", " :,")]
	mark := strings.Repeat(" ", width(before)) + "^" + strings.Repeat("~", max(min(width(word), room/2)-1, 0))
	text := before + rest
	if width(text) > room {
		text = twwidth.Truncate(text, room, "…")
	}
	return []string{
		t.paint(number+" | ", faint) + text,
		t.paint(strings.Repeat(" ", len(number))+" | ", faint) + t.paint(mark, labelStyles[e.label]),
	}
}

func (t *table) members(members []finding.MemberSummary) error {
	if len(members) == 0 {
		return nil
	}
	rows := [][]string{{"MEMBER", "VERSION", "OBJECTS", "ERRORS", "WARNINGS"}}
	count := func(n int, label string) string {
		if n == 0 {
			return "0"
		}
		return t.paint(strconv.Itoa(n), labelStyles[label])
	}
	for _, member := range members {
		rows = append(rows, []string{Plain(member.Cluster), Plain(member.Version), strconv.Itoa(member.Deliveries),
			count(member.Errors, "error"), count(member.Warnings, "warning")})
	}
	return t.render(rows, nil)
}

// render writes rows with no borders, then an empty line. Their cells are wrapped already.
func (t *table) render(rows [][]string, widths tw.Mapper[int, int]) error {
	var text bytes.Buffer
	writer := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithColumnWidths(widths),
	)
	if err := writer.Bulk(rows); err != nil {
		return err
	}
	if err := writer.Render(); err != nil {
		return err
	}
	t.print(text.String())
	t.out.WriteByte('\n')
	return nil
}

// print writes lines without their padding, which a terminal would wrap.
func (t *table) print(text string) {
	for line := range strings.Lines(text) {
		// tablewriter ends the padding of a styled cell with a reset.
		line = strings.ReplaceAll(noCommand(line), " "+reset, " ")
		t.out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// lines returns text made safe, wrapped to room if the width is known, and styled.
func (t *table) lines(text string, room int, style string) string {
	lines := []string{Plain(text)}
	if t.Width > 0 {
		lines = Wrap(lines[0], room, "  ")
	}
	for i, line := range lines {
		lines[i] = t.paint(line, style)
	}
	return strings.Join(lines, "\n")
}

func (t *table) paint(text, style string) string {
	if !t.Color || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + strings.TrimRight(text, " ") + reset
}

// Wrap breaks text into lines of at most room columns, and puts indent before all but the first.
// A word that fits no line, such as the path of a field, is broken after a dot or a slash if it has one.
func Wrap(text string, room int, indent string) []string {
	var lines []string
	line := ""
	for i, word := range strings.Split(text, " ") {
		pieces := []string{word}
		if width(indent+word) > room {
			pieces = strings.Split(strings.NewReplacer(".", ".\n", "/", "/\n").Replace(word), "\n")
		}
		for j, piece := range pieces {
			space := ""
			if i > 0 && j == 0 {
				space = " "
			}
			if line != "" && piece != "" && width(line+space+piece) > room {
				lines, line, space = append(lines, line), indent, ""
			}
			line += space + piece
		}
	}
	return append(lines, line)
}

func width(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return twwidth.Width(text)
	}
	return len(text)
}
