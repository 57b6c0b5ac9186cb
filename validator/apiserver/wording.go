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
)

var (
	// regexAside is the tail that upstream adds to most messages about names.
	regexAside = regexp.MustCompile(` ?\((e\.g\. .*)?regex used for validation is .*\)$`)
	// bodyPrefix is how the validation of custom resources repeats the path.
	bodyPrefix = regexp.MustCompile(`^\S* ?in body `)
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// warningRelease finds the release from which a server's warning holds.
	warningRelease = regexp.MustCompile(`(?:in|since) v1\.(\d+)`)
)

// wordRefusals turns the server's errors into findings, one for each mistake.
func wordRefusals(doc finding.Document, refusals field.ErrorList) (findings []finding.Finding) {
	for _, refusal := range refusals {
		if !followsFromAnother(refusal, refusals) {
			findings = addNew(doc, findings, wordRefusal(doc, refusal))
		}
	}
	return findings
}

// addNew adds a finding unless it is a repeat: the server may fault one field twice, and the first says enough.
func addNew(doc finding.Document, findings []finding.Finding, found finding.Finding) []finding.Finding {
	if slices.ContainsFunc(findings, func(other finding.Finding) bool { return isRepeat(doc, found, other) }) {
		return findings
	}
	return append(findings, found)
}

// isRepeat lets a map or list have several faults, since each of its CEL rules is a mistake of its own.
func isRepeat(doc finding.Document, found, other finding.Finding) bool {
	if found.Path.Compare(other.Path) != 0 {
		return false
	}
	value, _ := found.Path.Get(doc)
	return found.Message == other.Message || !isCollection(value)
}

func isCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func wordRefusal(doc finding.Document, refusal *field.Error) finding.Finding {
	path, present := resolve(doc, refusal.Field)
	name, value := path.Name(), plainValue(refusal.BadValue)
	if written, _ := path.Get(doc); value == nil || present && !isCollection(written) && value == "" {
		value = written
	}
	if text, isText := value.(string); isText && text != "" {
		var isKey bool
		if path, isKey = narrow(doc, path, text); isKey && refusal.Type == field.ErrorTypeInvalid {
			return finding.InvalidValue.At(path, "the key %s is invalid: %s", finding.Quote(text), detailOf(refusal))
		}
		if !path.Last().IsIndex && path.Name() != name {
			name += " entry " + finding.Quote(path.Last().Key)
		}
	}
	shown := ""
	if object := finding.ObjectOf(doc); object.Conceals(path) && strings.Contains(refusal.Detail, "invalid character") {
		return finding.InvalidValue.At(path, "%s must be valid JSON", name) // the parser's error quotes the value
	} else if value != nil && !isCollection(value) && !object.Conceals(path) {
		shown = finding.Quote(value)
	}
	return phrase(refusal, path, name, shown)
}

// phrase words a refusal of the field called name. shown is its value, if that can be shown.
func phrase(refusal *field.Error, path finding.Path, name, shown string) finding.Finding {
	detail, subject := detailOf(refusal), strings.TrimSpace(name+" "+shown)
	butIs := ""
	if shown != "" {
		butIs = ", but is " + shown
	}
	switch refusal.Type {
	case field.ErrorTypeRequired:
		return finding.MissingField.At(path, "%s", withDetail(name+" is required", detail))
	case field.ErrorTypeNotSupported:
		choices := strings.TrimPrefix(detail, "supported values: ")
		found := finding.UnsupportedValue.At(path, "%s must be one of %s%s", name, choices, butIs)
		found.Hint = SuggestValue(shown, choices)
		return found
	case field.ErrorTypeDuplicate:
		return finding.DuplicateValue.At(path, "%s", withDetail(subject+" is already used by an earlier entry", detail))
	case field.ErrorTypeNotFound:
		return finding.MissingReference.At(path, "%s", withDetail(subject+" refers to nothing that is defined in "+referenceTarget(path), detail))
	case field.ErrorTypeForbidden:
		return finding.ForbiddenField.At(path, "%s", withDetail(name+" is not allowed here", detail))
	case field.ErrorTypeTooLong, field.ErrorTypeTooMany:
		return finding.InvalidValue.At(path, "%s", withDetail(name+" is too long", detail))
	}
	if (strings.HasPrefix(detail, "must ") || strings.HasPrefix(detail, "may not ")) && !strings.Contains(detail, ". ") {
		return finding.InvalidValue.At(path, "%s %s%s", name, detail, butIs)
	}
	return finding.InvalidValue.At(path, "%s", withDetail(subject+" is invalid", detail))
}

// SuggestValue returns a hint that names the choice which a value is a slip for, or "". Both are in quotes.
func SuggestValue(value, choices string) string {
	if closest := finding.Closest(value, quotedText.FindAllString(choices, -1)); closest != "" && len(value) > len(`""`) {
		return "did you mean " + closest + "?"
	}
	return ""
}

func referenceTarget(path finding.Path) string {
	if list := path.Parent().Parent().Last().Key; list == "volumeMounts" || list == "volumeDevices" {
		return "volumes"
	}
	return "this object"
}

func withDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}

func withoutRegex(detail string) string { return regexAside.ReplaceAllString(detail, "") }

func detailOf(refusal *field.Error) string {
	detail := bodyPrefix.ReplaceAllString(withoutRegex(refusal.Detail), "")
	if rest, found := strings.CutPrefix(detail, "should "); found {
		return "must " + rest
	}
	return detail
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
func wordWarning(doc finding.Document, warning string) finding.Finding {
	var path finding.Path
	if name, text, found := strings.Cut(warning, ": "); found && !strings.Contains(name, " ") && strings.ContainsAny(name, ".[") {
		path, _ = resolve(doc, name)
		warning = fmt.Sprintf("%s: %s", path.Name(), text)
	}
	if finding.ObjectOf(doc).Kind == "Secret" {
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
