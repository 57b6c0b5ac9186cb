package apiserver

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// warningRelease finds the release from which a server's warning holds.
var warningRelease = regexp.MustCompile(`(?:in|since) v1\.(\d+)`)

// Past this many faults in one object, comparing each with each would take too long, and cascading errors are kept.
const mostComparedFaults = 200

// wordErrors turns the server's errors into findings, one for each mistake.
func wordErrors(doc object.Document, errs field.ErrorList) []finding.Finding {
	var faults []fault
	for _, err := range errs {
		faults = append(faults, locate(doc, err))
	}
	return wordFaults(doc, faults)
}

// wordUnignored is wordFaults, where a fault that the user ignores hides none of those that follow from it.
func wordUnignored(doc object.Document, faults []fault, ignores Ignores) []finding.Finding {
	var ignored []finding.Finding
	if ignores != nil {
		faults = slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
			found := wordFault(doc, f)
			if ignores(found) {
				ignored = append(ignored, found)
			}
			return ignores(found)
		})
	}
	return append(wordFaults(doc, faults), ignored...)
}

func wordFaults(doc object.Document, faults []fault) (findings []finding.Finding) {
	var gaps []object.Path
	for i, f := range faults {
		if len(faults) > mostComparedFaults {
			findings = append(findings, wordFault(doc, f))
			continue
		}
		missing := gap(doc, f.path)
		switch {
		case isCascading(faults, i), missing != nil && slices.ContainsFunc(gaps, missing.Within):
		case missing == nil || len(needsOf(missing, faults)) < 2:
			findings = append(findings, wordFault(doc, f))
		default:
			gaps = append(gaps, missing)
			findings = append(findings, finding.MissingField.At(missing, "%s is missing or empty", missing.Name()).
				WithHint("give it %s", strings.Join(needsOf(missing, faults), ", ")))
		}
	}
	if len(findings) == 0 && len(faults) > 0 {
		return []finding.Finding{wordFault(doc, faults[0])} // they follow from one another in a ring
	}
	return findings
}

// needsOf names the fields that the server misses in a map that is absent or empty.
func needsOf(missing object.Path, faults []fault) (needs []string) {
	for _, f := range faults {
		if !f.path.Within(missing) || len(f.path) == len(missing) || f.bad != nil && f.bad != "" && f.bad != int64(0) {
			continue
		}
		if need := strings.Trim(f.path[len(missing):].String(), `["]`); !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	return needs
}

func hasEntries(value any) bool {
	return len(object.Field[object.Document](value))+len(object.Field[[]any](value)) > 0
}

// freeMaps are the fields whose keys are the user's own, so that a key alone would not name a value.
var freeMaps = []string{"labels", "annotations", "matchLabels", "nodeSelector", "selector", "requests", "limits"}

func wordFault(doc object.Document, f fault) finding.Finding {
	found := phraseIn(doc, f)
	found.Detail, found.IsKey = f.Detail, f.isKey
	if choices, isChoice := strings.CutPrefix(f.Detail, "supported values: "); isChoice {
		found.Choices = Choices(choices)
	}
	return found
}

func phraseIn(doc object.Document, f fault) finding.Finding {
	isSecret, name := finding.IsSecret(doc, f.path), f.path.Name()
	if f.isKey && f.Type == field.ErrorTypeInvalid {
		return phrase(fault{Error: f.Error, path: f.path, written: f.bad}, "the key "+finding.Quote(f.bad), "")
	}
	if holder := f.path.Parent().Last().Key; slices.Contains(freeMaps, holder) && f.written != nil &&
		!object.IsCollection(f.written) && !f.path.Last().IsIndex {
		name = holder + " entry " + finding.Quote(f.path.Last().Key)
	}
	shown := ""
	switch {
	case isSecret && (strings.Contains(f.Detail, "invalid character") || strings.Contains(f.Detail, "JSON")):
		return finding.InvalidValue.At(f.path, "%s must be valid JSON", name) // the parser's error quotes the value
	case isSecret, f.bad == "<value omitted>", object.IsCollection(f.written) &&
		(f.bad == "" || f.bad == "object" || f.bad == "array"):
	case f.bad != nil && f.bad != "":
		shown = finding.Quote(f.bad)
	case f.written != nil && !object.IsCollection(f.written):
		shown = finding.Quote(f.written)
	}
	found := phrase(f, name, shown)
	if choices := choicesInProse(f); choices != nil {
		return suggestChoice(found, shown, choices)
	}
	return found
}

// plainValue returns the scalar behind one of upstream's typed values, or nil.
func plainValue(bad any) any {
	switch value := reflect.Indirect(reflect.ValueOf(bad)); {
	case !value.IsValid():
		return nil
	case value.Kind() == reflect.String:
		return value.String()
	case value.Kind() == reflect.Bool:
		return value.Bool()
	case value.CanInt():
		return value.Int()
	}
	return nil
}

// wordWarning turns a warning, which is usually "path: text", into a finding.
func wordWarning(doc object.Document, warning string) finding.Finding {
	var path object.Path
	if name, text, found := strings.Cut(warning, ": "); found && !strings.Contains(name, " ") &&
		strings.ContainsAny(name, ".[") {
		path = Resolve(doc, name)
		warning = fmt.Sprintf("%s: %s", path.Name(), text)
	} else if name, _, _ := strings.Cut(warning, " "); strings.HasPrefix(name, "spec.") {
		path = Resolve(doc, name)
	} else if words := strings.Split(warning, `"`); words[0] == "annotation " {
		path = object.NewPath("metadata", "annotations", words[1])
	}
	if object.RefOf(doc).Kind == "Secret" {
		warning, _, _ = strings.Cut(warning, " after skipping") // what follows comes from the value
	}
	return finding.ServerWarning.At(path, "%s", warning)
}

// appliesTo reports whether a warning holds on a release, or only speaks of a later one.
func appliesTo(release int, warning string) bool {
	match := warningRelease.FindStringSubmatch(warning)
	if match == nil {
		return true
	}
	since, _ := strconv.Atoi(match[1])
	return release >= since
}
