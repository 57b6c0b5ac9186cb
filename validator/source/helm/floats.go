package helm

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// reportFloats warns of each number that is in a string in another form than it was written in.
func (r *rendering) reportFloats(to *finding.Collector) {
	for _, float := range r.result.Floats {
		if !strings.Contains(float.Printed, "e+") && !r.losesZero(float) {
			continue
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(float.Printed))
		for _, obj := range r.objects {
			for _, form := range []string{float.Printed, encoded} {
				if !obj.manifest.IsCRD && bytes.Contains(obj.json, []byte(form)) {
					obj.reportFloat(to, float, form)
				}
			}
		}
	}
}

var trailingZero = regexp.MustCompile(`^\d+\.\d*0$`)

func (r *rendering) losesZero(float worker.Float) bool {
	s := r.settingOf(float.Path)
	if s == nil || s.At == nil {
		return false
	}
	source, path := s.At(s.path)
	text, _ := source.Literal(path)
	return trailingZero.MatchString(text)
}

// quantities are the keys under which a string with an exponent is the number that was meant.
var quantities = []string{"resources", "hard", "limits", "capacity", "sizeLimit"}

func (o *renderedObject) reportFloat(to *finding.Collector, float worker.Float, form string) {
	obj, s := o.again(), o.settingOf(float.Path)
	object.Walk(obj.Content, func(path object.Path, value any) {
		text := object.Field[string](value)
		if s == nil || !strings.Contains(text, form) ||
			slices.ContainsFunc(path, func(step object.PathStep) bool { return slices.Contains(quantities, step.Key) }) {
			return
		}
		length := 2 * len(text) // with its indentation
		at, isPrinted := o.trace().excerpt(o.manifest, obj.Source.Locate(path), length).printerOf(float.Path, form, length)
		if !isPrinted {
			return
		}
		printed := "as " + float.Printed
		if s.IsSecret || finding.IsSecret(obj.Content, path) {
			printed = "in another form than it is written in"
		}
		found := finding.NumberAsFloat.At(slices.Clone(path), "Helm reads %s as a float, and the template prints it %s",
			float.Path, printed).WithHint("put the value in quotes")
		found.Object = o.ref
		found = o.place(finding.NewRedactor(obj.Content).Redact(found), blame{template: at, value: s, isValue: true})
		found.HasIgnoreComment = found.HasIgnoreComment || o.Ignores(found.Rule.ID, path)
		s = nil // once is enough
		to.Add(found)
	})
}

// printerOf finds the action that has printed a value, in that form, on the line or within length of it.
func (e excerpt) printerOf(value object.Path, form string, length int) (worker.Position, bool) {
	text, pieces, from := e.text[:min(e.to+length, len(e.text))], e.pieces, e.from
	for i := strings.Index(text[from:], form); i >= 0; i = strings.Index(text[from:], form) {
		for _, each := range spansOf(pieces, from+i, from+i+len(form)) {
			// One with an exponent is too rare to be there by chance, and may have come through tpl.
			isValue := strings.Contains(form, "e+") || slices.ContainsFunc(each.reads, value.Within)
			if each.text == form && each.isAction && isValue {
				return each.Position, true
			}
		}
		from += i + len(form)
	}
	return worker.Position{}, false
}
