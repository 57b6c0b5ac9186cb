package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A Layer is one set of values. Its numbers reach templates as floats, as those of a values file do,
// unless it is made by Set.
type Layer struct {
	Values object.Document
	// At returns the text that a value is written in, and the path to it there. It is nil if there is no such text.
	At func(object.Path) (object.Source, object.Path)
	// Name is what messages call a layer that has no At.
	Name string
	// File, if set, is the file that was read for it.
	File string
	// IsSecret keeps all of its values out of messages.
	IsSecret bool
	// IsUnknown stands for values that only the cluster has. The caller reports that gap. Here, no finding that
	// they may mend is an error.
	IsUnknown bool
	// MayHavePlaceholders says that a tool fills in its ${…} before the chart gets them.
	MayHavePlaceholders bool

	set      string
	isString bool
	// isLater says that it is not the first document of its file, which is all that Helm 3 reads.
	isLater bool
	// original, text and nodes are those of File, and err is why that is of no use.
	original *manifest.Original
	text     []byte
	nodes    func() []manifest.Text
	err      error
}

// Written returns the layer of values that stand at prefix in a text, such as spec.values of a HelmRelease.
func Written(values object.Document, source object.Source, prefix object.Path) Layer {
	return Layer{Values: values, At: func(path object.Path) (object.Source, object.Path) {
		return source, prefix.Join(path)
	}}
}

// Set returns the layer of a --set or, if isString, of a --set-string. The caller may add At.
func Set(text string, isString bool) (Layer, error) {
	parse := strvals.Parse
	if isString {
		parse = strvals.ParseString
	}
	values, err := parse(text)
	if err != nil { // which may quote a secret
		return Layer{}, errors.New(`write it as KEY=VALUE, with a backslash before each comma in the value`)
	}
	return Layer{Values: values, Name: "--set", set: text, isString: isString}, nil
}

// Pinned returns the layer with all of its values at one place, for a text that the user cannot edit.
func (l Layer) Pinned(at object.Source) Layer {
	l.File, l.original, l.text = "", nil, nil
	l.At = func(object.Path) (object.Source, object.Path) { return at, nil }
	l.IsUnknown, l.err = l.err != nil, nil
	return l
}

// ReadValues returns a layer for each document of a values file, unless that lies outside the repository of from.
// root is like a Release's. A release reports what is wrong with the file.
func (c *Charts) ReadValues(path, from, root string) []Layer {
	if err := (&reader{FS: c.files, root: c.rootOf(c.files.RealPath(from), root)}).confine(path); err != nil {
		return []Layer{{File: path, err: err}}
	}
	return ReadValues(c.files, path)
}

// ReadValues returns a layer for each document of a values file.
func ReadValues(files tree.FS, path string) []Layer {
	text, err := files.ReadFile(path, manifest.MaxObjectSize)
	if err != nil {
		return []Layer{{File: path, err: errors.New(manifest.Unreadable(err))}}
	}
	return ParseValues(path, text)
}

var (
	errSyntax = errors.New("is not YAML")
	errNoMap  = errors.New("is not a map of values")
)

