package kustomize

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// An overlaySource is the Source of an object that Kustomize built. Kustomize tells
// only the file that an object came from, so a value's line is found by looking for the value.
type overlaySource struct {
	overlay *overlay
	built   *object.Object
	// isRendered says that the object came from no file.
	isRendered bool
	// base gives the object as it is written, or else the generator that makes it.
	base func() manifest.Value
	id   resid.ResId
}

// A spot is a path within something written.
type spot struct {
	object.Source
	path object.Path
}

func (o *overlay) sourceOf(from builtObject, built *object.Object) object.Source {
	s := &overlaySource{overlay: o, built: built, id: from.ResId}
	if rendered, isRendered := o.renderedAt(from.origin); isRendered {
		s.isRendered = true
		s.base = sync.OnceValue(func() manifest.Value {
			obj := rendered.Decode()
			return manifest.Value{Content: obj.Content, Source: obj.Source}
		})
		return s
	}
	s.base = memo.Weakly(func() manifest.Value { return o.baseOf(from.ResId, built) }) // a run keeps its CRDs
	return o.editable(s)
}

// renderedAt returns the object that a path stands for, if it is one that is in no file.
func (o *overlay) renderedAt(path string) (obj render.Object, found bool) {
	if name := filepath.Base(path); strings.HasPrefix(name, "#chart") && o.inflation != nil {
		obj, found = o.inflation.objects[name]
	} else if strings.HasPrefix(name, "#") {
		for _, k := range o.chain {
			if obj, found = k.rendered[name]; found {
				break
			}
		}
	}
	return obj, found
}

func bestIn(from *part, built *object.Object) (base manifest.Value) {
	// A build may have added to either end of the name, or replaced it.
	bestScore := -1
	for _, candidate := range from.Values() {
		ref := object.RefOf(object.Field[object.Document](candidate.Content))
		if name := object.Field[string](candidate.Content, "name"); ref.Kind == "" {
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
	if base.Source == nil {
		return from.Start()
	}
	return base
}

// Start is asked of every object, and so takes the first of several that it may have come from.
func (s *overlaySource) Start() object.Location {
	switch origins := s.overlay.originsOf(s.id); {
	case s.isRendered:
		return s.base().Source.Start()
	case len(origins) == 0:
		return s.overlay.root().top().Source.Start()
	case origins[0].isGenerator() || len(origins) > 1 && origins[1].part == origins[0].part:
		return bestIn(origins[0].part, s.built).Source.Start()
	default:
		return origins[0].head.Source.Start()
	}
}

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
	if !s.isRendered && !s.overlay.ignores() || len(path) == 0 && !s.isRendered && s.hasNoIgnores(rule) {
		return false
	}
	if whole := s.base().Source.Ignores(rule, nil); whole || len(path) == 0 {
		return whole
	}
	at, _ := s.find(path)
	return at.Ignores(rule, at.path)
}

// hasNoIgnores reports whether the object as a whole is plainly not ignored, whichever it has come from.
func (s *overlaySource) hasNoIgnores(rule string) bool {
	origins := s.overlay.originsOf(s.id)
	return origins != nil && !slices.ContainsFunc(origins, func(each origin) bool {
		return each.isGenerator() || each.head.Source.Ignores(rule, nil)
	})
}

// Amend passes on what the source of a rendered object has to add.
func (s *overlaySource) Amend(found finding.Finding, path object.Path) finding.Finding {
	if !s.isRendered {
		return found
	}
	at, _ := s.find(path)
	if amender, is := at.Source.(finding.Amender); is {
		return amender.Amend(found, at.path)
	}
	return found
}

// find returns where the built value at path was written, and whether that very value stands there.
func (s *overlaySource) find(path object.Path) (at spot, exact bool) {
	whole := len(path)
	value, present := path.Get(s.built.Content)
	for ; !present; value, present = path.Get(s.built.Content) {
		path = path.Parent()
	}
	inBase, baseValue, baseHas := align(s.built.Content, s.base().Content, path)
	base := spot{s.base().Source, inBase}
	isScalar := !object.IsCollection(value)
	// A patch must repeat the keys that identify the object and its list items, so those are the base's.
	identifies := len(path) <= 1 || path.Within(object.NewPath("metadata", "name")) ||
		slices.Contains(mergeKeys, path.Last().Key)
	isBases := reflect.DeepEqual(baseValue, value) && (!isScalar || identifies)
	if baseHas && (isBases || !isScalar && (len(path) < whole || len(path) <= 1)) {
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
		isSame := func(other any) bool { return object.Field[any](other, key) == id }
		if index < len(others) && isSame(others[index]) {
			return index
		}
		if found := slices.IndexFunc(others, isSame); found >= 0 {
			return found
		}
		// Kustomize renames references to objects, but it does not rename containers or variables.
		if len(built) == len(others) {
			if before := object.Field[string](others[index], key); before != "" && strings.Contains(fmt.Sprint(id), before) {
				return index
			}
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
	leadsTo := func(key, step string) bool { return key == "-" || key == step }
	for _, each := range k.patchDocuments(patch) {
		if !s.isTarget(patch.Target, each.Content) {
			continue
		}
		operations, isJSONPatch := each.Content.([]any)
		if aligned, other, found := align(s.built.Content, each.Content, path); found && !isJSONPatch && holds(other) {
			return spot{each.Source, aligned}, true
		}
		for i, operation := range slices.Backward(operations) {
			keys := object.PointerKeys(object.Field[string](operation, "path"))
			if len(keys) == 0 || len(keys) > len(path) || !slices.EqualFunc(keys, path[:len(keys)].Keys(), leadsTo) {
				continue
			}
			target, _ := path[:len(keys)].Get(s.built.Content)
			aligned, other, found := align(target, object.Field[any](operation, "value"), path[len(keys):])
			if found && holds(other) {
				return spot{each.Source, object.Path{}.Item(i).Child("value").Join(aligned)}, true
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
func (k *kustomization) patchDocuments(patch types.Patch) []manifest.Value {
	if patch.Path != "" {
		if p := k.partNamed(patch.Path); p != nil {
			return p.Values()
		}
		return nil
	}
	return k.inlinePatches()[patch.Patch]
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
		isAdded := piece != "" && strings.Contains(text, piece) && !strings.Contains(object.Field[string](before), piece)
		if !object.IsCollection(node) && node == value || isAdded || key != "" && strings.HasPrefix(piece, key+"=") {
			return at
		}
		return nil
	}
	for _, k := range slices.Backward(s.overlay.chain) {
		for _, field := range settingFields {
			if found := search(object.Field[any](k.top().Content, field), object.NewPath(field)); found != nil {
				return spot{k.top().Source, found}, true
			}
		}
	}
	return spot{}, false
}

var settingFields = []string{
	"namespace", "namePrefix", "nameSuffix", "commonLabels", "labels", "commonAnnotations", "images", "replicas",
	"configMapGenerator", "secretGenerator", "generatorOptions", "targetNamespace",
}
