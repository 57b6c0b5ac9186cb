package apiserver

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	gojson "github.com/goccy/go-json"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// decodeBuiltIn reads a document into its Go type, defaults it, and converts it to the internal version.
func (r *Rules) decodeBuiltIn(doc finding.Document) (runtime.Object, []finding.Finding, error) {
	versioned, unread, err := decodeReadable(doc, r.unmarshal)
	if err != nil {
		return nil, nil, err
	}
	scheme().Default(versioned)
	internal, err := scheme().UnsafeConvertToVersion(versioned, runtime.InternalGroupVersioner)
	return internal, unread, err
}

func (r *Rules) unmarshal(doc finding.Document) (runtime.Object, error) {
	object, err := scheme().New(r.kind)
	if err != nil {
		return nil, err
	}
	return object, unmarshalInto(doc, object)
}

func unmarshalInto(doc finding.Document, object runtime.Object) error {
	text, err := gojson.MarshalWithOption(doc, gojson.UnorderedMap(), gojson.DisableHTMLEscape())
	if err != nil {
		return err
	}
	return json.UnmarshalCaseSensitivePreserveInts(text, object)
}

// decodeReadable decodes all of a document that can be decoded, and reports each value that cannot.
func decodeReadable(doc finding.Document, decode func(finding.Document) (runtime.Object, error)) (runtime.Object, []finding.Finding, error) {
	object, err := decode(doc)
	if err == nil {
		return object, nil, nil
	}
	// A decoder's error has no path, so each part of the document is tried alone.
	search := unreadSearch{object: finding.ObjectOf(doc), decode: decode}
	search.below(nil, doc, func(value any) finding.Document { return finding.Field[finding.Document](value) })
	for _, found := range search.findings {
		doc = found.Path.Set(doc, nil)
	}
	object, err = decode(doc)
	return object, search.findings, err
}

type unreadSearch struct {
	object   finding.Object
	decode   func(finding.Document) (runtime.Object, error)
	findings []finding.Finding
}

// below searches the parts of a value. alone builds the document that holds nothing but a value in its place.
func (s *unreadSearch) below(path finding.Path, value any, alone func(any) finding.Document) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			s.at(path.Child(key), value[key], func(child any) finding.Document { return alone(finding.Document{key: child}) })
		}
	case []any:
		for i, item := range value {
			s.at(path.Item(i), item, func(child any) finding.Document { return alone([]any{child}) })
		}
	}
}

func (s *unreadSearch) at(path finding.Path, value any, alone func(any) finding.Document) {
	_, err := s.decode(alone(value))
	if err == nil {
		return
	}
	before := len(s.findings)
	if s.takesShapeOf(value, alone) {
		s.below(path, value, alone)
	}
	if len(s.findings) == before {
		s.findings = append(s.findings, s.word(path, value, err))
	}
}

// takesShapeOf reports whether a map or list, as the value is, may stand in its place at all.
func (s *unreadSearch) takesShapeOf(value any, alone func(any) finding.Document) bool {
	var empty any = finding.Document{}
	if _, isList := value.([]any); isList {
		empty = []any{}
	}
	_, err := s.decode(alone(empty))
	return err == nil
}

func (s *unreadSearch) word(path finding.Path, value any, err error) finding.Finding {
	rule, wanted, hint := finding.InvalidValue, "", ""
	_, isBase64 := errors.AsType[base64.CorruptInputError](err)
	badTime, isTime := errors.AsType[*time.ParseError](err)
	_, goType, isMismatch := strings.Cut(err.Error(), " of type ")
	_, isNumber := value.(int64)
	switch {
	case errors.Is(err, resource.ErrFormatWrong), errors.Is(err, resource.ErrSuffix), errors.Is(err, resource.ErrNumeric):
		wanted, hint = "a quantity", "write a number with an optional suffix, such as 500m, 1.5, 128Mi or 10G"
	case isBase64:
		wanted, hint = "base64", "encode it with `base64 -w0`"
		if path.Within(finding.NewPath("data")) {
			hint += ", or move it to stringData"
		}
	case isTime:
		wanted, hint = "a time in RFC 3339 form", "write it like "+strings.ReplaceAll(badTime.Layout, "Z07:00", "Z")
	case isMismatch && isNumber && strings.Contains(goType, "int"):
		wanted = "a number that fits in " + goType
	case isMismatch:
		rule, wanted = finding.WrongType, "of type "+goType
	case s.object.Conceals(path):
		wanted = "a value that the server can read"
	default:
		wanted = "a value that the server can read (" + err.Error() + ")"
	}
	found := rule.At(path, "%s must be %s, but is %s", path.Name(), wanted, s.object.Describe(path, value))
	found.Hint = hint
	return found
}
