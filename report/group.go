package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// mostPlaces is how many of an entry's places the table shows before it counts the rest.
const mostPlaces = 5

// byGravity holds the labels of entries, changes and a route's tasks, the gravest first.
var byGravity = []string{"error", "incomplete", "removed", "changed", "added", "task", "warning", "info", "skipped"}

func compareGravity(a, b string) int {
	return cmp.Compare(slices.Index(byGravity, a), slices.Index(byGravity, b))
}

// An entry is one thing that a report says, and every place that it holds for.
type entry struct {
	label string
	// text is the message, then its details.
	text []string
	// hasHint says that the last of those is a hint.
	hasHint bool
	places  []place
	// first is the finding at the first of them, if it has a line.
	first *finding.Finding
	wording
}

// A place is a location, or the source of a gap, and the object there. Either may be empty.
type place struct{ location, obj string }

// entries groups what a result repeats. Errors come last, next to the summary, where a terminal leaves them in view.
func (w wording) entries(result finding.Result) []*entry {
	var all []*entry
	index := map[string]*entry{}
	add := func(label string, text []string, at place) *entry {
		key := label + "\n" + strings.Join(text, "\n")
		if index[key] == nil {
			index[key] = &entry{label: label, text: text, wording: w}
			all = append(all, index[key])
		}
		index[key].places = append(index[key].places, at)
		return index[key]
	}
	others := 0
	for _, gap := range result.Skipped {
		if gap.Reason == finding.NotKubernetes && !w.listsAll {
			others++
		} else {
			add("skipped", []string{gap.Reason}, place{gap.Source, w.extent(gap)})
		}
	}
	if others > 0 {
		add("skipped", []string{finding.Count(others, "file") + " with no Kubernetes object"}, place{})
	}
	for _, found := range result.Findings {
		at := place{obj: found.Object.String()}
		if found.Location != nil {
			at.location = found.Location.String()
		}
		text := append([]string{found.Message + " [" + found.Rule.ID + "]"}, w.details(found)...)
		e := add(string(found.Severity), text, at)
		e.hasHint = found.Hint != ""
		if len(e.places) == 1 && found.Location != nil {
			e.first = &found
		}
	}
	for _, gap := range w.withRemotesAlike(result.Incomplete) {
		add("incomplete", []string{gap.Reason}, place{gap.Source, w.extent(gap)})
	}
	slices.SortStableFunc(all, func(a, b *entry) int { return compareGravity(b.label, a.label) })
	return all
}

// withRemotesAlike gives one reason to the gaps that --fetch would close, if they would take many entries.
func (w wording) withRemotesAlike(gaps []finding.Gap) []finding.Gap {
	alike, reasons := slices.Clone(gaps), map[string]bool{}
	for i, gap := range gaps {
		if gap.IsUncached {
			reasons[gap.Reason] = true
			alike[i].Reason = "it needs a remote source, and " + finding.NotCached
		}
	}
	if len(reasons) <= mostPlaces || w.listsAll {
		return gaps
	}
	return slices.CompactFunc(alike, func(a, b finding.Gap) bool { return a.Source == b.Source && a.Reason == b.Reason })
}

// shown returns the places to list, and a line that counts them if those are not all.
func (e *entry) shown() ([]place, string) {
	if len(e.places) <= mostPlaces || e.listsAll {
		return e.places, ""
	}
	const examples = 3
	return e.places[:examples], fmt.Sprintf("and %d more, %d in all", len(e.places)-examples, len(e.places))
}
