package apiserver

import (
	"encoding/base64"
	"errors"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// decodeBuiltIn reads a document into its Go type, defaults it, and converts it to the internal version.
func (s *Strategy) decodeBuiltIn(doc object.Document) (runtime.Object, []finding.Finding, error) {
	versioned, err := Scheme().New(s.kind)
	if err != nil {
		return nil, nil, err
	}
	unread := decodeInto(doc, versioned)
	Scheme().Default(versioned)
	internal, err := Scheme().UnsafeConvertToVersion(versioned, runtime.InternalGroupVersioner)
	return internal, unread, err
}

// decodeInto decodes all of a document that can be decoded, and reports each value that cannot.
func decodeInto(doc object.Document, obj runtime.Object) (findings []finding.Finding) {
	for _, unread := range bind(doc, obj) {
		findings = append(findings, unread.word(doc))
	}
	return findings
}

func (u unreadable) word(doc object.Document) finding.Finding {
	rule, wanted, hint := finding.InvalidValue, "", ""
	_, isBase64 := errors.AsType[base64.CorruptInputError](u.err)
	badTime, isTime := errors.AsType[*time.ParseError](u.err)
	switch {
	case u.goType == reflect.TypeFor[resource.Quantity]():
		wanted, hint = "a quantity", "write a number with an optional suffix, such as 500m, 1.5, 128Mi or 10G"
	case isBase64:
		wanted, hint = "base64", "encode it with `base64 -w0`"
		if u.path.Within(object.NewPath("data")) {
			hint += ", or move it to stringData"
		}
	case isTime:
		wanted, hint = "a time in RFC 3339 form", "write it like "+strings.ReplaceAll(badTime.Layout, "Z07:00", "Z")
	case u.err == nil && reflect.Zero(u.goType).CanInt():
		wanted = "a number that fits in " + u.goType.Kind().String()
	case u.err == nil:
		rule, wanted = finding.WrongType, "of type "+u.goType.Kind().String()
	case finding.IsSecret(doc, u.path):
		wanted = "a value that the server can read"
	default:
		wanted = "a value that the server can read (" + u.err.Error() + ")"
	}
	found := rule.At(u.path, "%s must be %s", u.path.Name(), wanted).ButIs(finding.Describe(doc, u.path, u.value))
	found.Hint = hint
	return found
}
