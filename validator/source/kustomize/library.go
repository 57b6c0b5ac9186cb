package kustomize

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A library holds each kustomization and part once, by real path. One goroutine at a time loads into it,
// while builds may read it.
type library struct {
	tree.FS
	ctx context.Context
	// fetcher is nil if remote entries are of no interest.
	fetcher *fetch.Fetcher

	kustomizations index[*kustomization]
	parts          index[*part]
	// inputs are the real paths of all files that some kustomization uses.
	inputs index[bool]
	// data are those of them that generators take as they are.
	data index[bool]
	// hollowed holds the texts that have tokens for schemas.
	hollowed memo.Map[*part, []byte]
	*byContent
}

// byContent is what follows from a text alone, and so holds for any revision. Its values are not modified.
type byContent struct {
	// specs holds what each text of a kustomization says, and schemas the JSON that each token stands for.
	specs   memo.Map[manifest.Digest, types.Kustomization]
	schemas memo.Map[string, []byte]
	texts   memo.Map[manifest.Digest, []byte]
}

func newLibrary(ctx context.Context, files tree.FS, fetcher *fetch.Fetcher) *library {
	return &library{FS: files, ctx: ctx, fetcher: fetcher, byContent: &byContent{}}
}

// An index is a map by paths that is safe for concurrent use.
type index[V any] struct{ values sync.Map }

func (i *index[V]) set(path string, value V) { i.values.Store(path, value) }

func (i *index[V]) at(path string) V {
	stored, _ := i.values.Load(path)
	value, _ := stored.(V)
	return value
}

// parse returns a kustomization with its deprecated fields moved to their successors.
func (l *library) parse(text []byte) (types.Kustomization, error) {
	return l.specs.Try(manifest.DigestOfJSON(text), func() (spec types.Kustomization, err error) {
		if err = spec.Unmarshal(text); err == nil {
			spec.FixKustomization()
		}
		return spec, err
	})
}

// shared returns one copy of an object that many overlays build alike.
func (l *library) shared(text []byte) []byte {
	return l.texts.Get(manifest.DigestOfJSON(text), func() []byte { return text })
}

// partAt returns nil for a file that the library has not read.
func (l *library) partAt(path string) *part { return l.parts.at(l.RealPath(path)) }

func isKustomizationName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

func (l *library) kustomizationIn(folder string) (path string, found bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := l.Stat(filepath.Join(folder, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(folder, name), true
		}
	}
	return "", false
}

func (l *library) part(path string) (*part, error) {
	resolved := l.RealPath(path)
	if known := l.parts.at(resolved); known != nil {
		return known, nil
	}
	l.inputs.set(resolved, true)
	p, err := l.read(path)
	if err != nil {
		return nil, err
	}
	if !p.isUTF16() && !utf8.Valid(p.raw) {
		return nil, errNotUTF8
	}
	l.parts.set(resolved, p)
	return p, nil
}

// read returns a file that Kustomize is going to parse, if it is within the limits.
func (l *library) read(path string) (*part, error) {
	raw, err := l.ReadFile(path, manifest.MaxYAMLSize)
	if err != nil {
		return nil, err
	}
	// Kustomize parses the patches and plugins that are written in place.
	p := newPart(l, path, raw)
	isPlugin := bytes.Contains(p.text, []byte("builtin")) && builtinPlugin.Match(p.text)
	return p, p.CheckLimits(isKustomizationName(path) || isPlugin)
}

// holdsObjects reports whether a file that is named like a kustomization is a manifest, such as Flux's.
func (l *library) holdsObjects(path string) bool {
	p, err := l.read(path)
	if err != nil {
		return false
	}
	go l.readAhead(p)
	if !bytes.Contains(p.text, []byte("spec")) {
		return false
	}
	return slices.ContainsFunc(p.Values(), func(each manifest.Value) bool {
		content := object.Field[object.Document](each.Content)
		_, hasSpec := content["spec"]
		return hasSpec && content["apiVersion"] != nil && object.RefOf(content).Group() != "kustomize.config.k8s.io"
	})
}
