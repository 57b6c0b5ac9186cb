package flux

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A variable that is unknown or secret stays in the object as a placeholder. So no Secret's value can get into a
// name, a chart or a message. What the values of Secrets make of an object is kept apart, to be validated only.

var (
	// expression matches "$$" so that the "${" after it is not. Its groups are the name and what follows.
	expression = regexp.MustCompile(`\$\$|\$\{#?(\w+)((?:[:=/#%^,-][^{}]*)?)\}`)
	hasDefault = regexp.MustCompile(`^:?[-=]`)
)

// A substitution is what becomes of one unit's objects.
type substitution struct {
	*variables
	reports []func(*finding.Collector)
	err     error
}

func (v *variables) substitute(output render.Output) render.Output {
	if !v.isOn {
		return output
	}
	s := &substitution{variables: v}
	var objects []render.Object
	for _, obj := range output.Objects {
		if obj, ok := s.in(obj); ok {
			objects = append(objects, obj)
		}
	}
	output.Objects, output.Err = objects, errors.Join(output.Err, s.err)
	return output.Reporting(s.reports...)
}

// in reports false if Flux cannot substitute in the object.
func (s *substitution) in(obj render.Object) (_ render.Object, ok bool) {
	if !bytes.Contains(obj.JSON, []byte("$")) || object.DisablesSubstitution(marksOf(obj)) {
		return obj, true
	}
	// Flux prints the object first, which is where quotes are lost.
	text, err := yaml.JSONToYAML(obj.JSON)
	written, made := obj, filling{}
	if err == nil {
		made, err = s.fill(string(text), false)
	}
	if err != nil {
		s.fail(written, err)
		return obj, false
	}
	obj.JSON, obj.HasNoPlaceholders = made.json, obj.HasNoPlaceholders && !made.hasUnknown && !made.hasSecret
	if made.hasSecret {
		if revealed, err := s.fill(string(text), true); err == nil {
			obj.Revealed = revealed.json
		}
	}
	if made.hasUnset {
		s.reports = append(s.reports, func(to *finding.Collector) { s.reportUnset(to, written.Decode()) })
	}
	obj.Source = func(*object.Object) object.Source { return s.sourceOf(written) }
	return obj, true
}

// A filling is an object after substitution.
type filling struct {
	json                            []byte
	hasUnknown, hasSecret, hasUnset bool
}

func (v *variables) isWithheld(name string, reveals bool) bool {
	found, isSet := v.byName[name]
	return found.isUnknown || found.isSecret && !reveals || !isSet && v.isOpen && variableName.MatchString(name)
}

func (v *variables) expand(text string, reveals bool) (made filling, expanded string, err error) {
	// A function would cut the placeholder up.
	text = expression.ReplaceAllStringFunc(text, func(match string) string {
		if name := expression.FindStringSubmatch(match)[1]; name != "" && v.isWithheld(name, reveals) {
			return "${" + name + "}"
		}
		return match
	})
	expanded, err = envsubst.Eval(text, func(name string) (string, bool) {
		found, isSet := v.byName[name]
		if v.isWithheld(name, reveals) {
			made.hasSecret = made.hasSecret || found.isSecret && !found.isUnknown
			made.hasUnknown = made.hasUnknown || !found.isSecret || found.isUnknown
			return "${" + name + "}", true
		}
		made.hasUnset = made.hasUnset || !isSet
		return found.value, true
	})
	return made, expanded, err
}

var errNoYAML = errors.New("with its variables filled in, it is no longer YAML")

func (v *variables) fill(text string, reveals bool) (filling, error) {
	made, expanded, err := v.expand(text, reveals)
	if err != nil {
		return made, err
	}
	if made.json, err = manifest.ToJSON([]byte(expanded)); err == nil {
		return made, nil
	}
	// A default may be a piece of syntax, as the quote in ${quote:='} is, for which no placeholder can stand.
	if defaulted := v.withDefaults(text); defaulted != text {
		return v.fill(defaulted, reveals)
	}
	return made, errNoYAML // the parser's error may quote a Secret
}

