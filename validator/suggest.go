package validator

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
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// searchDepth is how far below a map a misplaced field is looked for.
const searchDepth = 4

// suggestField words an unknown key, and returns where its value was meant to go if that is clear.
func (j *Judge) suggestField(root *schemas.Schema, doc object.Document, path object.Path) (finding.Finding, object.Path) {
	key, parent := path.Last().Key, path.Parent()
	found := finding.UnknownField.At(path, "unknown field %s", finding.Quote(key))
	if len(parent) > 0 {
		found.Message += " in " + parent.Name()
	}
	schema := root.At(parent.Keys()...)
	if schema == nil {
		return found, nil
	}
	free := func(meant object.Path) object.Path {
		if taken, _ := meant.Get(doc); taken != nil || slices.ContainsFunc(meant, func(step object.PathStep) bool { return step.Index < 0 }) {
			return nil
		}
		return meant
	}
	if moved := upgrade.MovedField(object.RefOf(doc), path); moved != nil {
		found = found.WithHint("did you mean %s? An older version had it here", placeName(moved))
		if len(moved) > len(path) {
			return found, nil // its value has another shape there
		}
		return found, free(moved)
	}
	closest := finding.Closest(key, schema.FieldNames())
	if !strings.EqualFold(closest, key) && j.hasFieldAnywhere(root, key) {
		// A field that has slid one level is likelier than a misspelling, and that than a field from far away.
		depth := searchDepth
		if closest != "" {
			depth = 1
		}
		if places := placesOf(root, doc, path, depth); len(places) == 1 {
			return found.WithHint("did you mean %s?", placeName(places[0])), free(places[0])
		} else if len(places) > 1 {
			return found.WithHint("did you mean %s or %s?", placeName(places[0]), placeName(places[1])), nil
		}
	}
	if closest == "" {
		return found, nil
	}
	meant := free(parent.Child(closest))
	differs := func(name string) bool { return !strings.EqualFold(name, key) }
	alike := slices.DeleteFunc(slices.Clone(schema.FieldNames()), differs)
	if _, present := parent.Child(closest).Get(doc); !present && len(alike) == 1 {
		found.Fix = &finding.SuggestedFix{Action: finding.RenameKey, Text: closest}
	}
	return found.WithHint("did you mean %q?", closest), meant
}

// hasFieldAnywhere spares a key that is simply wrong the search for its place, which is slow.
func (j *Judge) hasFieldAnywhere(root *schemas.Schema, key string) bool {
	return j.fieldNames.get(root, func() map[string]bool {
		names, seen := map[string]bool{}, map[*schemas.Schema]bool{}
		for pending := []*schemas.Schema{root}; len(pending) > 0; pending = pending[1:] {
			if schema := pending[0]; schema != nil && !seen[schema] {
				seen[schema], pending = true, append(pending, schema.Item(), schema.Field(""))
				for name := range schema.Properties {
					names[name], pending = true, append(pending, schema.Field(name))
				}
			}
		}
		return names
	})[key]
}

// A spot is a place in a document, which need not exist, with its schema.
type spot struct {
	path   object.Path
	schema *schemas.Schema
}

func placeName(path object.Path) string { return strings.ReplaceAll(path.String(), "[-1]", "[]") }

// placesOf returns the nearest places where the key at path is a field and its value would fit.
// An index of -1 stands for an item that cannot be told.
func placesOf(root *schemas.Schema, doc object.Document, path object.Path, depth int) []object.Path {
	key := path.Last().Key
	value, _ := path.Get(doc)
	ring, seen := []spot{{path.Parent(), root.At(path.Parent().Keys()...)}}, map[string]bool{path.Parent().String(): true}
	for range depth {
		var next []spot
		for _, from := range ring {
			for _, to := range neighbours(root, doc, from) {
				if name := to.path.String(); !seen[name] && !to.path.Within(statusPath) && !to.path.Within(metadataPath.Child("managedFields")) {
					seen[name] = true
					next = append(next, to)
				}
			}
		}
		var best []object.Path
		bestRank := 0
		for _, to := range next {
			if to.schema.Properties[key] == nil || !fits(to.schema.Field(key), value) {
				continue
			}
			// Prefer a map that is written, and that lacks the field. One that is not must be a level left out.
			rank := 1
			if _, written := to.path.Get(doc); !written && !to.path.Within(path.Parent()) && to.schema.Required != nil {
				continue
			} else if written {
				rank = 2
				if _, taken := to.path.Child(key).Get(doc); !taken {
					rank = 3
				}
			}
			if rank > bestRank {
				best, bestRank = nil, rank
			}
			if rank == bestRank {
				best = append(best, to.path.Child(key))
			}
		}
		if best != nil && (bestRank > 1 || depth > 1) {
			return best
		}
		ring = next
	}
	return nil
}

