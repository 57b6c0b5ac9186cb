package placeholder

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// mostTrials bounds the validations that look for a value which fixes another field. The nearest slots go first.
const mostTrials = 256

// A search validates one document with sample values.
type search struct {
	*filling
	validate func(object.Document) []finding.Finding
}

// Excuse takes the findings of a document as it is written. It returns those that no value of its placeholders
// could fix, with any that the placeholders hid, and the paths of the placeholders that could not be checked.
func Excuse(doc object.Document, written []finding.Finding, validate func(object.Document) []finding.Finding) (
	standing []finding.Finding, unchecked []object.Path,
) {
	if !slices.ContainsFunc(written, func(found finding.Finding) bool {
		return !found.IsAboutKey() || At(doc, found.Path)
	}) {
		return written, nil
	}
	s := search{newFilling(doc, map[string]int{}), validate}
	if len(s.slots)+len(s.keys) == 0 {
		return written, nil
	}
	filled := s.settle()
	standing = slices.DeleteFunc(slices.Clone(filled), s.isAtPlaceholder)
	standing, unchecked = s.withoutFixable(standing, filled)

	for i, found := range standing {
		// As written, a message quotes the user's text and not a sample.
		if same := slices.IndexFunc(written, func(other finding.Finding) bool { return isSame(found, other) }); same >= 0 {
			standing[i] = written[same]
		}
	}
	for _, found := range written {
		if !contains(standing, found) {
			unchecked = append(unchecked, s.nearestTo(found.Path))
		}
	}
	slices.SortFunc(unchecked, object.Path.Compare)
	return standing, slices.CompactFunc(unchecked, slices.Equal)
}

func isSame(a, b finding.Finding) bool {
	return a.Rule == b.Rule && a.Detail == b.Detail && slices.Equal(a.Path, b.Path)
}

// try returns the findings of the filled document, with other values in the given slots.
func (s search) try(instead map[*slot]any) []finding.Finding {
	findings := s.validate(s.document(instead))
	for i := range findings {
		findings[i].Path = s.writtenPath(findings[i].Path)
	}
	return findings
}

// settle moves each slot on to its next sample until none is refused, and returns the findings that are left.
func (s search) settle() []finding.Finding {
	rightType, settled := map[*slot]any{}, map[*slot]bool{}
	for {
		findings, hasMoved := s.try(nil), false
		for _, slot := range s.slots {
			refusal, isRefused := slot.refusal(findings)
			if !isRefused || settled[slot] {
				continue
			}
			if hasMoved = true; refusal.Rule != finding.WrongType && rightType[slot] == nil {
				rightType[slot] = slot.sample
				if refusal.Choices != nil {
					slot.choices = s.possible(slot, refusal.Choices)
					slot.untried = slot.choices
				}
			}
			if len(slot.untried) > 0 {
				slot.sample, slot.untried = slot.untried[0], slot.untried[1:]
				continue
			}
			settled[slot] = true
			slot.isUnknown = slot.isWhole || rightType[slot] != nil && refusal.Choices == nil && !s.isFreeForm(slot)
			if slot.sample = slot.text; slot.isUnknown && rightType[slot] != nil {
				slot.sample = rightType[slot]
			}
		}
		if !hasMoved {
			return findings
		}
	}
}

func (s search) possible(at *slot, choices []string) (values []any) {
	for _, choice := range choices {
		if choice != "" && s.canBecome(at, choice) {
			values = append(values, choice)
		}
	}
	return values
}

// isFreeForm reports whether a field takes a bare name or number. If so, and no sample
// makes the slot's text into one, the fault is in the text around the placeholders.
func (s search) isFreeForm(at *slot) bool {
	return slices.ContainsFunc([]any{"a", "1"}, func(plain any) bool {
		_, isRefused := at.refusal(s.try(map[*slot]any{at: plain}))
		return !isRefused
	})
}

// isAtPlaceholder reports whether a finding is about nothing but a sample.
func (s search) isAtPlaceholder(found finding.Finding) bool {
	if literal, isKey := s.literal(found.Path.Last().Key); isKey && (literal == "" || found.Rule == finding.UnknownField) {
		return true
	}
	return !found.IsAboutKey() && slices.ContainsFunc(s.slots, func(at *slot) bool {
		return found.Path.Within(at.path) && (at.isUnknown || found.Severity != finding.Error)
	})
}

