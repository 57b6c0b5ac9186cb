package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// mostMembersNamed is how many members of one release a line names before it counts the rest.
const mostMembersNamed = 8

// A wording names a few of many things and counts the rest, unless it lists all.
type wording struct{ listsAll bool }

var brief wording

// named returns how many of some things to name.
func (w wording) named(count, most int) int {
	if w.listsAll {
		return count
	}
	return min(count, most)
}

// details returns what there is to say about a finding besides its place and message, as "label: text" lines.
func (w wording) details(found finding.Finding) []string {
	var lines []string
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	add("field", found.Path.String())
	if override := found.Override; override != nil {
		add("by", override.Policy().String())
	}
	if related := found.Related; related != nil && related.Location != nil {
		add("see", related.Location.String()+" "+related.Message)
	} else if related != nil {
		add("see", related.Message)
	}
	add("from", origin(found.Origin))
	add("schema", found.Schema)
	add("on", w.targets(found.Targets))
	when := map[finding.Onset]string{finding.Already: "already today", finding.OnUpgrade: "after the upgrade"}[found.Onset]
	if found.BreaksIn != "" {
		when += " to " + found.BreaksIn
	}
	add("when", when)
	add("hint", found.Hint)
	return lines
}

// fullText returns all that a finding says but its location, for the formats that carry one text.
func fullText(found finding.Finding) string {
	lines := append([]string{found.Message}, brief.details(found)...)
	if obj := found.Object.String(); obj != "" {
		lines[0] = obj + ": " + found.Message
	}
	for i, line := range lines {
		lines[i] = Plain(line)
	}
	return strings.Join(lines, "\n")
}

// Line returns a finding that has no location as one line, which names the step of the override to blame.
func Line(found finding.Finding) string {
	line := found.Message + " [" + found.Rule.ID + "]"
	if obj := found.Object.String(); obj != "" {
		line = obj + ": " + line
	}
	if step := found.Override; step != nil {
		line += "; by: " + step.Policy().String() + " at " + step.Path.String()
		found.Override = nil
	}
	return Plain(strings.Join(append([]string{line}, brief.details(found)...), "; "))
}

func origin(record *finding.Provenance) string {
	switch {
	case record == nil:
		return ""
	case record.Type == finding.HelmRelease:
		return "the Helm release " + record.Name
	case record.Type == finding.FieldManager:
		return "the field manager " + record.Name
	}
	return "the last-applied annotation"
}

// targets gives "Kubernetes 1.29, 1.34" for bare releases and "ap, eu (1.29); dc (1.34)" for clusters.
func (w wording) targets(all []finding.TargetRef) string {
	var releases, versions, parts []string
	clusters := map[string][]string{}
	for _, target := range all {
		if target.Cluster == "" {
			releases = append(releases, target.Version)
			continue
		}
		if !slices.Contains(versions, target.Version) {
			versions = append(versions, target.Version)
		}
		clusters[target.Version] = append(clusters[target.Version], target.Cluster)
	}
	if len(releases) > 0 {
		parts = append(parts, "Kubernetes "+strings.Join(releases, ", "))
	}
	for _, version := range versions {
		names := clusters[version]
		named := w.named(len(names), mostMembersNamed)
		part := strings.Join(names[:named], ", ")
		if len(names) > named {
			part += fmt.Sprintf(" and %d more", len(names)-named)
		}
		if version != "" {
			part += " (" + version + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// mostFilesNamed is how many of a gap's files a line names before it counts the rest.
const mostFilesNamed = 3

// extent gives "3 objects in a.yaml, b.yaml", or "" where a gap's source says as much.
func (w wording) extent(gap finding.Gap) string {
	if gap.IsAtPlace() {
		return ""
	}
	text, named := finding.Count(gap.Objects, "object"), w.named(len(gap.Files), mostFilesNamed)
	if len(gap.Files) > 0 {
		text += " in " + strings.Join(gap.Files[:named], ", ")
	}
	if more := len(gap.Files) - named; more > 0 {
		text += " and " + finding.Count(more, "other file")
	}
	return text
}

// gapText returns all that a gap says, for the formats that carry one text.
func gapText(gap finding.Gap) string {
	if objects := brief.extent(gap); objects != "" {
		return gap.Source + " (" + objects + "): " + gap.Reason
	}
	return gap.Source + ": " + gap.Reason
}

// summary returns the closing line.
func summary(result finding.Result) string {
	counts := result.Summary
	others := nonZero(map[string]int{
		"info": counts.Infos, "ignored": counts.Ignored, "in the base too": counts.InBase,
		"accepted": counts.Accepted, "skipped": len(result.Skipped) - counts.Accepted, "incomplete": len(result.Incomplete),
	}, "info", "ignored", "accepted", "in the base too", "skipped", "incomplete")
	objects := finding.Count(counts.Objects, "object")
	if counts.Unchecked > 0 {
		objects = fmt.Sprintf("%d of %s", counts.Objects-counts.Unchecked, objects)
	}
	return objects + " checked: " + countOf(counts.Errors, "error") + ", " + countOf(counts.Warnings, "warning") + others
}

func clusterLine(c finding.ClusterSummary) string {
	return fmt.Sprintf("%s: %d of %s checked, %s, %s", c.Cluster, c.Objects-c.Unchecked,
		finding.Count(c.Objects, "object"), countOf(c.Errors, "error"), countOf(c.Warnings, "warning")) +
		nonZero(map[string]int{"not rendered": c.Unrendered}, "not rendered")
}

// nonZero gives ", 2 errors, 1 skipped" for those of the labels that have a count.
func nonZero(counts map[string]int, labels ...string) (text string) {
	for _, label := range labels {
		if counts[label] > 0 {
			text += ", " + countOf(counts[label], label)
		}
	}
	return text
}

// countOf gives "2 errors" or "2 skipped".
func countOf(n int, label string) string {
	if slices.Contains([]string{"error", "warning", "task", "diff"}, label) {
		return finding.Count(n, label)
	}
	return fmt.Sprint(n, " ", label)
}
