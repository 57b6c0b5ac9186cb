package manifest

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An overlaySource is the Source of an object that Kustomize built. Kustomize tells
// only the file that an object came from, so a value's line is found by looking for the value.
type overlaySource struct {
	overlay *overlay
	built   *object.Object
	output  *builtObject
	// from is the file that the object came from.
	from *part
	// base gives the object as it is written, or else the generator that makes it.
	base func() written
}

// written is a value in a file.
type written struct {
	source *textSource
	value  any
}

// A spot is a path within something written.
type spot struct {
	*textSource
	path object.Path
}

func newOverlaySource(o *overlay, output *builtObject, built *object.Object) *overlaySource {
	from := cmp.Or(o.library.partAt(output.origin), o.root().part)
	return &overlaySource{o, built, output, from, sync.OnceValue(func() written { return baseOf(built, from) })}
}

func baseOf(built *object.Object, from *part) (base written) {
	// A build may have added to either end of the name, or replaced it.
	bestScore := -1
	for _, candidate := range from.objects() {
		ref := object.RefOf(object.Field[object.Document](candidate.value))
		if name := object.Field[string](candidate.value, "name"); ref.Kind == "" {
			ref = object.Ref{Kind: built.Ref.Kind, Name: name}
		}
		score := 0
		if ref.Kind == built.Ref.Kind {
			score = 2
			if strings.Contains(built.Ref.Name, ref.Name) {
				score += 2 * len(ref.Name)
			}
			if ref.Namespace == built.Ref.Namespace {
				score++
			}
		}
		if score > bestScore {
			base, bestScore = candidate, score
		}
	}
	if base.source == nil {
		return from.start()
	}
	return base
}

// head returns where the base is written. A file with one object of the kind, such as a large CRD's, is not decoded for it.
func (s *overlaySource) head() *textSource {
	if declaring := s.from.byKind()[s.built.Ref.Kind]; len(declaring) == 1 {
		return &textSource{doc: declaring[0]}
	}
	return s.base().source
}

// byKindLine sorts documents by their top-level "kind:" line. It returns nil if one has none, or may be a List.
func byKindLine(documents []*parsed) map[string][]*parsed {
	byKind := map[string][]*parsed{}
	for _, doc := range documents {
		_, rest, found := bytes.Cut(doc.text, []byte("\nkind: "))
		kind, _, _ := bytes.Cut(rest, []byte("\n"))
		if !found || !identityShapes()["kind"].Match(kind) || bytes.HasSuffix(kind, []byte("List")) {
			return nil
		}
		byKind[string(kind)] = append(byKind[string(kind)], doc)
	}
	return byKind
}

// writtenIn returns the documents, the items of their Lists, and the generators of a kustomization.
func writtenIn(documents []*parsed) (all []written) {
	for _, doc := range documents {
		value, _, _ := doc.decode()
		all = append(all, written{&textSource{doc: doc}, value})
		for _, list := range []string{"items", "configMapGenerator", "secretGenerator"} {
			for i, item := range object.Field[[]any](value, list) {
				all = append(all, written{&textSource{doc, object.NewPath(list).Item(i)}, item})
			}
		}
	}
	return all
}

func (s *overlaySource) Start() object.Location { return s.head().Start() }

func (s *overlaySource) Locate(path object.Path) object.Location {
	at, _ := s.find(path)
	return at.Locate(at.path)
}

func (s *overlaySource) Trace(path object.Path) (object.Location, object.Path) {
	at, _ := s.find(path)
	return at.Trace(at.path)
}

func (s *overlaySource) Literal(path object.Path) (string, bool) {
	if at, exact := s.find(path); exact {
		return at.Literal(at.path)
	}
	return "", false
}

func (s *overlaySource) Ignores(rule string, path object.Path) bool {
	if whole := s.head().Ignores(rule, nil); whole || len(path) == 0 {
		return whole
	}
	at, _ := s.find(path)
	return at.Ignores(rule, at.path)
}

