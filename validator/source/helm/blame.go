package helm

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// A suspect is the entry of a manifest that a finding is about.
type suspect struct {
	at    object.Location
	path  object.Path
	value any
	// isKey says that the fault is in the key, and isAbsent that it is a field which the entry lacks.
	isKey, isAbsent bool
	rule            *finding.Rule
}

// A blame is the part of a template that has printed a suspect, and the value that it has printed, if any.
type blame struct {
	template worker.Position
	value    *setting
	// isValue says that the value is the one to edit, and isText that the template has the suspect as plain text.
	isValue, isText bool
	// line is the suspect's, as it was printed.
	line string
}

// isCertain reports whether values that are not known would make no difference.
func (b blame) isCertain() bool { return b.isText || b.isValue && b.value != nil && b.value.rank > 0 }

func (r *rendering) blame(m worker.Manifest, s suspect) blame {
	if m.IsCRD {
		return blame{template: worker.Position{Origin: m.Origin, Line: s.at.Line, Column: s.at.Column}, isText: true}
	}
	near := r.trace().excerpt(m, s.at, 0)
	text, pieces, from, to := near.text, near.pieces, near.from, near.to
	if s.rule == finding.InvalidSyntax && from < to {
		from = causeOfSyntax(pieces, text, from)
		line, _, _ := strings.Cut(text[from:], "\n")
		to = from + len(line)
	}
	spans := slices.DeleteFunc(spansOf(pieces, from, to), func(each span) bool {
		return each.text == "" && each.reads == nil
	})
	if len(spans) == 0 {
		return blame{template: worker.Position{Origin: m.Origin}}
	}
	b := blame{template: spans[0].Position, line: strings.TrimSpace(text[from:to])}
	switch {
	case s.isKey:
		spans = spansOf(pieces, from, from+max(strings.IndexByte(text[from:to], ':'), 1))
		spans = slices.DeleteFunc(spans, func(each span) bool { return each.text == "" })
	case object.IsCollection(s.value) && !s.isAbsent && strings.HasSuffix(b.line, ":") && !spans[0].isAction:
		spans = append(spans, spansAfter(pieces, text, to)...)
	}
	b.isText = !s.isAbsent && !object.IsCollection(s.value) &&
		!slices.ContainsFunc(spans, func(each span) bool { return each.isAction })
	best := r.likeliest(spans, s)
	if action, isMoved := misplacedAction(pieces, from); isMoved && (s.isKey || s.rule == finding.InvalidSyntax) {
		if b.template = action; best != nil {
			b.value = best.setting
		}
		return b
	}
	if s.rule == finding.InvalidSyntax && !spans[0].isAction && indentAt(text, from)%2 == 1 {
		return b
	}
	if best != nil {
		b.template, b.value, b.isValue = best.span.Position, best.setting, !isTemplatesFault(best, spans, s)
	}
	if (!b.isValue || best.strength == isPart && best.rank == 0) && !s.isKey && !object.IsCollection(s.value) {
		for _, each := range spans[min(1, len(spans)):] { // the first has the key
			text, _, _ := strings.Cut(each.text, " #")
			if text = strings.Trim(text, `"' `); (best == nil || !each.isAction) && isOdd(strings.Trim(text, "-.")) &&
				strings.Contains(fmt.Sprint(s.value), text) {
				b.template, b.isValue = each.Position, false
			}
		}
	}
	return b
}

// spansAfter returns those of the first line after an offset that is not blank.
func spansAfter(pieces []worker.Piece, text string, offset int) []span {
	rest := strings.TrimLeft(text[offset:], " \t\r\n")
	line, _, _ := strings.Cut(rest, "\n")
	return spansOf(pieces, len(text)-len(rest), len(text)-len(rest)+len(line))
}

// A match is a value that may have become a suspect.
type match struct {
	*setting
	span  span
	value any
	// strength grows with how much of the suspect the value explains.
	strength int
}

// The strengths of a match. One by keys adds their number.
const (
	wasRead = iota
	isPart
	isEqual
	byKeys
)