// withoutFixable takes out the findings that depend on a slot's value, and returns those slots' paths too.
// filled is all that the filled document gets: a value that brings a further error fixes nothing.
func (s search) withoutFixable(findings, filled []finding.Finding) (standing []finding.Finding, by []object.Path) {
	excuse := func(at *slot, isFixed func(finding.Finding) bool) {
		before := len(findings)
		if findings = slices.DeleteFunc(findings, isFixed); len(findings) < before {
			by = append(by, at.path)
		}
	}
	for _, at := range s.slots {
		excuse(at, func(found finding.Finding) bool { return slices.ContainsFunc(found.Reads, at.path.Within) })
	}
	isOpen := func(found finding.Finding) bool {
		return !found.IsAboutKey() && found.Rule != finding.WrongType &&
			!slices.ContainsFunc(s.slots, func(at *slot) bool { return found.Path.Within(at.path) })
	}
	trials := 0
	for _, at := range s.byNearness(findings) {
		for _, instead := range s.alternatives(at, findings) {
			if trials++; trials > mostTrials || !slices.ContainsFunc(findings, isOpen) {
				return findings, by
			}
			result := s.try(instead)
			if !slices.ContainsFunc(result, func(found finding.Finding) bool {
				return found.IsError() && !contains(filled, found)
			}) {
				excuse(at, func(found finding.Finding) bool { return isOpen(found) && !contains(result, found) })
			}
		}
	}
	return findings, by
}

func contains(findings []finding.Finding, found finding.Finding) bool {
	return slices.ContainsFunc(findings, func(other finding.Finding) bool { return isSame(found, other) })
}

// alternatives returns values of a slot that may fix another field: its choices, the extremes, and
// what the document has under the same key or at fault. Slots with the same text get the same value.
func (s search) alternatives(at *slot, findings []finding.Finding) (trials []map[*slot]any) {
	values := slices.Concat(at.choices, s.namesakes(at))
	for _, found := range findings {
		if value, _ := found.Path.Get(s.written); value == nil {
			values = append(values, slices.DeleteFunc(slices.Clone(at.untried), object.IsCollection)...) // it may be a copy
		} else if !object.IsCollection(value) {
			values = append(values, value)
		}
	}
	switch at.sample.(type) {
	case int64:
		values = append(values, int64(0), int64(30000), int64(1<<30))
	case bool:
		values = append(values, false)
	default:
		values = append(values, s.with(at, "0"), s.with(at, "999999999999"))
	}
	for i, value := range append(values, nil) {
		if !s.canBecome(at, value) || slices.Contains(values[:i], value) {
			continue
		}
		instead := map[*slot]any{}
		for _, other := range s.slots {
			if other.text == at.text && reflect.TypeOf(other.sample) == reflect.TypeOf(at.sample) {
				instead[other] = value
			}
		}
		trials = append(trials, instead)
	}
	// The entries of one map, such as labels, may all have to match another's at once.
	together := map[*slot]any{}
	for _, other := range s.slots {
		if slices.Equal(other.path.Parent(), at.path.Parent()) {
			if namesakes := s.namesakes(other); len(namesakes) > 0 {
				together[other] = namesakes[0]
			}
		}
	}
	if len(together) > 1 {
		trials = append(trials, together)
	}
	return trials
}

// namesakes returns the other scalars that the filled document has under the slot's key, nearest first.
func (s search) namesakes(at *slot) (values []any) {
	const most = 8
	var paths []object.Path
	doc := s.document(nil)
	object.Walk(doc, func(path object.Path, value any) {
		if path.Last() == at.path.Last() && value != nil && !object.IsCollection(value) && s.canBecome(at, value) &&
			!reflect.DeepEqual(value, at.sample) {
			paths = append(paths, slices.Clone(path))
		}
	})
	slices.SortStableFunc(paths, func(a, b object.Path) int { return cmp.Compare(shared(b, at.path), shared(a, at.path)) })
	for _, path := range paths[:min(len(paths), most)] {
		value, _ := path.Get(doc)
		values = append(values, value)
	}
	return values
}

func (s search) byNearness(findings []finding.Finding) []*slot {
	nearness := map[*slot]int{}
	for _, at := range s.slots {
		for _, found := range findings {
			nearness[at] = max(nearness[at], shared(at.path, found.Path))
		}
	}
	return slices.SortedStableFunc(slices.Values(s.slots), func(a, b *slot) int { return nearness[b] - nearness[a] })
}

// nearestTo returns the placeholder that has most of its path in common with the given one.
func (s search) nearestTo(path object.Path) object.Path {
	paths := slices.Clone(s.keys)
	for _, at := range s.slots {
		paths = append(paths, at.path)
	}
	return slices.MaxFunc(paths, func(a, b object.Path) int { return shared(a, path) - shared(b, path) })
}

// shared counts the steps with which two paths both begin.
func shared(a, b object.Path) (steps int) {
	for steps < min(len(a), len(b)) && a[steps] == b[steps] {
		steps++
	}
	return steps
}

// FillAlike returns two revisions of a document with accepted samples for their placeholders, equal for equal ones.
func FillAlike(a, b object.Document, validate func(object.Document) []finding.Finding) (_, _ object.Document) {
	numbers := map[string]int{}
	fill := func(doc object.Document) object.Document {
		s := search{newFilling(doc, numbers), validate}
		if len(s.slots) > 0 {
			s.settle()
		}
		return s.document(nil)
	}
	return fill(a), fill(b)
}
