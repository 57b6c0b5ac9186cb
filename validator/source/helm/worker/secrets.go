package worker

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const longestMessage = 600

var (
	secretName = regexp.MustCompile(`(?i)pass|secret|token|credential|key$|auth`)
	word       = regexp.MustCompile(`[^\s"'(),:;=\[\]{}<>]+`)
	// measured is how a schema's refusal quotes a number, or a text's length.
	measured = regexp.MustCompile(`got -?\d[^ ]*,`)
)

// hideSecrets takes out of the failures each value that may end in a Secret. With no objects to look at, that is
// one that a Secret's template reads, or whose name says so.
func (r *rendering) hideSecrets() {
	var values any
	_ = json.Unmarshal(r.Result.Values, &values) // there are none if they could not be merged
	var written strings.Builder
	for _, file := range r.templates {
		written.Write(file.Data)
	}
	secrets, open := r.sortValues(values)
	for i := range r.Failures {
		failure := &r.Failures[i]
		if failure.Cause == Incompatible || failure.Cause == Unknown {
			continue
		}
		read := textsAt(values, failure.Reads...)
		hasRead := slices.ContainsFunc(secrets, func(text string) bool { return read[text] })
		if failure.Value != nil {
			maps.Copy(read, textsAt(values, failure.Value))
		}
		for _, text := range secrets {
			if read[text] {
				failure.Message = measured.ReplaceAllString(failure.Message, "got "+finding.Hidden+",")
			}
			// Any other is in the message by chance, as a word of the template's own.
			if read[text] || len(text) >= finding.ShortestRedacted && !strings.Contains(written.String(), text) {
				failure.Message = hideForms(failure.Message, text)
			}
		}
		if hasRead {
			failure.Message = hideDerived(failure.Message, open+written.String())
		}
		if runes := []rune(failure.Message); len(runes) > longestMessage {
			failure.Message = string(runes[:longestMessage]) + "…"
		}
	}
}

// sortValues returns the texts of the secret values, the longest first, and all that may be shown of the others.
func (r *rendering) sortValues(values any) (secrets []string, open string) {
	var shown strings.Builder
	note := func(root any, isSecret func(object.Path) bool) {
		object.Walk(root, func(path object.Path, value any) {
			if shown.WriteString(" " + path.String()); finding.TextOf(value) != "" && isSecret(path) {
				secrets = append(secrets, finding.TextOf(value))
			} else {
				shown.WriteString(" " + finding.TextOf(value))
			}
		})
	}
	reads := r.analyze()
	note(values, func(path object.Path) bool { return reads.isSecret(path) || secretName.MatchString(path.String()) })
	for _, layer := range r.Job.Values {
		if own, _ := merge([]Values{layer}); layer.IsSecret {
			var decoded any
			text, _ := json.Marshal(own) // for its numbers to be like those of values
			_ = json.Unmarshal(text, &decoded)
			note(decoded, func(object.Path) bool { return true })
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	fmt.Fprintf(&shown, " %s %s v%[3]s v%[3]s.0 ", r.Name, r.Namespace, r.KubeVersion)
	return slices.Compact(secrets), shown.String()
}

func textsAt(values any, paths ...object.Path) map[string]bool {
	texts := map[string]bool{}
	for _, path := range paths {
		value, _ := path.Get(values)
		object.Walk(value, func(_ object.Path, leaf any) { texts[finding.TextOf(leaf)] = true })
	}
	return texts
}

func hideForms(message, text string) string {
	quoted, oneLine := strconv.Quote(text), strings.Join(strings.Fields(text), " ")
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	forms := []string{text, cmp.Or(oneLine, text), quoted[1 : len(quoted)-1], encoded}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		forms = append(forms, fmt.Sprint(number))
	}
	for _, form := range forms {
		message = HideWord(message, form)
	}
	return message
}

// HideWord takes a text out of a message. A short one is left where it is only a part of a word.
func HideWord(message, text string) string {
	isLetter := func(c rune, _ int) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	var shown strings.Builder
	for {
		before, after, has := strings.Cut(message, text)
		if shown.WriteString(before); !has {
			return shown.String()
		}
		if len(text) < finding.ShortestRedacted &&
			(isLetter(utf8.DecodeLastRuneInString(shown.String())) || isLetter(utf8.DecodeRuneInString(after))) {
			shown.WriteString(text)
		} else {
			shown.WriteString(finding.Hidden)
		}
		message = after
	}
}

// hideDerived hides each word that is not known to be harmless: a template may have cut or changed a secret.
func hideDerived(message, open string) string {
	open += " hidden error calling wrong type for value; expected string; got interface can't evaluate field range " +
		"iterate over pointer evaluating invalid float64 int64 bool incompatible types comparison parsing syntax " +
		"template associated with gotpl include executing at in of nil no not map int len"
	return word.ReplaceAllStringFunc(message, func(text string) string {
		if HideWord(open, text) != open {
			return text
		}
		return finding.Hidden
	})
}
