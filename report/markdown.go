package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// Users' text is only ever written as code, in which GitHub finds no markup, mention, link or emoji.
// There are no tables, since a bar ends a cell even within code.

const (
	// longestComment is GitHub's limit in characters. We count bytes, which are never fewer.
	longestComment = 65_536
	// roomForNote is kept for the closing note on what is left out.
	roomForNote = 500
	longestSpan = 1000
)

// A block is a part of a comment that is shown whole or not at all.
type block struct {
	// label is one of byGravity, and count how many findings, gaps or changes the block stands for.
	label string
	count int
	// heading is written once above the neighbours that share it.
	heading, text string
	// diff gets only the room that is left by the text of all blocks.
	diff string
}

var labelHeadings = map[string]string{
	"error": "Errors", "incomplete": "Could not be checked", "warning": "Warnings", "info": "Infos", "skipped": "Skipped",
}

func entryBlocks(result finding.Result) (blocks []block) {
	all := brief.entries(result)
	slices.SortStableFunc(all, func(a, b *entry) int { return compareGravity(a.label, b.label) })
	for _, e := range all {
		lines := []string{"- " + code(e.text[0])}
		places, count := e.shown()
		for _, at := range places {
			if text := strings.TrimSpace(code(at.location) + " " + code(at.obj)); text != "" {
				lines = append(lines, text)
			}
		}
		if count != "" {
			lines = append(lines, count)
		}
		for _, detail := range e.text[1:] {
			lines = append(lines, code(detail))
		}
		text := strings.Join(lines, "\n  - ") + "\n"
		blocks = append(blocks, block{label: e.label, count: len(e.places), heading: labelHeadings[e.label], text: text})
	}
	return blocks
}

func clusterBlocks(result finding.Result) (blocks []block) {
	add := func(heading, text string) {
		blocks = append(blocks, block{label: "info", count: 1, heading: heading, text: "- " + text + "\n"})
	}
	for _, upgrade := range result.Upgrades {
		add("Upgrades", code(upgradeLine(upgrade)))
	}
	for _, cluster := range result.Clusters {
		add("Clusters", code(clusterLine(cluster)))
	}
	for _, member := range result.Members {
		add("Members", fmt.Sprintf("%s: %s, %s, %s", code(brief.targets([]finding.TargetRef{member.TargetRef})),
			finding.Count(member.Deliveries, "object"), finding.Count(member.Errors, "error"),
			finding.Count(member.Warnings, "warning")))
	}
	return blocks
}

func writeMarkdown(w io.Writer, title string, blocks []block) error {
	var out strings.Builder
	out.WriteString("### fleetvet\n\n" + title + "\n")
	leftOut := fit(blocks, longestComment-roomForNote-out.Len())
	heading := ""
	for _, b := range blocks {
		if b.text != "" && b.heading != heading {
			heading = b.heading
			out.WriteString(b.headingLine())
		}
		out.WriteString(b.text + b.diff)
	}
	if leftOut != "" {
		out.WriteString("\n**Left out to fit a comment:** " + leftOut + ". `-o table` and `-o json` have no limit.\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (b *block) headingLine() string { return "\n#### " + b.heading + "\n\n" }

// fit empties the least grave blocks until the rest take no more than room, and counts what it took out.
func fit(blocks []block, room int) (leftOut string) {
	gravestFirst := make([]*block, len(blocks))
	for i := range blocks {
		gravestFirst[i] = &blocks[i]
	}
	slices.SortStableFunc(gravestFirst, func(a, b *block) int { return compareGravity(a.label, b.label) })
	dropped, hasHeading := map[string]int{}, map[string]bool{}
	for _, b := range gravestFirst {
		if room -= len(b.text); !hasHeading[b.heading] {
			room, hasHeading[b.heading] = room-len(b.headingLine()), true
		}
		if room < 0 {
			dropped[b.label] += b.count
			b.text, b.diff = "", ""
		}
	}
	for _, b := range gravestFirst {
		if len(b.diff) <= room {
			room -= len(b.diff)
		} else if b.diff != "" {
			dropped["diff"]++
			b.diff = ""
		}
	}
	return strings.TrimPrefix(nonZero(dropped, byGravity...)+nonZero(dropped, "diff"), ", ")
}

var (
	backticks = regexp.MustCompile("`+")
	// GitHub's parser cannot match a very long delimiter.
	tooManyBackticks = regexp.MustCompile("`{16,}")
)

// delimited returns text fit to be code, and a run of backticks that it does not hold.
func delimited(text string, shortest int) (_, delimiter string) {
	text = tooManyBackticks.ReplaceAllStringFunc(text, func(run string) string { return strings.Repeat(`\x60`, len(run)) })
	for _, run := range backticks.FindAllString(text, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return text, strings.Repeat("`", shortest)
}

// code returns text as a code span, or "" for none.
func code(text string) string {
	text, delimiter := delimited(shorten(Plain(text), longestSpan), 1)
	switch {
	case text == "":
		return ""
	case len(delimiter) > 1:
		text = " " + text + " " // which Markdown takes off again
	}
	return delimiter + text + delimiter
}