// withDefaults fills in the variables that have a default and are not known to be set.
func (v *variables) withDefaults(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		parts := expression.FindStringSubmatch(match)
		if _, isSet := v.byName[parts[1]]; !isSet && hasDefault.MatchString(parts[2]) {
			return hasDefault.ReplaceAllString(parts[2], "")
		}
		return match
	})
}

// fail reports the first value that fails alone too.
func (s *substitution) fail(written render.Object, cause error) {
	obj := written.Decode()
	var at object.Path
	object.Walk(obj.Content, func(path object.Path, value any) {
		if text := object.Field[string](value); at == nil && strings.Contains(text, "$") {
			alone, _ := yaml.Marshal(object.Document{"value": text}) // any string can be printed
			if _, err := s.fill(string(alone), false); err != nil {
				at = slices.Clone(path)
			}
		}
	})
	found := finding.SyncFailed.At(at, "Flux cannot substitute variables here: %v", cause).
		WithHint("write $${ for a dollar that is not Flux's, or set %s to disabled", object.FluxSubstitute)
	if errors.Is(cause, errNoYAML) {
		found.Hint, obj.Source = "put quotes inside the variable's value", s.sourceOf(written)
	}
	s.err = errors.New("its variables cannot be substituted")
	s.reports = append(s.reports, func(to *finding.Collector) {
		to.Report(obj, found)
		to.Incomplete(obj.Ref.String(), "Flux cannot substitute its variables, so it is not checked: mend that first")
	})
}

func (v *variables) reportUnset(to *finding.Collector, obj *object.Object) {
	reported := map[string]bool{"": true}
	object.Walk(obj.Content, func(path object.Path, value any) {
		for _, match := range expression.FindAllStringSubmatch(path.Last().Key+"\n"+object.Field[string](value), -1) {
			name := match[1]
			if _, isSet := v.byName[name]; isSet || v.isWithheld(name, false) || reported[name] ||
				hasDefault.MatchString(match[2]) {
				continue
			}
			reported[name] = true
			// A Secret's own text may only look like a variable.
			shown := "the variable " + name
			if finding.IsInSecret(obj.Content, path) {
				shown = "a variable"
			}
			found := finding.UnsetVariable.At(slices.Clone(path),
				"%s is not set by %s: older Flux leaves it empty, and newer Flux refuses it", shown, v.step.Object.Ref).
				WithHint("set it, give it a default with :=, or write $${ if it is not Flux's")
			if !variableName.MatchString(name) {
				found.Hint = "write $${ for a dollar that is not Flux's"
			} else if meant := finding.Closest(name, slices.Sorted(maps.Keys(v.byName))); meant != "" {
				found.Hint = "did you mean " + meant + "?"
			}
			to.Report(obj, found)
		}
	})
}

// sourceOf has a value that is one variable where that is set, and all others where they are written.
func (v *variables) sourceOf(written render.Object) object.Source {
	decoded := sync.OnceValue(written.Decode)
	return render.Routed(func(path object.Path) (object.Source, object.Path) {
		obj := decoded()
		value, _ := path.Get(obj.Content)
		for at := path; value == nil && len(at) > 0; { // a variable may hold a list or a map
			at = at.Parent()
			value, _ = at.Get(obj.Content)
		}
		text := object.Field[string](value)
		if match := expression.FindStringSubmatch(text); match != nil && match[0] == text {
			if found, isSet := v.byName[match[1]]; isSet && !found.isUnknown {
				return assignment{found.at, obj.Source, path}, nil
			}
		}
		if strings.Contains(text, "${") { // which no edit of the value that it has now would keep
			return render.Pinned(obj.Source, path), nil
		}
		return obj.Source, path
	})
}

// An assignment is where a variable is set that makes up a whole value.
type assignment struct {
	object.Source
	user object.Source
	at   object.Path
}

// Amend names the place where the variable is used.
func (a assignment) Amend(found finding.Finding, _ object.Path) finding.Finding {
	found.Related = &finding.Related{Location: new(a.user.Locate(a.at)), Message: "uses the variable"}
	if found.Rule == finding.WrongType && found.Fix != nil {
		found.Hint = `Flux drops the quotes around a variable: where a string is wanted, put them inside its value`
	}
	found.Fix = nil
	return found
}
