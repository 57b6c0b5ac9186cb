package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// IsTemplate is the reason of a file that some tool has yet to fill in.
const IsTemplate = "a template: pipe what it renders to into `fleetvet check -`, or leave it out with -i"

var (
	// templateAction matches Go's and Jinja's braces, Terraform's directives, ERB's tags, and a line that envsubst fills.
	templateAction = regexp.MustCompile(`\{\{.*\}\}|\{%|%\{~? *(if|for|else|endif|endfor)\b|<%.*%>|^\s*` +
		shellVariable.String() + `\s*$`)
	shellVariable = regexp.MustCompile(`\$[A-Z][A-Z0-9_]+`)
	// ownBraces matches the API groups whose objects hold templates for their controllers. There, braces that lack
	// their quotes are a slip, unless fileBraces finds some that only make sense for the whole file.
	ownBraces  = regexp.MustCompile(`\b(argoproj\.io|monitoring\.coreos\.com|external-secrets\.io|kyverno\.io)/v\d`)
	fileBraces = regexp.MustCompile(`\{\{[^}]*\.(Values|Release|Chart)\b|(?m:^(\{\{|\{%))`)
)

// mayBeTemplate reports whether nothing says that the document is applied as it stands.
func (d *document) mayBeTemplate() bool {
	return !d.file.IsNamed && !d.file.isApplied && (!ownBraces.Match(d.text) || fileBraces.Match(d.text))
}

// isTemplateAt reports whether a template is the cause of a syntax error.
func (d *document) isTemplateAt(fault *syntaxError) bool {
	lines := bytes.SplitN(d.text, []byte("\n"), fault.line+1)
	return d.mayBeTemplate() &&
		(fault.isAtTemplate || templateAction.Match(lines[max(min(fault.line, len(lines)), 1)-1]))
}

// HasTemplateAt reports whether an object's file is a template, which fills in the text at path.
func HasTemplateAt(obj *object.Object, path object.Path) bool {
	source, isText := obj.Source.(*textSource)
	value, _ := path.Get(obj.Content)
	text := object.Field[string](value)
	isFilledIn := templateAction.MatchString(text) || shellVariable.MatchString(text) && !strings.Contains(text, " ")
	return isText && isFilledIn && source.doc.mayBeTemplate()
}

// HasTemplate reports whether a text has the action of a template outside its comments.
func HasTemplate(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line, _, _ = bytes.Cut(line, []byte("#")); templateAction.Match(line) {
			return true
		}
	}
	return false
}
