package helm

import (
	"encoding/json"
	"iter"
	"strings"
	"sync"
	"unicode"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

type manifestKey struct {
	text           string
	isCRD, isHelm3 bool
}

// A parsedManifest is what one template has printed. Releases that print the same share it.
type parsedManifest struct {
	objects []*parsedObject
	// faults are at lines of the text.
	faults   finding.Result
	isBroken bool
}

type parsedObject struct {
	ref  object.Ref
	json []byte
	// mayIgnore says that its text may have a comment that ignores a rule.
	isHook, mayIgnore bool
	// apis are those that a CRD defines.
	apis []string
	// again decodes the object once more, with its lines in the manifest.
	again func() *object.Object
}

func (r *rendering) parse(m worker.Manifest) *parsedManifest {
	return r.charts.manifests.Get(manifestKey{m.Text, m.IsCRD, r.isHelm3}, func() *parsedManifest {
		p := &parsedManifest{}
		var faults finding.Collector
		for start, text := range documentsOf(m) {
			if r.isHelm3 {
				text = strings.TrimRightFunc(text, unicode.IsSpace)
			}
			if !m.IsCRD {
				text += "\n" // which a block of text at its end takes in
			}
			mayIgnore := strings.Contains(text, "fleetvet:ignore")
			again := sync.OnceValue(func() []*object.Object { return manifest.ParseRendered(start, text, nil) })
			for i, obj := range manifest.ParseRendered(start, text, &faults) {
				if hook := object.Field[any](obj.Content, "metadata", "annotations", object.HelmHook); hook != nil &&
					!m.IsCRD && isUnknownHook(text) {
					faults.Skip("", "Helm leaves out "+obj.Ref.String()+", since it does not know the hook "+finding.Quote(hook))
					continue
				}
				made := &parsedObject{ref: obj.Ref, isHook: object.IsHook(obj.Content), apis: apisDefinedBy(obj.Content)}
				made.mayIgnore = mayIgnore
				made.json, _ = json.Marshal(obj.Content) // a document holds only what JSON can
				made.again = func() *object.Object { return again()[i] }
				p.objects = append(p.objects, made)
			}
		}
		p.faults = faults.Result()
		p.isBroken = p.faults.Summary.Errors+len(p.faults.Incomplete) > 0
		return p
	})
}

// documentsOf cuts a template's output as Helm does, at any line that starts with ---. Helm's own function
// does not tell where each part starts.
func documentsOf(m worker.Manifest) iter.Seq2[object.Location, string] {
	return func(yield func(object.Location, string) bool) {
		at := object.Location{Line: 1, Column: 1}
		if m.IsCRD {
			yield(at, m.Text)
			return
		}
		for rest := m.Text; rest != ""; {
			text := strings.TrimPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), "---")
			end := len(text)
			if i := strings.Index(text, "\n---"); i >= 0 {
				end = i + 1
			}
			doc := strings.TrimLeftFunc(text[:end], unicode.IsSpace)
			if at = advance(at, rest[:len(rest)-len(text)+end-len(doc)]); doc != "" && !yield(at, doc) {
				return
			}
			at, rest = advance(at, doc), text[end:]
		}
	}
}

// advance returns the location at the end of a text that starts at another.
func advance(at object.Location, text string) object.Location {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		at.Line, at.Column, text = at.Line+strings.Count(text, "\n"), 1, text[last+1:]
	}
	at.Column += len(text)
	return at
}

func isUnknownHook(text string) bool {
	hooks, others, err := releaseutil.SortManifests(map[string]string{"hook": text}, nil, releaseutil.InstallOrder)
	return err == nil && len(hooks)+len(others) == 0
}

func apisDefinedBy(doc object.Document) (apis []string) {
	if !schemas.IsCRD(doc) {
		return nil
	}
	for _, version := range object.Field[[]any](doc, "spec", "versions") {
		api := object.Field[string](doc, "spec", "group") + "/" + object.Field[string](version, "name")
		apis = append(apis, api, api+"/"+object.Field[string](doc, "spec", "names", "kind"))
	}
	return apis
}