func (r *rendering) likeliest(spans []span, s suspect) *match {
	var matches []match
	for _, each := range spans {
		for _, read := range each.reads {
			root, _ := read.Get(r.trace().values)
			if below, strength, found := explain(root, each.text, s); found && len(read)+len(below) > 0 {
				value, _ := below.Get(root)
				if setting := r.settingOf(read.Join(below)); setting != nil {
					matches = append(matches, match{setting, each, value, strength})
				}
			}
		}
	}
	if len(matches) == 0 {
		return nil
	}
	oddness := func(m match) int {
		if !object.IsCollection(m.value) && m.strength > wasRead && isOdd(fmt.Sprint(m.value)) {
			return 1
		}
		return 0
	}
	return new(slices.MaxFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(min(a.strength, isPart), min(b.strength, isPart)), cmp.Compare(oddness(a), oddness(b)),
			cmp.Compare(min(a.rank, 1), min(b.rank, 1)), cmp.Compare(a.strength, b.strength), cmp.Compare(a.rank, b.rank))
	}))
}

var oddText = regexp.MustCompile(`[^a-z0-9./:@-]|^[-.]|[-.]$`)

// isOdd reports whether a part of a name is the likely reason for its being refused.
func isOdd(text string) bool { return oddText.MatchString(strings.Trim(text, `"'`)) }

// explain looks in a value that an action has read for the suspect, or for what the action has printed of it.
func explain(root any, printed string, s suspect) (below object.Path, strength int, found bool) {
	if path, keys := bySuffix(root, s); keys > 0 {
		return path, byKeys + keys, true
	}
	strength = -1
	object.Walk(root, func(path object.Path, value any) {
		own := -1
		text := fmt.Sprint(value)
		if object.IsCollection(value) || value == nil {
			text = ""
		}
		switch key := path.Last().Key; {
		case s.isKey && key == s.path.Last().Key && key != "":
			own = isEqual
		case !s.isKey && isSame(value, s.value) && (len(path) == 0 || text != "" || object.IsCollection(value)):
			own = isEqual
		case !s.isKey && key != "" && key == strings.Trim(printed, `"' `):
			own = isEqual
		case strings.Contains(text, "\n") && strings.TrimSpace(printed) != "" &&
			strings.Contains(text, strings.TrimSpace(printed)):
			own = isPart
		case text != "" && strings.Contains(printed, text) && (len(path) == 0 || len(text) > 3):
			own = isPart
		case len(path) == 0 && !object.IsCollection(value) && value != nil:
			own = wasRead
		case len(path) == 0 && object.IsCollection(value) && printed != "" &&
			(printed == fmt.Sprint(value) || s.rule == finding.InvalidSyntax):
			own = isEqual
		}
		if own > strength {
			below, strength = slices.Clone(path), own
		}
	})
	return below, strength, strength >= 0
}

// bySuffix finds the longest end of the suspect's path that leads to it from root. A template may have printed
// other items before those of a list.
func bySuffix(root any, s suspect) (object.Path, int) {
	for i := range s.path {
		starts := []object.PathStep{s.path[i]}
		for item := range object.Field[[]any](root) {
			if s.path[i].IsIndex {
				starts = append(starts, object.PathStep{Index: item, IsIndex: true})
			}
		}
		for _, start := range starts {
			path := object.Path{start}.Join(s.path[i+1:])
			if value, has := path.Get(root); has && (isSame(value, s.value) || strings.Contains(fmt.Sprint(value), "{{") ||
				!start.IsIndex && object.IsCollection(value) && object.IsCollection(s.value)) {
				return path, len(path)
			}
		}
	}
	return nil, 0
}

// isSame takes a scalar for itself in quotes too.
func isSame(a, b any) bool {
	return reflect.DeepEqual(a, b) ||
		a != nil && b != nil && !object.IsCollection(a) && !object.IsCollection(b) && fmt.Sprint(a) == fmt.Sprint(b)
}

var spoilsYAML = regexp.MustCompile(`: |:$|[\n"'\\]|^[-*&!|>%@\[{\x60]`)

// isTemplatesFault reports whether the template has spoilt a value of the chart's own, or added the odd part.
func isTemplatesFault(m *match, spans []span, s suspect) bool {
	switch {
	case m.strength == wasRead:
		return m.rank == 0 || len(m.span.reads) > 1 || len(spans) > 2
	case s.rule == finding.WrongType && m.strength >= isEqual:
		return m.rank == 0 && reflect.TypeOf(m.value) != reflect.TypeOf(s.value)
	case s.rule == finding.InvalidSyntax:
		return !object.IsCollection(m.value) && !spoilsYAML.MatchString(fmt.Sprint(m.value))
	case m.strength == isPart && !isOdd(fmt.Sprint(m.value)):
		text, isText := s.value.(string)
		return isText && isOdd(text)
	}
	return false
}
