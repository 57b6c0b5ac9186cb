package structure

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

var typeNames = map[schemas.Type]string{
	schemas.Object: "a map", schemas.Array: "a list", schemas.String: "a string",
	schemas.Integer: "an integer", schemas.Number: "a number", schemas.Boolean: "true or false",
}

// suggestType words a value of the wrong type, and returns the value that was meant if that is clear.
func suggestType(doc object.Document, path object.Path, wanted *schemas.Schema, value any) (
	found finding.Finding, meant any,
) {
	actual := finding.Describe(doc, path, value)
	if wanted == nil {
		return finding.WrongType.At(path, "%s may not be %s", path.Name(), actual), nil
	}
	var names []string
	for _, name := range wanted.Types {
		names = append(names, typeNames[name])
	}
	found = finding.WrongType.At(path, "%s must be %s", path.Name(), strings.Join(names, " or ")).ButIs(actual)
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	text, isText := value.(string)
	switch {
	case wanted.Allows(schemas.Array) && isMap:
		found.Hint, meant = listFromMap(doc, path, wanted.Item(), fields)
	case wanted.Allows(schemas.Array) && fits(wanted.Item(), value):
		found.Hint, meant = "make it a list, with a dash before the value or brackets around it", []any{value}
	case isList && len(items) == 1 && fits(wanted, items[0]):
		found.Hint, meant = "remove the dash or the brackets", items[0]
	case placeholder.IsScalar(doc, path) && wanted.Allows(schemas.Integer):
		meant = int64(1) // so that the rest of the object is checked
	case placeholder.IsScalar(doc, path) && wanted.Allows(schemas.Boolean):
		meant = false
	case isText && wanted.Allows(schemas.Integer) && isFileMode(path, text):
		meant, _ = strconv.ParseInt(text, 8, 64)
		found.Hint = "a mode may be octal or decimal: write it without quotes, and with a leading 0 if it is octal"
	case isText:
		if meant = unquoted(text); meant != nil && fits(wanted, meant) {
			found.Hint, found.Fix = "remove the quotes", &finding.SuggestedFix{Action: finding.UnquoteValue}
		} else {
			meant = nil
		}
	case !isMap && !isList && wanted.Allows(schemas.String):
		found.Hint, meant = "put it in quotes", fmt.Sprint(value)
		if wanted.Format != "byte" && wanted.Format != "date-time" && len(wanted.Types) == 1 {
			found.Fix = &finding.SuggestedFix{Action: finding.QuoteValue}
		}
	}
	return found, meant
}

var (
	fileModeKey = regexp.MustCompile(`(?i)(mode|umask|perms?|permissions?)$`)
	octalDigits = regexp.MustCompile(`^[0-7]{2,5}$`)
)

// isFileMode reports whether text may be the octal digits that chmod takes, which YAML would read as decimal.
func isFileMode(path object.Path, text string) bool {
	return fileModeKey.MatchString(path.Last().Key) && octalDigits.MatchString(text)
}

// unquoted returns the number or boolean that text would be without quotes, if that is beyond doubt.
func unquoted(text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") &&
		strconv.FormatFloat(number, 'f', -1, 64) == text {
		return number
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return nil
}

// listFromMap tells how a map would be written as the list that is wanted.
func listFromMap(doc object.Document, path object.Path, item *schemas.Schema, fields map[string]any) (
	hint string, meant any,
) {
	keys := slices.Sorted(maps.Keys(fields))
	switch {
	case len(keys) == 0:
		return "write an empty list as []", []any{}
	case !slices.ContainsFunc(keys, func(key string) bool { return item.Field(key) == nil }):
		return "start the entry with a dash", []any{fields}
	case !takesEntries(doc, path, item):
		return "", nil
	}
	return "write it as: [" + asEntries(fields) + "]", nil
}

// SuggestEntry returns the hint for a list item that is written as {KEY: VALUE} and wants a name and a value, or "".
func SuggestEntry(doc object.Document, path object.Path, wanted *schemas.Schema) string {
	value, _ := path.Get(doc)
	fields := object.Field[object.Document](value)
	if len(fields) != 1 || !path.Last().IsIndex || !takesEntries(doc, path, wanted) {
		return ""
	}
	return "write it as: " + asEntries(fields)
}

func takesEntries(doc object.Document, path object.Path, item *schemas.Schema) bool {
	return item.Properties["name"] != nil && item.Properties["value"] != nil && !finding.IsSecret(doc, path)
}

func asEntries(fields object.Document) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fmt.Sprint(fields[key])
		if _, isText := fields[key].(string); !isText || !plainWord.MatchString(value) {
			value = finding.Quote(value)
		}
		entries = append(entries, fmt.Sprintf("{name: %s, value: %s}", key, value))
	}
	return strings.Join(entries, ", ")
}

// plainWord matches strings that YAML reads as strings without quotes, whatever their spelling.
var plainWord = regexp.MustCompile(`^[a-zA-Z]([\w./-]{5,}|[\w./-]*[\d./-][\w./-]*)$`)
