package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/fleetvet/fleetvet/validator/finding"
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
	at   object.Location
	in   []byte
	text string
}

func (c change) remark(text string) remark { return remark{c.at, c.text, text} }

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
		remarks = append(remarks, remark{c.at, a.textOf(c.at.File), strings.TrimPrefix(text, ": ")})
	}
	return remarks
}

// placed returns the remarks in order, at their lines in the files that the user has and will have.
func (a *attempt) placed(remarks []remark) (notes []Notice) {
	compared := map[[2]*byte][]lcs.Diff{}
	moved := func(at object.Location, from, to []byte) object.Location {
		texts := [2]*byte{&from[0], &to[0]}
		if _, isCompared := compared[texts]; !isCompared {
			compared[texts] = lineEdits(linesOf(from), linesOf(to))
		}
		at.Line = lineAfter(compared[texts], at.Line-1) + 1
		return at
	}
	for _, r := range remarks {
		note := Notice{r.at, r.at, r.text}
		if file := a.files[r.at.File]; file != nil && len(file.before) > 0 {
			if r.in == nil {
				r.in = file.before
			}
			note.Before, note.After = moved(r.at, r.in, file.before), moved(r.at, r.in, file.after)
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