// find returns where the built value at path was written, and whether that very value stands there.
func (s *overlaySource) find(path object.Path) (at spot, exact bool) {
	whole := len(path)
	value, present := path.Get(s.built.Content)
	for ; !present; value, present = path.Get(s.built.Content) {
		path = path.Parent()
	}
	inBase, baseValue, baseHas := align(s.built.Content, s.base().value, path)
	base := spot{s.base().source, inBase}
	isScalar := !object.IsCollection(value)
	// A patch must repeat the keys that identify the object and its list items, so those are the base's.
	identifies := len(path) <= 1 || path.Within(object.NewPath("metadata", "name")) || slices.Contains(mergeKeys, path.Last().Key)
	if baseHas && (reflect.DeepEqual(baseValue, value) && (!isScalar || identifies) || !isScalar && (len(path) < whole || len(path) <= 1)) {
		return base, len(path) == whole
	}
	for _, k := range slices.Backward(s.overlay.chain) {
		for _, patch := range slices.Backward(k.patches()) {
			if at, found := s.inPatch(k, patch, path, value); found {
				return at, len(path) == whole
			}
		}
	}
	if baseHas && (!isScalar || baseValue == value) {
		return base, len(path) == whole
	}
	if at, found := s.inKustomizations(path, value, baseValue); found {
		return at, false
	}
	return base, false
}

// mergeKeys are the fields by which Kubernetes' lists tell their items apart.
var mergeKeys = []string{"mountPath", "containerPort", "name", "port", "devicePath", "topologyKey", "ip"}

// align follows a path of the built object through another document, whose lists may have other items in another order.
// It returns the path as far as it goes there, the value, and whether it went all the way.
func align(built, other any, path object.Path) (aligned object.Path, value any, complete bool) {
	for _, step := range path {
		next, _ := object.Path{step}.Get(built)
		if step.IsIndex {
			step.Index = indexOf(next, step.Index, object.Field[[]any](built), object.Field[[]any](other))
		}
		child, found := object.Path{step}.Get(other)
		if !found {
			return aligned, nil, false
		}
		aligned, built, other = append(aligned, step), next, child
	}
	return aligned, other, true
}

func indexOf(item any, index int, built, others []any) int {
	for _, key := range mergeKeys {
		id := object.Field[any](item, key)
		if id == nil || object.IsCollection(id) {
			continue
		}
		if index < len(others) && object.Field[any](others[index], key) == id {
			return index
		}
		if found := slices.IndexFunc(others, func(other any) bool { return object.Field[any](other, key) == id }); found >= 0 {
			return found
		}
		// Kustomize renames references to objects, but it does not rename containers or variables.
		if index < len(others) && len(built) == len(others) && strings.Contains(object.Field[string](id), object.Field[string](others[index], key)) &&
			object.Field[string](others[index], key) != "" {
			return index
		}
		return -1
	}
	if found := slices.IndexFunc(others, func(other any) bool { return reflect.DeepEqual(other, item) }); found >= 0 {
		return found
	}
	return index
}

func (s *overlaySource) inPatch(k *kustomization, patch types.Patch, path object.Path, value any) (spot, bool) {
	holds := func(other any) bool {
		return object.IsCollection(value) && object.IsCollection(other) || reflect.DeepEqual(other, value)
	}
	for _, each := range k.patchDocuments(patch) {
		if !s.isTarget(patch.Target, each.value) {
			continue
		}
		operations, isJSONPatch := each.value.([]any)
		if aligned, other, found := align(s.built.Content, each.value, path); found && !isJSONPatch && holds(other) {
			return spot{each.source, aligned}, true
		}
		for i, operation := range slices.Backward(operations) {
			keys := object.PointerKeys(object.Field[string](operation, "path"))
			if len(keys) == 0 || len(keys) > len(path) || !slices.EqualFunc(keys, path[:len(keys)].Keys(), func(key, step string) bool {
				return key == "-" || key == step
			}) {
				continue
			}
			target, _ := path[:len(keys)].Get(s.built.Content)
			if aligned, other, found := align(target, object.Field[any](operation, "value"), path[len(keys):]); found && holds(other) {
				return spot{each.source, object.Path{}.Item(i).Child("value").Join(aligned)}, true
			}
		}
	}
	return spot{}, false
}

