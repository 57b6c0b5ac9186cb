package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestQuote = 80

// Conceals reports whether the value at path may be, or hold, a Secret's value.
// That is all of a Secret but its identity, since a slip can put the data anywhere,
// and whatever an override policy writes by path, since it may write it into a Secret.
func (o Object) Conceals(path Path) bool {
	if strings.HasSuffix(o.Kind, "OverridePolicy") {
		writes := func(step Step) bool { return step.Key == "plaintext" || step.Key == "fieldOverrider" }
		isValue := slices.Contains(path, Step{Key: "value"}) || !slices.Contains([]string{"operator", "path", "fieldPath", "subPath"}, path.Last().Key)
		return isValue && slices.ContainsFunc(path, writes)
	}
	if !strings.EqualFold(o.Kind, "Secret") {
		return false
	}
	switch path.String() {
	case "apiVersion", "kind", "type", "immutable", "metadata.name", "metadata.generateName", "metadata.namespace":
		return false
	}
	return !path.Within(NewPath("metadata", "labels"))
}

// Describe words the value at path for a message: `the string "3"`, or "a string" where it is concealed.
func (o Object) Describe(path Path, value any) string {
	var noun string
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		noun = "string"
	case bool:
		noun = "boolean"
	default:
		noun = "number"
	}
	if o.Conceals(path) {
		return "a " + noun
	}
	return "the " + noun + " " + Quote(value)
}

// Quote writes a scalar as a message shows it, cut short if it is long.
func Quote(scalar any) string {
	text, isString := scalar.(string)
	if !isString {
		return fmt.Sprint(scalar)
	}
	if runes := []rune(text); len(runes) > longestQuote {
		text = string(runes[:longestQuote]) + "…"
	}
	return strconv.Quote(text)
}

// Closest returns the candidate that word is most likely a slip for, or "" if none is near.
// Of equally near candidates it returns the first in alphabetical order.
func Closest(word string, candidates []string) string {
	best, bestDistance := "", min(len(word)/4+1, 3)+1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
