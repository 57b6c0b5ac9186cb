package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// DiffFormats are the names that WriteDiff takes. The first is the default.
var DiffFormats = []string{"table", "json", "markdown"}

// One object's diff may not crowd the others out of a comment.
const mostDiffLines, longestDiffLine = 150, 300

var changeStyles = map[string]string{"added": "32", "+": "32", "changed": "33", "removed": "31", "-": "31", "@": faint}

// WriteDiff writes what each cluster gains, changes and loses, with the result's findings and gaps.
func WriteDiff(w io.Writer, format string, result finding.Result, options Options) error {
	switch format {
	case "table":
		return writeDiffTable(w, result, options)
	case "json":
		return Write(w, format, result, options)
	case "markdown":
		// What could not be compared stands above the changes, which it puts in doubt.
		blocks := entryBlocks(result)
		grave := 0
		for grave < len(blocks) && compareGravity(blocks[grave].label, "removed") < 0 {
			grave++
		}
		return writeMarkdown(w, diffSummary(result), slices.Insert(blocks, grave, changeBlocks(result.Changes)...))
	}
	return fmt.Errorf("unknown diff format %q: use one of %s", format, strings.Join(DiffFormats, ", "))
}

// byCluster splits a result's changes, among which those of each cluster are next to each other.
func byCluster(changes []finding.Change) (groups [][]finding.Change) {
	start := 0
	for i, change := range changes {
		if i+1 == len(changes) || changes[i+1].Cluster != change.Cluster {
			groups, start = append(groups, changes[start:i+1]), i+1
		}
	}
	return groups
}

func countChanges(changes []finding.Change) string {
	n := map[finding.ChangeAction]int{}
	for _, change := range changes {
		n[change.Action]++
	}
	return fmt.Sprintf("%d added, %d changed, %d removed", n[finding.Added], n[finding.Changed], n[finding.Removed])
}

func diffSummary(result finding.Result) string {
	return countChanges(result.Changes) + nonZero(map[string]int{
		"error": result.Summary.Errors, "warning": result.Summary.Warnings,
		"incomplete": len(result.Incomplete), "skipped": len(result.Skipped),
	}, "error", "warning", "skipped", "incomplete")
}

func diffLines(change finding.Change) (lines []string) {
	for line := range strings.Lines(change.Diff) {
		lines = append(lines, Plain(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

func locationOf(change finding.Change) string {
	if change.Location == nil {
		return ""
	}
	return change.Location.String()
}

func writeDiffTable(w io.Writer, result finding.Result, options Options) error {
	t := table{Options: options}
	for _, changes := range byCluster(result.Changes) {
		if cluster := changes[0].Cluster; cluster != "" {
			t.print(t.paint(Plain(cluster)+": "+countChanges(changes), bold) + "\n\n")
		}
		for _, change := range changes {
			action := t.paint(string(change.Action), changeStyles[string(change.Action)])
			t.print(action + gutter + t.paint(Plain(change.Object.String()), bold) + gutter + Plain(locationOf(change)))
			for _, line := range diffLines(change) {
				t.print(gutter + t.paint(line, changeStyles[line[:min(len(line), 1)]]))
			}
			t.print("\n")
		}
	}
	if err := t.entries(wording{t.Verbose}.entries(result)); err != nil {
		return err
	}
	t.print(t.lines(diffSummary(result), t.Width, bold))
	_, err := t.out.WriteTo(w)
	return err
}

func changeBlocks(all []finding.Change) (blocks []block) {
	for _, changes := range byCluster(all) {
		heading := cmp.Or(code(changes[0].Cluster), "Changes") + ": " + countChanges(changes)
		for _, change := range changes {
			text := fmt.Sprintf("- **%s** %s %s", change.Action, code(change.Object.String()), code(locationOf(change)))
			blocks = append(blocks, block{
				label: string(change.Action), count: 1, heading: heading,
				text: strings.TrimSpace(text) + "\n", diff: fenced(diffLines(change)),
			})
		}
	}
	return blocks
}

// fenced returns a code block within a list item.
func fenced(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if more := len(lines) - mostDiffLines; more > 0 {
		lines = append(lines[:mostDiffLines], "@@ and "+finding.Count(more, "more line")+" @@")
	}
	for i, line := range lines {
		lines[i] = gutter + noCommand(shorten(line, longestDiffLine)) + "\n"
	}
	text, fence := delimited(strings.Join(lines, ""), 3)
	return gutter + fence + "diff\n" + text + gutter + fence + "\n"
}
