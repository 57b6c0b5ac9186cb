package flux

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// readValues returns a release's values in helm-controller's order. If it reports false, the step has to stop.
func readValues(s *gitops.Step, references []dataReference) (layers []helm.Layer, ok bool) {
	own := object.Field[object.Document](s.Object.Content, "spec", "values")
	order := newValuesOrder(helm.Written(own, s.Object.Source, specPath.Child("values")))
	for i, from := range references {
		at, name := specPath.Child("valuesFrom").Item(i), cmp.Or(from.ValuesKey, "values.yaml")
		obj := s.Find(from.key("", s.Object))
		if obj == nil && s.Wait() {
			return nil, false
		}
		var data map[string]gitops.DataEntry
		if obj != nil {
			data = gitops.DataOf(obj)
		}
		entry, hasKey := data[name]
		layer := helm.Layer{IsUnknown: true}
		switch {
		case len(data) > 0 && !hasKey && from.Optional:
			continue
		case len(data) > 0 && !hasKey:
			s.Fail(finding.SyncFailed.At(at.Child("valuesKey"), "%s has no key %s", obj.Ref, finding.Quote(name)))
			return nil, false
		case !hasKey || entry.IsEncrypted:
			s.Skip(fmt.Sprintf("the values of its %s %s, which only the cluster has", from.Kind, finding.Quote(from.Name)))
			if from.TargetPath != "" {
				layer, _ = helm.Set(from.TargetPath+"=${fromTheCluster}", true) // if that fails, so does Flux
			}
		case from.TargetPath != "":
			if layer, ok = singleValue(s, from, entry.Text, at); !ok {
				return nil, false
			}
			layer.At = func(object.Path) (object.Source, object.Path) { return render.Pinned(obj.Source, entry.Path), nil }
		default:
			if layer, ok = s.ValuesIn(entry.Text, obj, entry.Path, at); !ok {
				return nil, false
			}
			if file := generatedFrom(s, obj, name); file != nil {
				layer = helm.Written(layer.Values, file, nil)
			}
		}
		if layer.IsSecret = from.Kind == "Secret" && hasKey && !entry.IsEncrypted; from.TargetPath == "" {
			order.merge(layer)
		} else {
			order.set(from.TargetPath, layer)
		}
	}
	layers = order.all()
	for i := range layers {
		layers[i].MayHavePlaceholders = true
	}
	return layers, true
}

var literally = strings.NewReplacer(`\`, `\\`, ",", `\,`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func singleValue(s *gitops.Step, from dataReference, text string, at object.Path) (helm.Layer, bool) {
	isQuoted := len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`)
	if from.Literal {
		text = literally.Replace(text)
	} else if isQuoted {
		text = strings.Trim(text, `"'`)
	}
	layer, err := helm.Set(from.TargetPath+"="+text, isQuoted || from.Literal)
	if err != nil {
		s.Fail(finding.SyncFailed.At(at.Child("targetPath"), "Helm cannot read this path and its value as a --set").
			WithHint("put a backslash before each comma in the value"))
	}
	return layer, err == nil
}

// generatedFrom returns the lines of the file that a kustomization's generator has read for a key, or nil.
func generatedFrom(s *gitops.Step, obj *object.Object, key string) (lines object.Source) {
	at, path := obj.Source.Trace(nil)
	for _, kustomization := range s.Original(at.File).Values() {
		generator, _ := path.Get(kustomization.Content)
		for _, entry := range object.Field[[]any](generator, "files") {
			name, file, hasName := strings.Cut(object.Field[string](entry), "=")
			if !hasName {
				name, file = filepath.Base(name), name
			}
			if name != key {
				continue
			}
			if values := s.Original(filepath.Join(filepath.Dir(at.File), file)).Values(); len(values) > 0 {
				lines = values[0].Source
			}
		}
	}
	return lines
}
