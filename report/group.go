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
	text   []string
	places []place
}

// A place is a location, or the source of a gap, and the object there. Either may be empty.
type place struct{ location, obj string }

// entries groups what a result repeats. Errors come last, next to the summary, where a terminal leaves them in view.
func entries(result finding.Result) []*entry {
	var all []*entry
	index := map[string]*entry{}
	add := func(label string, text []string, at place) {
		key := label + "\n" + strings.Join(text, "\n")
		if index[key] == nil {
			index[key] = &entry{label: label, text: text}
			all = append(all, index[key])
		}
		index[key].places = append(index[key].places, at)
	}
	for _, gap := range result.Skipped {
		add("skipped", []string{gap.Reason}, place{gap.Source, extent(gap)})
	}
	for _, found := range result.Findings {
		at := place{obj: found.Object.String()}
		if found.Location != nil {
			at.location = found.Location.String()
		}
		add(string(found.Severity), append([]string{found.Message + " [" + found.Rule.ID + "]"}, details(found)...), at)
	}
	for _, gap := range result.Incomplete {
		add("incomplete", []string{gap.Reason}, place{gap.Source, extent(gap)})
	}
	slices.SortStableFunc(all, func(a, b *entry) int { return compareGravity(b.label, a.label) })
	return all
}

// shown returns the places to list, and a line that counts them if those are not all.
func (e *entry) shown() ([]place, string) {
	if len(e.places) <= mostPlaces {
		return e.places, ""
	}
	const examples = 3
	return e.places[:examples], fmt.Sprintf("and %d more, %d in all", len(e.places)-examples, len(e.places))
}
