package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/valyala/fasttemplate"

	"github.com/fleetvet/fleetvet/validator/object"
)

// templates fills in the strings of one ApplicationSet. It is not safe for concurrent use.
type templates struct {
	spec   setSpec
	parsed map[string]*template.Template
	base   *template.Template
	// isAhead says that a generator is being filled in, whose values may wait for its own parameters.
	isAhead bool
	strict  *templates
	*budget
}

func newTemplates(spec setSpec) *templates {
	return &templates{spec: spec, parsed: map[string]*template.Template{}, budget: newBudget()}
}

// fill fills in each string and key of a value, which the set has at a path.
func (t *templates) fill(value any, parameters object.Document, at object.Path) (_ any, err error) {
	switch value := value.(type) {
	case string:
		if t.isAhead && t.spec.GoTemplate && isGeneratorValue(at) {
			return t.fillOrKeep(value, parameters, at)
		}
		return t.fillText(value, parameters, at)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = t.fill(item, parameters, at.Item(i)); err != nil {
				return nil, err
			}
		}
		return items, nil
	case object.Document:
		fields := object.Document{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			filledKey, err := t.fillText(key, parameters, at.Child(key))
			if err == nil {
				fields[filledKey], err = t.fill(value[key], parameters, at.Child(key))
			}
			if err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, nil
}

// fillGenerator is fill for the second generator of a matrix.
func (t *templates) fillGenerator(generator any, parameters object.Document, at object.Path) (any, error) {
	t.isAhead = true
	defer func() { t.isAhead = false }()
	return t.fill(generator, parameters, at)
}

func isGeneratorValue(at object.Path) bool {
	return at.Parent().Last().Key == "values" && slices.Contains([]string{"git", "clusters"}, at[len(at)-3].Key)
}

// lacksParameter matches the errors of text/template, which have no types, for a key that a map or a scalar lacks.
var lacksParameter = regexp.MustCompile(`map has no entry for key|can't evaluate field`)

// fillOrKeep leaves a text as it is if it uses a parameter that is not there.
func (t *templates) fillOrKeep(text string, parameters object.Document, at object.Path) (string, error) {
	if t.strict == nil {
		t.strict = newTemplates(setSpec{GoTemplate: true, GoTemplateOptions: []string{"missingkey=error"}})
		t.strict.budget = t.budget
	}
	filled, err := t.strict.fillText(text, parameters, at)
	if err != nil && lacksParameter.MatchString(err.Error()) {
		return text, nil
	}
	return filled, err
}

func (t *templates) fillText(text string, parameters object.Document, at object.Path) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	out := &limitedText{budget: t.budget}
	var err error
	if t.spec.GoTemplate {
		err = t.execute(out, text, parameters)
	} else {
		_, err = fasttemplate.ExecuteFunc(text, "{{", "}}", out, func(w io.Writer, tag string) (int, error) {
			if value, isSet := parameters[strings.TrimSpace(tag)].(string); isSet {
				return io.WriteString(w, value)
			}
			return fmt.Fprintf(w, "{{%s}}", tag)
		})
	}
	if errors.Is(err, errOverBudget) {
		return "", errOverBudget
	} else if err != nil {
		return "", &mistake{at, "Argo CD cannot fill this in: " + templatePosition.ReplaceAllString(err.Error(), "")}
	}
	return out.String(), nil
}

var templatePosition = regexp.MustCompile(`^template: [^ ]* (executing "[^"]*" )?`)

func (t *templates) execute(out io.Writer, text string, parameters object.Document) error {
	if t.base == nil {
		t.base = template.New("").Funcs(t.functions())
		for _, option := range t.spec.GoTemplateOptions {
			if value, _ := strings.CutPrefix(option, "missingkey="); slices.Contains([]string{"error", "zero"}, value) {
				t.base.Option(option)
			}
		}
	}
	if t.parsed[text] == nil {
		parsed, err := t.base.New(fmt.Sprint(len(t.parsed))).Parse(text)
		if err != nil {
			return err
		}
		for _, each := range parsed.Templates() {
			t.meter(each.Tree)
		}
		t.parsed[text] = parsed
	}
	return t.parsed[text].Execute(out, typed(parameters))
}

// typed returns a copy, since a function such as set writes into its argument, with the types that Argo CD has:
// each number is a float, and a generator's values and a cluster's labels and annotations are maps of strings.
func typed(parameters object.Document) (copied object.Document) {
	text, _ := json.Marshal(parameters) // they hold only what JSON can
	_ = json.Unmarshal(text, &copied)
	if values, hasStrings := parameters["values"].(map[string]string); hasStrings {
		copied["values"] = maps.Clone(values)
	}
	for i, item := range object.Field[[]any](parameters, "clusters") { // of a flatList
		if cluster, isMap := item.(object.Document); isMap {
			object.Field[[]any](copied, "clusters")[i] = typed(cluster)
		}
	}
	if metadata := object.Field[object.Document](copied, "metadata"); copied["nameNormalized"] != nil {
		for key, pairs := range metadata {
			if key == "labels" || key == "annotations" {
				metadata[key] = flattened(object.Field[object.Document](pairs))
			}
		}
	}
	return copied
}
