// Package placeholder finds the values that a tool fills in on the way to the cluster,
// and tells which findings would remain whatever those values are.
package placeholder

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// The syntaxes. "$$" is matched so that the "${" after it is not. A default may be another variable.
const (
	fluxVariable = `\$\$|\$\{#?[A-Za-z_]\w*(?:[:=/#%^,-](?:\$\{[^}]*\}|[^}])*)?\}`
	// clusterctl takes spaces around a name, which Flux does not.
	spacedVariable = `\$\{ *[A-Za-z_]\w* *\}`
	vaultInline    = `<path:[^>]+>`
	vaultGeneric   = `<[\w.-]+(?:\s*\|[^>]*)?>`
	sopsValue      = `^ENC\[.*\]$`
	// Each placeholder has one of the openers.
	openers = "$<["
)

// A syntax matches the placeholders of the tools that act on one object.
type syntax struct{ *regexp.Regexp }

// compiled holds each syntax by its expression.
var compiled memo.Map[string, syntax]

func syntaxOf(doc object.Document) syntax {
	annotation := func(key string) string { return object.Field[string](doc, "metadata", "annotations", key) }
	expression := sopsValue
	if !object.DisablesSubstitution(doc) {
		expression += "|" + fluxVariable + "|" + spacedVariable
	}
	if annotation("avp.kubernetes.io/ignore") != "true" {
		if expression += "|" + vaultInline; annotation("avp.kubernetes.io/path") != "" {
			expression += "|" + vaultGeneric
		}
	}
	return compiled.Get(expression, func() syntax { return syntax{regexp.MustCompile(expression)} })
}

// replace returns text with each placeholder replaced, and whether it has any.
func (s syntax) replace(text string, value func(placeholder string) string) (replaced string, found bool) {
	if !strings.ContainsAny(text, openers) {
		return text, false
	}
	replaced = s.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return match
		}
		found = true
		return value(match)
	})
	return replaced, found
}

// literal returns text without its placeholders, and whether it has any.
func (s syntax) literal(text string) (string, bool) {
	return s.replace(text, func(string) string { return "" })
}

// has reports whether a text of a document has a placeholder.
func has(doc object.Document, text string) bool {
	if !strings.ContainsAny(text, openers) {
		return false
	}
	_, found := syntaxOf(doc).literal(text)
	return found
}

// At reports whether the key at path, or the text there, has a placeholder.
func At(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	return has(doc, path.Last().Key) || has(doc, object.Field[string](value))
}

// Below reports whether there is a placeholder at path or anywhere below it.
func Below(doc object.Document, path object.Path) bool {
	var holds func(value any) bool
	holds = func(value any) bool {
		switch value := value.(type) {
		case string:
			return has(doc, value)
		case []any:
			return slices.ContainsFunc(value, holds)
		case object.Document:
			for key, below := range value {
				if has(doc, key) || holds(below) {
					return true
				}
			}
		}
		return false
	}
	value, _ := path.Get(doc)
	return has(doc, path.Last().Key) || holds(value)
}

// IsScalar reports whether the value at path could become a number, a boolean or anything else once it is filled in.
func IsScalar(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	literal, found := syntaxOf(doc).literal(object.Field[string](value))
	return found && strings.Trim(literal, "0123456789.") == ""
}

// Gaps lists the value at path, which has a placeholder, as skipped.
func Gaps(obj *object.Object, path object.Path) finding.Gaps {
	gap := finding.Gap{Source: obj.Source.Locate(path).String(), Reason: "a value with a Flux or Argo CD placeholder"}
	if value, _ := path.Get(obj.Content); strings.HasPrefix(object.Field[string](value), "ENC[") {
		gap = finding.Gap{Source: obj.File(), Reason: "the values that are encrypted with SOPS"}
	}
	return finding.Gaps{Skipped: []finding.Gap{gap}}
}
