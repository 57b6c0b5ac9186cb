package placeholder

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A filling is a document with sample values in place of its placeholders.
type filling struct {
	syntax
	written object.Document
	slots   []*slot
	// keys holds the paths whose last key has a placeholder, and writtenKeys each such key by its sample.
	keys        []object.Path
	writtenKeys map[string]string
	// numbers tells the placeholders apart, so that only equal ones get equal samples.
	numbers map[string]int
}

// A slot is a text with placeholders.
type slot struct {
	path object.Path
	text string
	// isWhole says that it has nothing else, so that it may become anything.
	isWhole bool
	sample  any
	// untried holds the samples that come next, should this one be refused.
	untried []any
	// choices are the values of the field, if it has a list of them, that the text can become.
	choices []any
	// isUnknown says that no sample is accepted, though some value may be.
	isUnknown bool
}

func newFilling(doc object.Document, numbers map[string]int) *filling {
	f := &filling{syntax: syntaxOf(doc), written: doc, writtenKeys: map[string]string{}, numbers: numbers}
	object.Walk(doc, func(path object.Path, value any) {
		key := path.Last().Key
		if sample, found := f.replace(key, f.name); found {
			f.keys, f.writtenKeys[sample] = append(f.keys, slices.Clone(path)), key
		}
		text := object.Field[string](value)
		if literal, found := f.literal(text); found {
			s := &slot{path: slices.Clone(path), text: text, isWhole: literal == ""}
			samples := f.samplesOf(s)
			s.sample, s.untried = samples[0], samples[1:]
			f.slots = append(f.slots, s)
		}
	})
	return f
}

func (f *filling) number(placeholder string) string {
	if f.numbers[placeholder] == 0 {
		f.numbers[placeholder] = len(f.numbers) + 1
	}
	return strconv.Itoa(f.numbers[placeholder])
}

// name spells a placeholder's number in letters, which any kind of name may hold.
func (f *filling) name(placeholder string) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, f.number(placeholder))
}

// with returns a slot's text with the same value for each of its placeholders.
func (f *filling) with(s *slot, value string) string {
	text, _ := f.replace(s.text, func(string) string { return value })
	return text
}

// samplesOf returns a value in each of the common types and formats that the slot can take.
func (f *filling) samplesOf(s *slot) []any {
	name, _ := f.replace(s.text, f.name)
	digits, _ := f.replace(s.text, f.number)
	samples := []any{name}
	if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
		samples = append(samples, number)
	}
	if !s.isWhole {
		return append(samples, digits, f.with(s, ""), f.with(s, ".a"), f.with(s, "10.0"), f.with(s, "10.0.0"))
	}
	return append(samples, digits, true, "10.0.0."+digits, "YQ==", "1s", "/"+name, "2000-01-01T00:00:00Z",
		[]any{}, object.Document{})
}

// canBecome reports whether some values of a slot's placeholders give it that value.
func (f *filling) canBecome(s *slot, value any) bool {
	text, isText := value.(string)
	if s.isWhole || !isText {
		return s.isWhole
	}
	const gap = "\x00"
	pattern := strings.ReplaceAll(regexp.QuoteMeta(f.with(s, gap)), gap, ".*")
	matches, _ := regexp.MatchString("(?s)^"+pattern+"$", text)
	return matches
}

// document returns the filled document, with other values in the given slots. A nil value is left out.
func (f *filling) document(instead map[*slot]any) object.Document {
	doc := f.written
	for _, s := range f.slots {
		value, isReplaced := instead[s]
		if !isReplaced {
			value = s.sample
		}
		if doc = s.path.Set(doc, value); value == nil && !s.path.Last().IsIndex {
			doc = s.path.Delete(doc)
		}
	}
	for _, path := range slices.Backward(f.keys) {
		parent, _ := path.Parent().Get(doc)
		fields, key := maps.Clone(object.Field[object.Document](parent)), path.Last().Key
		if value, isSet := fields[key]; isSet {
			sample, _ := f.replace(key, f.name)
			delete(fields, key)
			fields[sample] = value
			doc = path.Parent().Set(doc, fields)
		}
	}
	return doc
}

// writtenPath returns a path into the filled document as one into the written document.
func (f *filling) writtenPath(path object.Path) object.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if key, isSample := f.writtenKeys[step.Key]; isSample {
			if _, isWritten := path[:i].Child(key).Get(f.written); isWritten {
				path[i].Key = key
			}
		}
	}
	return path
}

// refusal returns the first error at or below the slot.
func (s *slot) refusal(findings []finding.Finding) (finding.Finding, bool) {
	for _, found := range findings {
		if found.IsError() && found.Path.Within(s.path) && !found.IsAboutKey() {
			return found, true
		}
	}
	return finding.Finding{}, false
}
