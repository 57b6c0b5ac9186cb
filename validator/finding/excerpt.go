package finding

import (
	"regexp"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	keyOnLine = regexp.MustCompile(`^[ -]*[\w./-]+:( |$)`)
	// holdsValues matches the groups and kinds of objects that give values to charts and templates,
	// which may put them in a Secret.
	holdsValues   = regexp.MustCompile(`fluxcd|argoproj.*App|kustomize|helm`)
	headerLine    = regexp.MustCompile(`^(apiVersion: ([\w.-]+/)?v\d\w*|kind: [A-Z][A-Za-z]+)\s*$`)
	mayHaveSecret = regexp.MustCompile(`(?i)secret|\b(string)?data\b|passw|token`)
)

// An Excerpter knows how much may be shown of the lines of one document.
type Excerpter struct {
	ref object.Ref
	// namesSecret and mayBeSecret go by the text, for a document that cannot be decoded.
	isDecoded, holdsSecret, namesSecret, mayBeSecret bool
}

// NewExcerpter takes a document, or nil if its text cannot be decoded.
func NewExcerpter(doc object.Document, text []byte) Excerpter {
	if doc == nil {
		return Excerpter{namesSecret: secretInText.Match(text), mayBeSecret: mayHaveSecret.Match(text)}
	}
	return Excerpter{ref: object.RefOf(doc), isDecoded: true, holdsSecret: IsSecret(doc, nil)}
}

// Excerpt returns as much as may be shown of the line that a finding is at.
func (e Excerpter) Excerpt(found Finding, line string) string {
	key, isObject := keyOnLine.FindString(line), e.ref.APIVersion != ""
	switch {
	case isSecretKind(found.Object.Kind) || isSecretKind(e.ref.Kind) || e.namesSecret,
		strings.Contains(found.Message+found.Path.String(), Hidden):
		return ""
	case !e.isDecoded && found.IsInChart && strings.Contains(line, "{{"), headerLine.MatchString(line):
		return line
	case e.mayBeSecret, isObject && e.holdsSecret, !isObject && found.IsAboutKey() && !found.IsInChart:
		return ""
	case isObject && !found.IsInChart && !holdsValues.MatchString(e.ref.Group()+e.ref.Kind) &&
		!strings.Contains(line, "@"):
		return line
	case len(key) < len(line) && key != "":
		return key + "…"
	}
	return key
}
