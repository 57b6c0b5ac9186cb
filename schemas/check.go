package schemas

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Problem is a way in which a value goes against its schema.
type Problem int

// The problems. Check finds the first three, and CheckConstraints the rest.
const (
	UnknownKey Problem = iota
	WrongType
	DeprecatedField
	MissingKey
	NotInEnum
	OtherConstraint
)

// A Violation is one problem at one value.
type Violation struct {
	Problem Problem
	// Keys lead to the value; list indexes are in decimal.
	Keys []string
	// Detail is the note on a deprecated field, the choices of an enum, or what a constraint asks.
	Detail string
	// Choices are the strings that an enum takes.
	Choices []string
}

// Check returns the unknown keys, wrong types and deprecated fields of a document, ordered by their keys.
func (k *Kind) Check(doc map[string]any) ([]Violation, error) {
	root, err := k.root()
	if err != nil {
		return nil, err
	}
	s := pruner{path: make(object.Path, 0, 12)}
	part, isNew := s.prune(root, doc)
	if !isNew {
		return sorted(s.deprecated), nil
	}
	violations, err := violationsOf(k.structure, root, part)
	if err != nil {
		return nil, err
	}
	failed := map[string]bool{}
	for _, violation := range violations {
		failed[strings.Join(violation.Keys, "/")] = true
	}
	accept(root, part, nil, failed)
	return sorted(append(s.deprecated, violations...)), nil
}

// CheckConstraints applies the rest of the schema: required keys, enums, formats and bounds.
// It is for kinds that have no server rules, which know better than the published schemas.
func (k *Kind) CheckConstraints(doc map[string]any) ([]Violation, error) {
	root, err := k.root()
	if err != nil {
		return nil, err
	}
	violations, err := violationsOf(k.whole, root, withoutNulls(doc))
	return sorted(slices.DeleteFunc(violations, func(v Violation) bool { return v.Problem <= WrongType })), err
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				fields[key] = withoutNulls(child)
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutNulls(item)
		}
		return items
	}
	return value
}

func sorted(violations []Violation) []Violation {
	slices.SortStableFunc(violations, func(a, b Violation) int { return slices.Compare(a.Keys, b.Keys) })
	return violations
}

func violationsOf(compiled func() (*jsonschema.Schema, error), root *Schema, doc any) ([]Violation, error) {
	schema, err := compiled()
	if err != nil {
		return nil, err
	}
	var failure *jsonschema.ValidationError
	if err := schema.Validate(doc); !errors.As(err, &failure) {
		return nil, err
	}
	return explain(failure, root, doc), nil
}

// explain turns jsonschema's tree of errors into one violation for each value at fault.
func explain(failure *jsonschema.ValidationError, root *Schema, doc any) (violations []Violation) {
	keyword := path.Base(failure.KeywordLocation)
	isChoice := failure.Message == "anyOf failed" || failure.Message == "oneOf failed"
	if len(failure.Causes) > 0 && !isChoice {
		for _, cause := range failure.Causes {
			violations = append(violations, explain(cause, root, doc)...)
		}
		return violations
	}
	pointer, _ := url.PathUnescape(failure.InstanceLocation) // jsonschema escaped it, so this cannot fail
	keys := object.PointerKeys(pointer)
	switch keyword {
	case "type":
		return []Violation{{Problem: WrongType, Keys: keys}}
	case "enum":
		if at := root.At(keys...); at != nil && at.Constraints["enum"] != nil {
			return []Violation{notInEnum(keys, object.Field[[]any](at.Constraints, "enum"))}
		}
	case "additionalProperties", "required":
		if violations = keysAtFault(keyword, keys, root, doc); violations != nil {
			return violations
		}
	case "anyOf", "oneOf", "not":
		return []Violation{{Problem: OtherConstraint, Keys: keys, Detail: "must fit the schema's " + keyword + " rule"}}
	}
	return []Violation{{Problem: OtherConstraint, Keys: keys, Detail: failure.Message}}
}

func notInEnum(keys []string, enum []any) Violation {
	var choices, shown []string
	for _, choice := range enum {
		if text, isText := choice.(string); isText {
			choices, shown = append(choices, text), append(shown, strconv.Quote(text))
		} else if choice != nil {
			shown = append(shown, fmt.Sprint(choice))
		}
	}
	return Violation{Problem: NotInEnum, Keys: keys, Detail: strings.Join(shown, ", "), Choices: choices}
}

// keysAtFault names the unknown or missing keys of a map, which jsonschema gives only as prose.
func keysAtFault(keyword string, keys []string, root *Schema, doc any) (violations []Violation) {
	value, _ := object.PathIn(doc, keys).Get(doc)
	schema, fields := root.At(keys...), object.Field[object.Document](value)
	if schema == nil {
		return nil
	}
	problem, suspects := UnknownKey, slices.Collect(maps.Keys(fields))
	if keyword == "required" {
		problem, suspects = MissingKey, schema.Required
	}
	for _, key := range suspects {
		if _, present := fields[key]; !present || problem == UnknownKey && schema.Field(key) == nil {
			violations = append(violations, Violation{Problem: problem, Keys: append(slices.Clip(keys), key)})
		}
	}
	return violations
}
