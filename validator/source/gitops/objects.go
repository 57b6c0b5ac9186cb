package gitops

import (
	"context"
	"encoding/json"
	"slices"

	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A Header is an object with all but its name and metadata left as JSON, which is much cheaper for a large one.
type Header struct {
	object.Ref
	// Metadata is nil if it is no map.
	Metadata object.Document
	fields   map[string]json.RawMessage
}

// HeaderOf decodes as much as that takes.
func HeaderOf(obj render.Object) (h Header) {
	_ = json.Unmarshal(obj.JSON, &h.fields) // a renderer has encoded it
	doc := object.Document{}
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		var value any
		_ = k8sjson.Unmarshal(h.fields[key], &value)
		doc[key] = value
	}
	h.Ref, h.Metadata = object.RefOf(doc), object.Field[object.Document](doc, "metadata")
	return h
}

// Given returns an object whose values at some paths are written elsewhere. from returns nil for the others.
func Given(obj render.Object, from func(object.Path) (object.Source, object.Path)) render.Object {
	source := obj.Source
	obj.Source = func(decoded *object.Object) object.Source {
		own := source(decoded)
		return render.Routed(func(path object.Path) (object.Source, object.Path) {
			if other, at := from(path); other != nil {
				return other, at
			}
			return own, path
		})
	}
	return obj
}

// A Placement says what becomes of a namespaced object that names no namespace.
type Placement struct {
	// Namespace is where it goes, and At the field of the applier that says so.
	Namespace string
	At        object.Path
	// Advice says how to give it one. If it is set and Namespace is not, the object is refused.
	Advice string
}

// Placed returns what an output comes to, once each target has said which of its kinds have namespaces.
func (s *Step) Placed(output render.Output, p Placement) RenderFunc {
	unplaced := map[int]Header{}
	for i, obj := range output.Objects {
		if h := HeaderOf(obj); h.Namespace == "" && h.Metadata != nil {
			unplaced[i] = h
		}
	}
	// Argo CD takes a kind that it does not know to have a namespace. A JSON Schema does not tell.
	needOne := func(target render.Target) (indexes []int) {
		for i, h := range unplaced {
			kind, _ := target.Schemas.Lookup(h.APIVersion, h.Kind)
			if isKnown := kind != nil && kind.Resource != ""; isKnown && kind.Namespaced || !isKnown && p.Namespace != "" {
				indexes = append(indexes, i)
			}
		}
		slices.Sort(indexes)
		return indexes
	}
	return func(_ context.Context, target render.Target) render.Output {
		indexes, placed := needOne(target), output
		placed.Suits = func(other render.Target) bool {
			return slices.Equal(needOne(other), indexes) && (output.Suits == nil || output.Suits(other))
		}
		if p.Namespace != "" {
			placed.Objects = slices.Clone(output.Objects)
			for _, i := range indexes {
				placed.Objects[i] = s.inNamespace(output.Objects[i], p)
			}
		} else if p.Advice != "" && !s.IsPartial {
			placed = placed.Reporting(func(to *finding.Collector) {
				for _, i := range indexes {
					found := finding.SyncFailed.At(object.NewPath("metadata"), "it needs a namespace, and %s gives it none",
						s.Object.Ref)
					to.Report(output.Objects[i].Decode(), found.WithHint("%s", p.Advice))
				}
			})
		}
		return placed
	}
}

func (s *Step) inNamespace(obj render.Object, p Placement) render.Object {
	namespace := object.NewPath("metadata", "namespace")
	obj = WithMetadata(obj, func(metadata object.Document) { metadata["namespace"] = p.Namespace })
	return Given(obj, func(path object.Path) (object.Source, object.Path) {
		if slices.Equal(path, namespace) {
			return s.Object.Source, p.At
		}
		return nil, nil
	})
}

// Value returns what the applier has at a path, with the place where that is written.
func (s *Step) Value(path object.Path) manifest.Value {
	content, _ := path.Get(s.Object.Content)
	return manifest.Value{Content: content, Source: render.Within(s.Object.Source, path)}
}

// Decode reads what the applier has at a path into a struct. If it reports false, the step has to stop.
func Decode[T any](s *Step, content any) (decoded T, ok bool) {
	text, _ := json.Marshal(content) // it was decoded from JSON
	if err := k8sjson.Unmarshal(text, &decoded); err != nil {
		s.Incomplete("one of its fields, or of its source's, has the wrong type: give its CRD or --fetch to see which")
		return decoded, false
	}
	return decoded, true
}

// WithMetadata returns an object with its metadata as edit leaves that.
func WithMetadata(obj render.Object, edit func(object.Document)) render.Object {
	for _, text := range []*[]byte{&obj.JSON, &obj.Redrawn, &obj.Revealed} {
		if h := HeaderOf(render.Object{JSON: *text}); h.Metadata != nil {
			edit(h.Metadata)
			h.fields["metadata"], _ = json.Marshal(h.Metadata) // it was decoded from JSON
			*text, _ = json.Marshal(h.fields)
		}
	}
	return obj
}
