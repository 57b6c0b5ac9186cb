package apiserver

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
)

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// listsChoices matches "must be 'OrderedReady' or 'Parallel'" and "must be either Utilization, Value, or ...".
	listsChoices = regexp.MustCompile(`^must be (either )?['"]?[A-Z]\w+['"]?(,| or) `)
	choiceWord   = regexp.MustCompile(`\b[A-Z]\w+`)
)

// SuggestValue gives a finding the choice that a value is a typo for, if any.
// The value is in quotes, as is each of the choices that a validator has listed.
func SuggestValue(found finding.Finding, value, choices string) finding.Finding {
	return suggestChoice(found, value, quotedText.FindAllString(choices, -1))
}

func suggestChoice(found finding.Finding, value string, choices []string) finding.Finding {
	closest := finding.Closest(value, choices)
	if closest == "" || closest == value || len(value) <= len(`""`) {
		return found
	}
	alike := slices.DeleteFunc(choices, func(choice string) bool { return !strings.EqualFold(choice, value) })
	if meant, err := strconv.Unquote(closest); err == nil && len(alike) == 1 {
		found.Fix = &finding.SuggestedFix{Action: finding.RecaseValue, Text: meant}
	}
	return found.WithHint("did you mean %s?", closest)
}

// choicesInProse returns, in quotes, the choices of an enum that the server refuses as invalid and not as unsupported.
func choicesInProse(f fault) (choices []string) {
	switch {
	case f.Type != field.ErrorTypeInvalid:
	case f.Detail == "not a valid selector operator":
		choices = []string{"In", "NotIn", "Exists", "DoesNotExist"}
		if strings.Contains(f.Field, "nodeSelectorTerms") || strings.Contains(f.Field, "nodeAffinity") {
			choices = append(choices, "Gt", "Lt")
		}
	case listsChoices.MatchString(f.Detail):
		choices = choiceWord.FindAllString(f.Detail, -1)
	}
	for i, choice := range choices {
		choices[i] = strconv.Quote(choice)
	}
	return choices
}

// Choices reads a list of values in quotes.
func Choices(list string) (choices []string) {
	for _, quoted := range quotedText.FindAllString(list, -1) {
		if choice, err := strconv.Unquote(quoted); err == nil {
			choices = append(choices, choice)
		}
	}
	return choices
}