// neighbours returns the maps one level of indentation above and below a map.
func neighbours(root *schemas.Schema, doc object.Document, from spot) (spots []spot) {
	for _, name := range from.schema.FieldNames() {
		child := spot{from.path.Child(name), from.schema.Field(name)}
		if child.schema.Items != nil {
			items, _ := child.path.Get(doc)
			child.schema = child.schema.Item()
			list := object.Field[[]any](items)
			if len(list) == 0 {
				spots = append(spots, spot{child.path.Item(-1), child.schema})
			}
			for i := range slices.Backward(list) {
				spots = append(spots, spot{child.path.Item(i), child.schema})
			}
		} else if child.schema.Properties != nil {
			spots = append(spots, child)
		}
	}
	if above := from.path.Parent(); len(from.path) > 0 {
		for len(above) > 0 && slices.Contains(root.At(above.Keys()...).Types, schemas.Array) {
			above = above.Parent()
		}
		spots = append(spots, spot{above, root.At(above.Keys()...)})
	}
	return spots
}

func fits(schema *schemas.Schema, value any) bool {
	switch value.(type) {
	case map[string]any:
		return schema.Allows(schemas.Object)
	case []any:
		return schema.Allows(schemas.Array)
	case string:
		return schema.Allows(schemas.String)
	case bool:
		return schema.Allows(schemas.Boolean)
	case int64:
		return schema.Allows(schemas.Integer) || schema.Allows(schemas.Number)
	case float64:
		return schema.Allows(schemas.Number)
	}
	return true
}

var typeNames = map[schemas.Type]string{
	schemas.Object: "a map", schemas.Array: "a list", schemas.String: "a string",
	schemas.Integer: "an integer", schemas.Number: "a number", schemas.Boolean: "true or false",
}

// suggestType words a value of the wrong type, and returns the value that was meant if that is clear.
func suggestType(doc object.Document, path object.Path, wanted *schemas.Schema, value any) (found finding.Finding, meant any) {
	var names []string
	for _, name := range wanted.Types {
		names = append(names, typeNames[name])
	}
	found = finding.WrongType.At(path, "%s must be %s, but is %s", path.Name(), strings.Join(names, " or "), finding.Describe(doc, path, value))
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
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(number, 'f', -1, 64) == text {
		return number
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return nil
}

// listFromMap tells how a map would be written as the list that is wanted.
func listFromMap(doc object.Document, path object.Path, item *schemas.Schema, fields map[string]any) (hint string, meant any) {
	keys := slices.Sorted(maps.Keys(fields))
	switch {
	case len(keys) == 0:
		return "write an empty list as []", []any{}
	case !slices.ContainsFunc(keys, func(key string) bool { return item.Field(key) == nil }):
		return "start the entry with a dash", []any{fields}
	case item.Properties["name"] == nil || item.Properties["value"] == nil || finding.IsSecret(doc, path):
		return "", nil
	}
	var entries []string
	for _, key := range keys {
		value := fmt.Sprint(fields[key])
		if _, isText := fields[key].(string); !isText || !plainWord.MatchString(value) {
			value = finding.Quote(value)
		}
		entries = append(entries, fmt.Sprintf("{name: %s, value: %s}", key, value))
	}
	return "write it as: [" + strings.Join(entries, ", ") + "]", nil
}

// plainWord matches strings that YAML reads as strings without quotes, whatever their spelling.
var plainWord = regexp.MustCompile(`^[a-zA-Z]([\w./-]{5,}|[\w./-]*[\d./-][\w./-]*)$`)
