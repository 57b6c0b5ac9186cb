package validator

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

// placeholder matches what Flux (${NAME}, ${NAME:=default}) or Argo CD's Vault plugin (<path:…>) fills in on the way to the cluster.
var placeholder = regexp.MustCompile(`\$\{#?[A-Za-z_]\w*([:=/#%^,-][^}]*)?\}|<path:[^>]+>`)

// isUnfilled reports whether a finding about the field of a file at path may go once the placeholders there are filled in.
func isUnfilled(object *manifest.Object, path finding.Path, found finding.Finding) bool {
	if object == nil || object.Source == nil || len(path) == 0 {
		return false
	}
	if placeholder.MatchString(path.Last().Key) {
		return true
	}
	value, _ := path.Get(object.Content)
	switch found.Rule {
	case finding.UnknownField, finding.RemovedField, finding.DeprecatedField, finding.DroppedField, finding.MissingField:
		return false // these are about the key
	case finding.WrongType:
		return standsForScalar(value)
	}
	return holdsPlaceholder(value)
}

// standsForScalar reports whether a value could become a number, a boolean, or anything else once it is filled in.
func standsForScalar(value any) bool {
	text := finding.Field[string](value)
	return placeholder.MatchString(text) && strings.Trim(placeholder.ReplaceAllString(text, ""), "0123456789.") == ""
}

func holdsPlaceholder(value any) bool {
	for key, child := range finding.Field[finding.Document](value) {
		if placeholder.MatchString(key) || holdsPlaceholder(child) {
			return true
		}
	}
	return placeholder.MatchString(finding.Field[string](value)) || slices.ContainsFunc(finding.Field[[]any](value), holdsPlaceholder)
}

// skipUnfilled lists the value at path as skipped, and reports true, if that is where a finding comes from.
func (v *Validator) skipUnfilled(object *manifest.Object, path finding.Path, found finding.Finding) bool {
	if !isUnfilled(object, path, found) {
		return false
	}
	v.to.Skip(object.Source.Locate(path).String(), "a value with a Flux or Argo CD placeholder")
	return true
}
