package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Notice tells the user about a place.
type Notice struct {
	// Before and After are the place without and with the edits.
	Before, After object.Location
	Text          string
}

// A remark is a note about a place in a file as one of the rounds had it.
type remark struct {
	at       object.Location
	revision int
	text     string
}

func (c change) remark(text string) remark { return remark{c.at, c.revision, text} }

// leftAlone returns a reason for each change that was not made, and for each error and warning that has no change.
func (a *attempt) leftAlone(last *state) []remark {
	remarks := slices.Collect(maps.Values(a.left))
	for _, found := range last.result.Findings {
		if found.Location == nil || found.Severity == finding.Info {
			continue
		}
		c := changeFor(found)
		if _, isExplained := a.left[c.key()]; isExplained {
			continue
		}
		text := c.subject + ": " + found.Message + "; only you can tell what is meant"
		if found.IsInChart {
			text = c.subject + ": " + found.Message + "; fix leaves a chart's templates and values alone"
		}
		if found.Hint != "" {
			text += " (" + found.Hint + ")"
		}
		remarks = append(remarks, remark{c.at, a.revisionOf(c.at.File), strings.TrimPrefix(text, ": ")})
	}
	return remarks
}

// placed returns the remarks in order, at their lines in the files that the user has and will have.
func (a *attempt) placed(remarks []remark) (notes []Notice) {
	type comparison struct {
		file     string
		from, to int
	}
	var compared memo.Map[comparison, []lcs.Diff]
	moved := func(r remark, to int) object.Location {
		edits := compared.Get(comparison{r.at.File, r.revision, to}, func() []lcs.Diff {
			revisions := a.files[r.at.File].revisions
			return lineEdits(linesOf(revisions[r.revision]), linesOf(revisions[to]))
		})
		r.at.Line = lineAfter(edits, r.at.Line-1) + 1
		return r.at
	}
	for _, r := range remarks {
		note := Notice{r.at, r.at, r.text}
		if last := a.revisionOf(r.at.File); last > 0 {
			note.Before, note.After = moved(r, 0), moved(r, last)
		}
		notes = append(notes, note)
	}
	slices.SortFunc(notes, func(x, y Notice) int {
		return cmp.Or(x.Before.Compare(y.Before), cmp.Compare(x.Text, y.Text))
	})
	return slices.Compact(notes)
}

// lineAfter returns where edits leave a line, counted from 0. One that they replace stays among the new lines.
func lineAfter(edits []lcs.Diff, line int) int {
	above, _ := slices.BinarySearchFunc(edits, line+1, func(edit lcs.Diff, next int) int { return edit.Start - next })
	if above == 0 {
		return line
	}
	edit := edits[above-1]
	if line >= edit.End {
		return line - edit.End + edit.ReplEnd
	}
	return max(min(line-edit.Start+edit.ReplStart, edit.ReplEnd-1), 0)
}
