package helm

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// A trace tells which part of which template has printed each stretch of a release.
type trace struct {
	pieces map[traceKey][]worker.Piece
	values object.Document
}

type traceKey struct {
	worker.Origin
	text string
}

func (r *rendering) makeTrace() *trace {
	result := r.result
	if result.Failures == nil {
		job := r.job
		job.IsTraced = true
		result = r.run(job)
	}
	t := &trace{pieces: map[traceKey][]worker.Piece{}}
	_ = json.Unmarshal(result.Values, &t.values) // without a trace, a finding is at the top of its template
	for _, m := range result.Manifests {
		t.pieces[traceKey{m.Origin, m.Text}] = m.Pieces
	}
	return t
}

// A span is a stretch of one line of the output, with the innermost piece that has printed it.
type span struct {
	worker.Position
	text     string
	isAction bool
	// reads are the values that may be in it.
	reads []object.Path
}

// spansOf cuts the text between two offsets, which are on one line, by the pieces that it is from.
func spansOf(pieces []worker.Piece, from, to int) (spans []span) {
	start := 0
	for _, piece := range pieces {
		low, high := max(from-start, 0), min(to-start, len(piece.Text))
		isEmptyWithin := piece.Text == "" && from <= start && start <= to
		if start += len(piece.Text); low >= high && !isEmptyWithin {
			continue
		}
		high = max(low, high)
		if !piece.IsAction {
			at := advance(object.Location{Line: piece.Line, Column: piece.Column}, piece.Text[:low])
			piece.Line, piece.Column = at.Line, at.Column
			spans = append(spans, span{Position: piece.Position, text: piece.Text[low:high]})
		} else if inner, shift, found := included(piece, low); found {
			spans = append(spans, spansOf(inner, max(low+shift, 0), high+shift)...)
		} else {
			spans = append(spans, span{piece.Position, piece.Text[low:high], true, worker.ReadsOf(piece)})
		}
	}
	return spans
}

// included looks for a line of an action's output in what it has included, which it may have indented or quoted.
// It returns those pieces, and what to add to an offset in the line to get that in their text.
func included(piece worker.Piece, offset int) (_ []worker.Piece, shift int, found bool) {
	lineStart := strings.LastIndexByte(piece.Text[:offset], '\n') + 1
	line, _, _ := strings.Cut(piece.Text[lineStart:], "\n")
	core := strings.Trim(line, " \t\r\"'")
	if core == "" || piece.Calls == nil {
		return nil, 0, false
	}
	earlier := len(linesLike(piece.Text[:lineStart], core))
	for _, pieces := range piece.Calls {
		starts := linesLike(worker.TextOf(pieces), core)
		if earlier < len(starts) {
			return pieces, starts[earlier] - lineStart - strings.Index(line, core), true
		}
		earlier -= len(starts)
	}
	return nil, 0, false
}

// linesLike returns the offset of core in each line that has nothing else but spaces and quotes.
func linesLike(text, core string) (offsets []int) {
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Trim(line, " \t\r\n\"'") == core {
			offsets = append(offsets, offset+strings.Index(line, core))
		}
		offset += len(line)
	}
	return offsets
}

// lineAt returns the offsets of a location in a text, and of the end of its line.
func lineAt(text string, at object.Location) (from, to int) {
	for range at.Line - 1 {
		from += strings.IndexByte(text[from:], '\n') + 1
	}
	line, _, _ := strings.Cut(text[from:], "\n")
	line = strings.TrimRight(line, "\r")
	return from + min(max(at.Column-1, indentOf(line)), len(line)), from + len(line)
}
