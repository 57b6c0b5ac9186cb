package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// secrets are what a release's output must not show.
type secrets struct {
	// texts are long enough to be hidden wherever they are.
	texts []string
	// lines are those that other secret values would change. A short one may be elsewhere by chance.
	lines map[line]bool
}

// A line is one of a value, with the key of that. For a key itself, key is empty.
type line struct{ key, text string }

func (s *secrets) add(text string) {
	if len(text) >= finding.ShortestRedacted {
		s.texts = append(s.texts, text, base64.StdEncoding.EncodeToString([]byte(text)))
	}
}

func (s secrets) hide(found finding.Finding) finding.Finding {
	found = finding.Hide(found, s.texts)
	found.Path = slices.Clone(found.Path)
	for i, step := range found.Path {
		if s.lines[line{text: step.Key}] {
			found.Path[i].Key = finding.Hidden
		}
	}
	longestFirst := func(a, b line) int { return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text)) }
	for _, each := range slices.SortedFunc(maps.Keys(s.lines), longestFirst) {
		found.Message, found.Hint = worker.HideWord(found.Message, each.text), worker.HideWord(found.Hint, each.text)
	}
	return found
}

// HideRef takes only what has come from a secret value: a name is often the same as one by chance.
func (s secrets) HideRef(ref object.Ref) object.Ref {
	for key, part := range map[string]*string{"kind": &ref.Kind, "namespace": &ref.Namespace, "name": &ref.Name} {
		if s.lines[line{key, *part}] {
			*part = finding.Hidden
		}
	}
	return ref
}

func (s secrets) HideIn(doc object.Document) object.Document {
	if doc != nil && len(s.lines) > 0 {
		doc = object.Field[object.Document](s.withoutLines("", doc))
	}
	return finding.HideIn(doc, s.texts)
}

func (s secrets) withoutLines(key string, value any) any {
	switch value := value.(type) {
	case object.Document:
		fields := object.Document{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			shown := name
			if s.lines[line{text: name}] {
				shown = fmt.Sprintf("(hidden key %d)", len(fields)+1)
			}
			fields[shown] = s.withoutLines(name, value[name])
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.withoutLines(key, item)
		}
		return items
	}
	lines, isChanged := strings.Split(finding.TextOf(value), "\n"), false
	for i, text := range lines {
		if text = strings.TrimSpace(text); s.lines[line{key, text}] {
			lines[i], isChanged = strings.Replace(lines[i], text, finding.Hidden, 1), true
		}
	}
	if isChanged {
		return strings.Join(lines, "\n")
	}
	return value
}

// followSecretLayers returns the values of the layers that are secret, and what the templates have made of them.
func (r *rendering) followSecretLayers() secrets {
	return r.follow(r.Values, func(layer Layer, _ string) bool { return layer.IsSecret })
}

// findSecrets adds the data of the release's Secrets, which another object may have too.
func (r *rendering) findSecrets() secrets {
	data := map[string]bool{}
	for _, obj := range r.objects {
		if obj.ref.GroupKind() != secretKind {
			continue
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "data") {
			plain, _ := base64.StdEncoding.DecodeString(finding.TextOf(value))
			data[string(plain)], data[finding.TextOf(value)] = true, true
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "stringData") {
			data[finding.TextOf(value)] = true
		}
	}
	layers := r.Values
	if len(data) > 0 && !r.SkipsDefaults {
		layers = slices.Concat(r.defaultsOf(r.result.Charts[0]), layers)
	}
	found := r.follow(layers, func(layer Layer, text string) bool { return layer.IsSecret || data[text] })
	for text := range data {
		found.add(text)
	}
	found.texts = slices.DeleteFunc(found.texts, func(text string) bool { // a name is there for all to see
		return slices.ContainsFunc(r.objects, func(obj *renderedObject) bool { return strings.Contains(obj.ref.Name, text) })
	})
	return found
}

// A leaf is a scalar of one of the layers.
type leaf struct {
	layer int
	path  object.Path
	value any
}

// follow finds what becomes of some values, whatever a template does to them, by rendering with others.
func (r *rendering) follow(layers []Layer, isSecret func(layer Layer, text string) bool) secrets {
	found := secrets{lines: map[line]bool{}}
	var leaves []leaf
	for i, layer := range layers {
		object.Walk(layer.Values, func(path object.Path, value any) {
			if text := finding.TextOf(value); text != "" && isSecret(layer, text) {
				leaves = append(leaves, leaf{i, slices.Clone(path), value})
				found.add(text)
			}
		})
	}
	if len(leaves) > 0 && len(r.objects) > 0 {
		r.addChanged(found.lines, layers, leaves)
	}
	for each := range found.lines {
		if each.key != "" && len(each.text) >= finding.ShortestRedacted {
			found.texts = append(found.texts, each.text)
		}
	}
	return found
}

// addChanged halves the leaves until the chart takes other values for them.
func (r *rendering) addChanged(changed map[line]bool, layers []Layer, leaves []leaf) {
	job, others := r.job, slices.Clone(layers)
	for _, each := range leaves {
		layer := &others[each.layer]
		layer.Values, layer.set = each.path.Set(layer.Values, scrambled(each.value)), ""
	}
	job.Values, job.SkipsSchema = r.forWorker(others), true
	other := r.run(job)
	isRefused := other.Failures != nil || r.hasBrokenManifest(other)
	if half := len(leaves) / 2; isRefused && half > 0 {
		r.addChanged(changed, layers, leaves[:half])
		r.addChanged(changed, layers, leaves[half:])
		return
	}
	kept := map[line]int{}
	eachLine(r.objectsOf(other), func(each line) { kept[each]++ })
	seen := map[line]int{}
	eachLine(r.objects, func(each line) {
		seen[each]++
		switch {
		case !isRefused && seen[each] <= kept[each]:
		case !isRefused && each.key != "" && kept[each] == 0, slices.ContainsFunc(leaves, each.has):
			changed[each] = true
		}
	})
}

// has allows for the commonest things that a template does to a value.
func (l line) has(secret leaf) bool {
	text := finding.TextOf(secret.value)
	if l.key == "" && len(text) < finding.ShortestRedacted {
		return worker.HideWord(l.text, text) != l.text
	}
	return strings.Contains(strings.ToLower(l.text), strings.ToLower(text)) ||
		strings.Contains(l.text, base64.StdEncoding.EncodeToString([]byte(text)))
}

func eachLine(objects []*renderedObject, visit func(line)) {
	for _, obj := range objects {
		if obj.manifest.IsCRD {
			continue
		}
		object.Walk(obj.again().Content, func(path object.Path, value any) {
			if key := path.Last().Key; key != "" {
				visit(line{text: key})
			}
			for path.Last().IsIndex {
				path = path.Parent()
			}
			for text := range strings.Lines(finding.TextOf(value)) {
				if text = strings.TrimSpace(text); text != "" {
					visit(line{path.Last().Key, text})
				}
			}
		})
	}
}

// scrambled returns another value of the same shape: with the next letter or digit in place of each.
func scrambled(value any) any {
	switch value := value.(type) {
	case int64:
		return value + 1
	case float64:
		return value + 1
	}
	text := object.Field[string](value)
	other := strings.Map(func(c rune) rune {
		const order = "abcdefghijklmnopqrstuvwxyzaABCDEFGHIJKLMNOPQRSTUVWXYZA01234567891"
		if i := strings.IndexRune(order, c); i >= 0 {
			return rune(order[i+1])
		}
		return c
	}, text)
	if other == text {
		return "x"
	}
	return other
}
