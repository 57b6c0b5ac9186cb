package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/fleetvet/fleetvet/validator/object"
)

const longestQuote = 80

// Describe words a value for doc's field at path: `the string "3"`, or "a string" where it is secret.
func Describe(doc object.Document, path object.Path, value any) string {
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
	if IsInSecret(doc, path) || holdsSecret(value) {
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

// Closest returns the candidate that word is most likely a typo for, or "" if none is near.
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

// IsTypo reports whether word differs from meant by nothing but case and one added, lost, changed or swapped letter.
// It is far stricter than [Closest]: TCPRoute is no typo for TLSRoute.
func IsTypo(word, meant string) bool {
	word, meant = strings.ToLower(word), strings.ToLower(meant)
	distance := levenshtein.ComputeDistance(word, meant)
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	return distance <= 1 || distance == 2 && slices.Equal(letters(word), letters(meant))
}
