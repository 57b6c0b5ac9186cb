package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/object"
)

// ShortestRedacted is the length below which a secret value is likelier to be in a message by chance.
const ShortestRedacted = 6

// A Redactor takes one document's secrets out of findings. Our own messages leave values out as they are written,
// with [Describe]; this is for keys, and for what others quote, such as a CEL rule's message.
type Redactor struct {
	doc      object.Document
	replacer func() *strings.Replacer
}

// NewRedactor is cheap: the document is searched when the first finding is redacted.
func NewRedactor(doc object.Document) Redactor {
	return Redactor{doc, sync.OnceValue(func() *strings.Replacer {
		if !IsSecret(doc, nil) {
			return nil
		}
		var texts []string
		object.Walk(doc, func(path object.Path, value any) {
			if text := object.Field[string](value); len(text) >= ShortestRedacted && IsInSecret(doc, path) {
				texts = append(texts, text)
			}
		})
		return replacerOf(texts)
	})}
}

// Redact returns a finding about the document as it may be shown.
func (r Redactor) Redact(found Finding) Finding {
	values := r.replacer()
	if values == nil {
		return found
	}
	var keys []string
	shown := slices.Clone(found.Path)
	for i, step := range found.Path {
		if IsSecretKey(r.doc, found.Path[:i+1]) {
			keys, shown[i].Key = append(keys, step.Key), Hidden
		}
	}
	found = Hide(found, keys)
	found.Path, found.Message, found.Hint = shown, values.Replace(found.Message), values.Replace(found.Hint)
	return found
}

// Hide takes texts that are secret elsewhere out of a finding.
func Hide(found Finding, texts []string) Finding {
	if len(texts) > 0 {
		replacer := replacerOf(slices.Clone(texts))
		found.Message, found.Hint = replacer.Replace(found.Message), replacer.Replace(found.Hint)
	}
	return found
}

// TextOf returns a string or a number, either of which may be a password, and "" for any other value.
func TextOf(value any) string {
	switch value.(type) {
	case int64, float64:
		return fmt.Sprint(value)
	}
	return object.Field[string](value)
}

// HideIn takes such texts out of the values of a document.
func HideIn(doc object.Document, texts []string) object.Document {
	if len(texts) == 0 {
		return doc
	}
	replacer, shown := replacerOf(slices.Clone(texts)), doc
	object.Walk(doc, func(path object.Path, value any) {
		if text := TextOf(value); replacer.Replace(text) != text {
			shown = path.Set(shown, replacer.Replace(text))
		}
	})
	return shown
}

// replacerOf hides each text in every form in which a message may have it.
func replacerOf(texts []string) *strings.Replacer {
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range texts {
		if text != "" {
			pairs = append(pairs, Quote(text), Hidden, strconv.Quote(text), Hidden, text, Hidden)
		}
	}
	return strings.NewReplacer(pairs...)
}

// Mask returns doc with all that is secret in it, or in before, hidden, and marked where it differs from before.
// The masks are not base64, so that applying a masked Secret fails and overwrites nothing.
func Mask(doc, before object.Document) object.Document {
	return masked(doc, before, "(hidden, changed)")
}

// MaskBoth masks two versions of an object, either of which may be nil, so that a diff shows which secrets changed.
// What is secret in one is hidden in both.
func MaskBoth(before, after object.Document) (_, _ object.Document) {
	if before == nil {
		return nil, Mask(after, after)
	}
	return masked(before, after, Hidden), Mask(after, before)
}

func masked(doc, other object.Document, ifChanged string) object.Document {
	if doc == nil || !IsSecret(doc, nil) && !IsSecret(other, nil) {
		return doc
	}
	return object.Field[object.Document](mask(doc, other, ifChanged, nil, doc))
}

func mask(doc, before object.Document, ifChanged string, path object.Path, value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case object.Document:
		fields, hiddenKeys := make(object.Document, len(value)), 0
		for _, key := range slices.Sorted(maps.Keys(value)) {
			child := path.Child(key)
			shown := mask(doc, before, ifChanged, child, value[key])
			if IsSecretKey(doc, child) || IsSecretKey(before, child) {
				hiddenKeys++
				key = fmt.Sprintf("(hidden key %d)", hiddenKeys)
			}
			fields[key] = shown
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mask(doc, before, ifChanged, path.Item(i), item)
		}
		return items
	}
	switch old, _ := path.Get(before); {
	case !IsInSecret(doc, path) && !IsInSecret(before, path):
		return value
	case !object.IsCollection(old) && old == value:
		return Hidden
	}
	return ifChanged
}
