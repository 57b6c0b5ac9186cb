package apiserver

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A place is "SCOPES PATH". SCOPES is a list, with commas, of kinds ("Ingress"), versions of kinds
// ("v1beta1/Ingress"), the names in scopes, "builtin" or "custom". In PATH, which may be absent, "[]"
// stands for every item, "*" for every key, "**" for any number of steps and "a|b" for either key.
type place string

func podSpecOf(kind string) string { return object.PodSpecPath(kind).String() }

// scopes are the parts that several kinds share. Each gives its path in a kind, or "".
var scopes = map[string]func(kind string) string{
	"pod": podSpecOf,
	"template": func(kind string) string {
		return onlyIf(kind != "Pod", podSpecOf(kind))
	},
	"podMetadata": func(kind string) string {
		return onlyIf(podSpecOf(kind) != "", strings.TrimSuffix(podSpecOf(kind), "spec")+"metadata")
	},
	"container": func(kind string) string {
		return onlyIf(podSpecOf(kind) != "", podSpecOf(kind)+".containers|initContainers[]")
	},
	"job": func(kind string) string {
		return map[string]string{"Job": "spec", "CronJob": "spec.jobTemplate.spec"}[kind]
	},
	"claim": func(kind string) string {
		return onlyIf(kind == "PersistentVolumeClaim", "spec") +
			onlyIf(podSpecOf(kind) != "", podSpecOf(kind)+".volumes[].ephemeral.volumeClaimTemplate.spec")
	},
	"deviceClaim": func(kind string) string {
		return map[string]string{"ResourceClaim": "spec.devices", "ResourceClaimTemplate": "spec.spec.devices"}[kind]
	},
	"webhook": func(kind string) string {
		return onlyIf(strings.HasSuffix(kind, "WebhookConfiguration"), "webhooks[]")
	},
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// A pattern is a place's path in one kind. Each step lists the keys that it allows.
type pattern [][]string

const (
	everyItem = "[]"
	everyKey  = "*"
	anyDepth  = "**"
)

// in returns the patterns that a place stands for in a kind.
func (p place) in(kind schema.GroupVersionKind, isCustom bool) (patterns []pattern) {
	names, path, _ := strings.Cut(string(p), " ")
	for name := range strings.SplitSeq(names, ",") {
		root := ""
		if scope := scopes[name]; scope != nil {
			root = scope(kind.Kind)
		}
		version, named, hasVersion := strings.Cut(name, "/")
		isNamed := name == "builtin" || name == kind.Kind || hasVersion && version == kind.Version && named == kind.Kind
		if isCustom != (name == "custom") || !isCustom && !isNamed && root == "" {
			continue
		}
		var steps pattern
		for step := range strings.FieldsFuncSeq(strings.ReplaceAll(root+"."+path, everyItem, "."+everyItem),
			func(r rune) bool { return r == '.' }) {
			steps = append(steps, strings.Split(step, "|"))
		}
		patterns = append(patterns, steps)
	}
	return patterns
}

// covers reports whether path is at or below what the pattern matches.
func (p pattern) covers(path object.Path) bool {
	switch {
	case len(p) == 0:
		return true
	case len(path) == 0:
		return false
	case p[0][0] == anyDepth:
		return p[1:].covers(path) || p.covers(path[1:])
	case path[0].IsIndex:
		return p[0][0] == everyItem && p[1:].covers(path[1:])
	}
	return (p[0][0] == everyKey || slices.Contains(p[0], path[0].Key)) && p[1:].covers(path[1:])
}

// A tree holds many patterns by their common steps, so that one pass over a document finds all of them.
type tree[T any] struct {
	step     string
	children []*tree[T]
	leaves   []T
}

func (t *tree[T]) add(steps pattern, leaf T) {
	if len(steps) == 0 {
		t.leaves = append(t.leaves, leaf)
		return
	}
	for _, step := range steps[0] {
		i := slices.IndexFunc(t.children, func(child *tree[T]) bool { return child.step == step })
		if i < 0 {
			i, t.children = len(t.children), append(t.children, &tree[T]{step: step})
		}
		t.children[i].add(steps[1:], leaf)
	}
}

// A site is a value that is set in a document. Its path is valid only during the visit.
type site struct {
	doc   object.Document
	path  object.Path
	value any
}

func (s site) text() string { return object.Field[string](s.value) }

// sibling returns the value of another key of the map that holds the site.
func (s site) sibling(key string) any {
	parent, _ := s.path.Parent().Get(s.doc)
	return object.Field[any](parent, key)
}

// each visits every site of doc that a pattern matches, in a fixed order.
func (t *tree[T]) each(doc object.Document, visit func(T, site)) {
	if len(t.children) > 0 || len(t.leaves) > 0 {
		t.walk(site{doc, make(object.Path, 0, 12), doc}, visit)
	}
}

func (t *tree[T]) walk(at site, visit func(T, site)) {
	for _, leaf := range t.leaves {
		visit(leaf, at)
	}
	fields, _ := at.value.(map[string]any)
	for _, child := range t.children {
		switch child.step {
		case anyDepth:
			child.walkEverywhere(at, visit)
		case everyItem, everyKey:
			at.eachChild(func(below site) { child.walk(below, visit) })
		default:
			if value := fields[child.step]; value != nil {
				child.walk(site{at.doc, append(at.path, object.PathStep{Key: child.step}), value}, visit)
			}
		}
	}
}

func (t *tree[T]) walkEverywhere(at site, visit func(T, site)) {
	t.walk(at, visit)
	at.eachChild(func(below site) { t.walkEverywhere(below, visit) })
}

func (s site) eachChild(visit func(site)) {
	switch value := s.value.(type) {
	case []any:
		for i, item := range value {
			if item != nil {
				visit(site{s.doc, append(s.path, object.PathStep{Index: i, IsIndex: true}), item})
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] != nil {
				visit(site{s.doc, append(s.path, object.PathStep{Key: key}), value[key]})
			}
		}
	}
}
