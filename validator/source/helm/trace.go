package helm

import (
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// A trace tells which part of which template has printed each stretch of a release.
type trace struct {
	manifests map[string]*tracedManifest
	values    object.Document
	slips     []worker.Slip
}

func (r *rendering) makeTrace() *trace {
	result := r.result
	if result.Failures == nil {
		job := r.job
		job.IsTraced = true
		result = r.run(job)
	}
	t := &trace{manifests: map[string]*tracedManifest{}, slips: result.Slips}
	_ = json.Unmarshal(result.Values, &t.values) // without a trace, a finding is at the top of its template
	for _, m := range result.Manifests {
		traced := &tracedManifest{Manifest: m, lineStarts: []int{0}, starts: []int{0}}
		for line := range strings.Lines(m.Text) {
			traced.lineStarts = append(traced.lineStarts, traced.lineStarts[len(traced.lineStarts)-1]+len(line))
		}
		for i, piece := range m.Pieces {
			traced.starts = append(traced.starts, traced.starts[i]+len(piece.Text))
		}
		if traced.starts[len(m.Pieces)] == len(m.Text) {
			t.manifests[m.Template] = traced
		}
	}
	return t
}

type tracedManifest struct {
	worker.Manifest
	// lineStarts and starts hold the offset of each line and of each piece, and that of the end.
	lineStarts, starts []int
}

// An excerpt is the part of a manifest around one line, so that the cost of a finding does not grow with the whole.
type excerpt struct {
	text   string
	pieces []worker.Piece
	// from and to are the offsets of the location, and of the end of its line.
	from, to int
}

// excerpt returns one with no pieces if the manifest could not be traced. It goes on for at least length bytes.
func (t *trace) excerpt(m worker.Manifest, at object.Location, length int) excerpt {
	const margin = 2048
	traced := t.manifests[m.Template]
	if traced == nil || len(traced.Text) != len(m.Text) {
		return excerpt{}
	}
	start := traced.lineStarts[max(min(at.Line, len(traced.lineStarts)-1)-1, 0)]
	line, _, _ := strings.Cut(m.Text[start:], "\n")
	line = strings.TrimRight(line, "\r")
	first := max(sort.SearchInts(traced.starts, start-margin)-1, 0)
	last := min(sort.SearchInts(traced.starts, start+len(line)+length+margin), len(traced.Pieces))
	start -= traced.starts[first]
	return excerpt{
		m.Text[traced.starts[first]:traced.starts[last]], traced.Pieces[first:last],
		start + min(max(at.Column-1, indentOf(line)), len(line)), start + len(line),
	}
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