func (s *overlaySource) isTarget(target *types.Selector, patch any) bool {
	kind, name := object.Field[string](patch, "kind"), regexp.QuoteMeta(object.Field[string](patch, "metadata", "name"))
	if target != nil {
		kind, name = target.Kind, target.Name
	}
	isKind, _ := regexp.MatchString("^("+kind+")$", s.built.Ref.Kind)
	isNamed, _ := regexp.MatchString(name, s.built.Ref.Name)
	return (kind == "" || isKind) && isNamed
}

// patchDocuments returns a patch as it is written, in its own file or within the kustomization.
func (k *kustomization) patchDocuments(patch types.Patch) []written {
	if patch.Path != "" {
		if p := k.partNamed(patch.Path); p != nil {
			return p.objects()
		}
		return nil
	}
	return k.inlinePatches()[patch.Patch]
}

// readInlinePatches finds, by its text, each block of text in a kustomization, with the lines that it has there.
func (k *kustomization) readInlinePatches() map[string][]written {
	patches, lines := map[string][]written{}, strings.Split(string(k.text), "\n")
	for _, doc := range k.documents() {
		findNode(doc.root(), false, func(node *yaml.Node, _ bool) bool {
			if node.Kind != yaml.ScalarNode || !strings.ContainsAny(node.Value, "\n{[") {
				return false
			}
			at, text := doc.place(node.Line, node.Column), node.Value
			if node.Style&yaml.LiteralStyle != 0 && at.Line < len(lines) {
				// Read it from the file's own lines, so that columns are the file's too.
				text = strings.Join(lines[at.Line:min(at.Line+strings.Count(strings.TrimRight(text, "\n"), "\n")+1, len(lines))], "\n")
				at.Line, at.Column = at.Line+1, 1
			}
			patches[node.Value] = writtenIn([]*parsed{{document: document{file: k.file, at: at, text: []byte(text)}}})
			return false
		})
	}
	return patches
}

// inKustomizations looks for the setting that gave a value: a prefix, a namespace, a label, an image, a count.
func (s *overlaySource) inKustomizations(path object.Path, value, before any) (spot, bool) {
	text, key := object.Field[string](value), path.Last().Key
	var search func(node any, at object.Path) object.Path
	search = func(node any, at object.Path) object.Path {
		for _, name := range slices.Sorted(maps.Keys(object.Field[object.Document](node))) {
			if found := search(object.Field[any](node, name), at.Child(name)); found != nil {
				return found
			}
		}
		for i, item := range object.Field[[]any](node) {
			if found := search(item, at.Item(i)); found != nil {
				return found
			}
		}
		piece := object.Field[string](node)
		if !object.IsCollection(node) && node == value || piece != "" && strings.Contains(text, piece) && !strings.Contains(object.Field[string](before), piece) ||
			key != "" && strings.HasPrefix(piece, key+"=") {
			return at
		}
		return nil
	}
	for _, k := range slices.Backward(s.overlay.chain) {
		for _, each := range k.objects()[:min(len(k.objects()), 1)] {
			for _, field := range settingFields {
				if found := search(object.Field[any](each.value, field), object.NewPath(field)); found != nil {
					return spot{each.source, found}, true
				}
			}
		}
	}
	return spot{}, false
}

var settingFields = []string{
	"namespace", "namePrefix", "nameSuffix", "commonLabels", "labels", "commonAnnotations", "images", "replicas",
	"configMapGenerator", "secretGenerator", "generatorOptions",
}
