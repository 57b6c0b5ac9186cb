package helm

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// shortestSecret is the length below which a value is likelier to be in a text by chance.
const shortestSecret = 6

func appendSecret(texts []string, text string) []string {
	if len(text) < shortestSecret {
		return texts
	}
	return append(texts, text, base64.StdEncoding.EncodeToString([]byte(text)))
}

// secretValues returns those of the layers that are secret, and what the templates have made of them.
func (r *rendering) secretValues() []string {
	texts := slices.Clone(r.derived)
	for _, layer := range r.Values {
		if layer.IsSecret {
			object.Walk(layer.Values, func(_ object.Path, value any) {
				texts = appendSecret(texts, finding.TextOf(value))
			})
		}
	}
	return texts
}

// findSecrets adds the data of the release's Secrets, which another object may have too.
func (r *rendering) findSecrets() []string {
	texts := r.secretValues()
	for _, obj := range r.objects {
		if obj.ref.GroupKind() != secretKind {
			continue
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "data") {
			plain, _ := base64.StdEncoding.DecodeString(object.Field[string](value))
			texts = appendSecret(appendSecret(texts, string(plain)), object.Field[string](value))
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "stringData") {
			texts = appendSecret(texts, object.Field[string](value))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { // a name is there for all to see
		return slices.ContainsFunc(r.objects, func(obj *renderedObject) bool { return strings.Contains(obj.ref.Name, text) })
	})
}

// findDerived returns the lines of the objects that other secret values would change, whatever a template does to them.
func (r *rendering) findDerived() (lines []string) {
	if !slices.ContainsFunc(r.Values, func(layer Layer) bool { return layer.IsSecret }) {
		return nil
	}
	job, kept := r.job, map[string]bool{}
	job.Values, job.SkipsSchema = nil, true
	for _, layer := range r.Values {
		if layer.IsSecret {
			layer.Values, layer.set = scrambled(layer.Values), ""
		}
		if !layer.IsUnknown {
			job.Values = append(job.Values, layer.forWorker())
		}
	}
	other := r.run(job)
	if other.Failures != nil {
		return nil
	}
	eachLine(r.objectsOf(other), func(line string) { kept[line] = true })
	eachLine(r.objects, func(line string) {
		if !kept[line] && len(line) >= shortestDerived {
			lines, kept[line] = append(lines, line), true
		}
	})
	return lines
}

// shortestDerived is the length below which hiding a text would hide much else.
const shortestDerived = 4

func eachLine(objects []*renderedObject, visit func(string)) {
	for _, obj := range objects {
		if obj.manifest.IsCRD {
			continue
		}
		object.Walk(obj.again().Content, func(_ object.Path, value any) {
			for line := range strings.Lines(finding.TextOf(value)) {
				visit(strings.TrimSpace(line))
			}
		})
	}
}

// scrambled returns values with the next letter or digit in place of each.
func scrambled(values object.Document) object.Document {
	next := func(c rune) rune {
		const order = "abcdefghijklmnopqrstuvwxyzaABCDEFGHIJKLMNOPQRSTUVWXYZA01234567891"
		if i := strings.IndexRune(order, c); i >= 0 {
			return rune(order[i+1])
		}
		return c
	}
	result := values
	object.Walk(values, func(path object.Path, value any) {
		switch value := value.(type) {
		case string:
			result = path.Set(result, strings.Map(next, value))
		case int64:
			result = path.Set(result, value+1)
		}
	})
	return result
}