// ParseValues is ReadValues for a file that has been read.
func ParseValues(path string, text []byte) []Layer {
	if text = manifest.AsUTF8(text); !bytes.Contains(text, []byte("\n")) { // a comment would hide all that follows
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	file := manifest.NewOriginal(path, text)
	layers := []Layer{{File: path, original: file}} // it counts as read, though it may be empty
	nodes := sync.OnceValue(func() []manifest.Text { return manifest.Texts(path, text) })
	for i, doc := range file.Values() {
		values, isMap := doc.Content.(object.Document)
		layer := Written(values, doc.Source, nil)
		layer.File, layer.original, layer.text, layer.nodes, layer.isLater = path, file, text, nodes, i > 0
		if doc.Content == nil && file.IsBroken() {
			layer.err = errSyntax
		} else if doc.Content != nil && !isMap {
			layer.err = errNoMap
		}
		layers = append(layers, layer)
	}
	return layers
}

func (r *rendering) forWorker(layers []Layer) (all []worker.Values) {
	for _, l := range layers {
		values := worker.Values{Set: l.set, IsString: l.isString, IsSecret: l.IsSecret}
		if l.set == "" {
			values.JSON, _ = json.Marshal(l.Values) // a document holds only what JSON can
		}
		if !l.IsUnknown && r.reads(l) {
			all = append(all, values)
		}
	}
	return all
}

func (r *rendering) reads(l Layer) bool { return !r.isHelm3 || !l.isLater }

func (r *rendering) hasBrokenLayer() bool {
	return slices.ContainsFunc(r.Values, func(layer Layer) bool { return layer.err != nil })
}

// A setting is the place that gives one of a release's values.
type setting struct {
	Layer
	// rank is the layer's place among the user's, from 1, or 0 for a chart's own values.
	rank int
	// path leads to the value in the layer, and name in the release.
	path, name object.Path
}

// hasPlaceholder reports whether the chart will get another value than this one.
func (s *setting) hasPlaceholder() bool {
	return s != nil && s.MayHavePlaceholders && placeholder.Below(s.Values, s.path)
}

func (s *setting) location() *object.Location {
	if s == nil || s.At == nil {
		return nil
	}
	source, path := s.At(s.path)
	return new(source.Locate(path))
}

func (s *setting) ignores(rule string) bool {
	if s == nil || s.At == nil {
		return false
	}
	source, path := s.At(s.path)
	return source.Ignores(rule, path)
}

// settingOf returns the layer that has the last word on a value, or nil if that is a chart without lines.
func (r *rendering) settingOf(name object.Path) *setting {
	paths := []object.Path{name}
	if i := slices.Index(name, object.PathStep{Key: "global"}); i > 0 { // a parent's globals come before a subchart's
		for depth := i - 1; depth >= 0; depth-- {
			paths = slices.Insert(paths, 0, name[:depth].Join(name[i:]))
		}
	}
	for _, path := range paths {
		for i, layer := range slices.Backward(r.Values) {
			// --set pads a list with nulls.
			if value, has := path.Get(layer.Values); has && r.reads(layer) &&
				(value != nil || layer.set == "" || !path.Last().IsIndex) {
				return &setting{layer, i + 1, path, name}
			}
		}
		for _, sub := range r.result.Charts {
			if !path.Within(sub.Prefix) {
				continue
			}
			for _, layer := range slices.Backward(r.defaultsOf(sub)) {
				if _, has := path[len(sub.Prefix):].Get(layer.Values); has && layer.At != nil && r.reads(layer) {
					return &setting{layer, 0, path[len(sub.Prefix):], name}
				}
			}
		}
	}
	return nil
}

func (r *rendering) defaultsOf(sub worker.Subchart) []Layer {
	p := r.chart.parts[sub.Values.Path]
	if !p.hasLines() {
		return nil
	}
	return r.charts.defaults.Get(sub.Values, func() []Layer {
		return ParseValues(filepath.Join(p.Path, sub.Values.Name), p.Loose[sub.Values.Name])
	})
}

// lineOf moves a location at a block of text to the line of it that is given.
func (s *setting) lineOf(at object.Location, line string) object.Location {
	value, _ := s.path.Get(s.Values)
	length := strings.Count(object.Field[string](value), "\n")
	if length == 0 || line == "" {
		return at
	}
	lines := strings.Split(string(s.text), "\n")
	for i := at.Line; i < min(len(lines), at.Line+length+1); i++ {
		if strings.TrimLeft(strings.TrimSpace(lines[i]), "- ") == strings.TrimLeft(line, "- ") &&
			strings.Contains(lines[i], line) {
			return object.Location{File: at.File, Line: i + 1, Column: strings.Index(lines[i], line) + 1}
		}
	}
	return at
}

// isShared reports whether a value of a file has an anchor, or comes from one.
func (s *setting) isShared() bool {
	if !bytes.Contains(s.text, []byte("&")) {
		return false
	}
	return slices.ContainsFunc(s.nodes(), func(doc manifest.Text) (isShared bool) {
		value, _ := s.path.Get(doc.Value)
		object.Walk(value, func(below object.Path, _ any) {
			isShared = isShared || value != nil && slices.ContainsFunc(manifest.Trail(doc.Root, s.path.Join(below)),
				func(entry manifest.Entry) bool { return entry.Shared })
		})
		return isShared
	})
}
