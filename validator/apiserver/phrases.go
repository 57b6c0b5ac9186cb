package apiserver

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// plainWords rewrite, in order, the parts of upstream's texts that need it.
var plainWords = [][2]string{
	{` ?\((e\.g\. .*)?regex used for validation is .*\)$`, ""},
	{`^(\S* ?in body|"\S*") `, ""}, // the validation of custom resources repeats the path
	{`^Checked value must be of type \w+ with format (\w+) in .*`, "must fit the format $1"},
	{`^M[\w ]+ value must be of type \w+ with format (\w+) in .*`, "must be left out while its CRD has a bound beyond $1"},
	{`^should `, "must "},
	{`^(must be of type \S+): ".*"$`, "$1"},
	{`(?s)^(\w+ )?compilation failed: ERROR: <input>:(\d+:\d+): ([^\n]*?)( \(in container '[^']*'\))?(\n.*)?$`,
		"does not compile at $2: $3"},
	{`a lowercase RFC 1123 label must consist .*`,
		"must be lower-case letters, digits and '-', with a letter or digit at each end"},
	{`a lowercase RFC 1123 subdomain must consist .*`,
		"must be lower-case letters, digits, '-' and '.', with a letter or digit at each end"},
	{`^may have mixed case, but should otherwise match: a DNS-1035 .*`,
		"must be letters, digits and '-', start with a letter and end with a letter or digit"},
	{`a DNS-1035 label must consist .*`,
		"must be lower-case letters, digits and '-', start with a letter and end with a letter or digit"},
	{`^(name part|a valid label) must (be an empty string or )?consist .*`,
		"must be letters, digits, '-', '_' and '.', with a letter or digit at each end"},
	{`^(name part|the timeout value|port is not valid:|may have mixed case, but should otherwise match:) must`, "must"},
	{"^`selector` does not match template `labels`$", "must match the selector"},
	{"^`selector` not auto-generated$", "must be left out unless manualSelector is true"},
	{`^empty selector is invalid for .*`, "must not be empty"},
	{`^error (converting fieldPath|parsing \w+): `, ""},
	{`^(has invalid value: .*|name or generateName is required)$`, ""},
	{`^(must be a valid \w+ \w+), \(e\.g\. (.*)\)$`, "$1, such as $2"},
	{`^only v1 may have an empty group.*`, ""},
	{`^failed to parse int from (.*?): strconv.*`, `"$1" is not a number`},
	{`^must validate one and only one schema \(oneOf\).*`, "must fit exactly one of the choices in its schema's oneOf"},
	{`^must validate at least one schema \(anyOf\).*`, "must fit one of the choices in its schema's anyOf"},
}

// requiredWords cut down the text of an error that says again that the field is required.
var requiredWords = [][2]string{
	{`^must be specified single value`, "must be one value"},
	{`^(is required|is not specified|is mandatory|must be specified|must be set|(must not|can ?not) be empty)( |$)`, ""},
	{`^(valid|supported) values: \[?(.*?)\]?$`, "one of $2"},
	{`^(must be (lower-case )?letters, |must be non-empty|does not compile|not a valid|unsupported).*`, ""},
}

type rewriter func(string) string

// rewriterOf compiles its rules when it is first used, which a run with no findings never does.
func rewriterOf(rules [][2]string) rewriter {
	compiled := sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, rule := range rules {
			patterns = append(patterns, regexp.MustCompile(rule[0]))
		}
		return patterns
	})
	return func(text string) string {
		for i, pattern := range compiled() {
			text = pattern.ReplaceAllString(text, rules[i][1])
		}
		return text
	}
}

var (
	inPlainWords    = rewriterOf(plainWords)
	withoutRequired = rewriterOf(requiredWords)
)

// phrase words a fault of the field called name. shown is its value, if that can be shown.
func phrase(f fault, name, shown string) finding.Finding {
	detail, subject := strings.TrimPrefix(inPlainWords(f.Detail), name+" "), strings.TrimSpace(name+" "+shown)
	isPredicate := startsWithAny(detail, "must ", "may ", "cannot ", "does not ") && !strings.Contains(detail, ". ")
	choices, isChoice := strings.CutPrefix(detail, "supported values: ")
	switch {
	case f.Type == field.ErrorTypeRequired && f.written != nil && f.written != "" && isPredicate:
		return finding.MissingField.At(f.path, "%s %s", name, detail)
	case f.Type == field.ErrorTypeRequired && hasEntries(f.written):
		return finding.MissingField.At(f.path, "%s", withDetail(name+" is incomplete", detail))
	case f.Type == field.ErrorTypeRequired, f.written == nil && (f.bad == "" || f.bad == int64(0)) &&
		f.Type != field.ErrorTypeForbidden && f.Type != field.ErrorTypeDuplicate:
		if detail = withoutRequired(detail); startsWithAny(detail, "when ", "if ", "at the ", "for ") {
			return finding.MissingField.At(f.path, "%s is required %s", name, detail)
		}
		return finding.MissingField.At(f.path, "%s", withDetail(name+" is required", detail))
	case isChoice:
		found := finding.UnsupportedValue.At(f.path, "%s must be %s%s", name,
			onlyIf(strings.Contains(choices, ", "), "one of "), choices).ButIs(shown)
		return SuggestValue(found, shown, choices)
	case f.Type == field.ErrorTypeDuplicate:
		return finding.DuplicateValue.At(f.path, "%s", withDetail(subject+" is already used by an earlier entry", detail))
	case f.Type == field.ErrorTypeNotFound:
		return finding.MissingReference.At(f.path, "%s",
			withDetail(subject+" refers to nothing that is defined in "+referenceTarget(f.path), detail))
	case f.Type == field.ErrorTypeForbidden && isPredicate && !strings.HasPrefix(detail, "may not specify"):
		return finding.ForbiddenField.At(f.path, "%s %s", name, detail)
	case f.Type == field.ErrorTypeForbidden:
		return finding.ForbiddenField.At(f.path, "%s", withDetail(name+" is not allowed here", detail))
	case f.Type == field.ErrorTypeTooLong, f.Type == field.ErrorTypeTooMany:
		return finding.InvalidValue.At(f.path, "%s", withDetail(name+" is too long", detail))
	case isPredicate &&
		(strings.HasPrefix(detail, "must ") || !strings.Contains(detail, " when ") && strings.HasPrefix(detail, "may not ")):
		return finding.InvalidValue.At(f.path, "%s %s", name, detail).ButIs(shown)
	case isPredicate:
		return finding.InvalidValue.At(f.path, "%s %s", name, detail)
	}
	return finding.InvalidValue.At(f.path, "%s", withDetail(subject+" is invalid", detail))
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func referenceTarget(path object.Path) string {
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
