package finding

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// DropKnown takes out, and counts, the findings and gaps that an earlier result has too, wherever they have moved to.
func (c *Collector) DropKnown(earlier Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, after := byObject(earlier.Findings), byObject(Merge(c.findings))
	c.findings = nil
	for key, findings := range after {
		for i, newOn := range Since(before[key], findings).NewOn {
			if len(newOn) == 0 {
				c.known++
			} else {
				c.findings = append(c.findings, findings[i].On(newOn))
			}
		}
	}
	c.skipped, c.incomplete = c.newGaps(earlier.Skipped, c.skipped), c.newGaps(earlier.Incomplete, c.incomplete)
}

func byObject(findings []Finding) map[object.Key][]Finding {
	grouped := map[object.Key][]Finding{}
	for _, found := range findings {
		grouped[found.Object.Key()] = append(grouped[found.Object.Key()], found)
	}
	return grouped
}

// newGaps leaves out each gap that there was before, unless it now covers more objects.
func (c *Collector) newGaps(before, after []Gap) []Gap {
	type key struct{ source, reason string }
	// What is at a place in a file is known by its reason alone, once those that have not moved are paired off.
	known, moved := map[key]int{}, map[string]int{}
	for _, gap := range before {
		known[key{gap.Source, gap.Reason}] = gap.Objects
	}
	after = slices.DeleteFunc(distinct(after), func(gap Gap) bool {
		objects, isKnown := known[key{gap.Source, gap.Reason}]
		delete(known, key{gap.Source, gap.Reason})
		if isKnown = isKnown && gap.Objects <= objects; isKnown {
			c.known++
		}
		return isKnown
	})
	for _, gap := range before {
		if _, isGone := known[key{gap.Source, gap.Reason}]; isGone && gap.IsAtPlace() {
			moved[gap.Reason]++
		}
	}
	return slices.DeleteFunc(after, func(gap Gap) bool {
		hasMoved := gap.IsAtPlace() && moved[gap.Reason] > 0
		if hasMoved {
			moved[gap.Reason], c.known = moved[gap.Reason]-1, c.known+1
		}
		return hasMoved
	})
}

// IsAtPlace tells a gap in a file from one that is about a kind or an object.
func (g Gap) IsAtPlace() bool {
	return g.Objects == 0 || len(g.Files) == 1 && strings.HasPrefix(g.Source, g.Files[0])
}
