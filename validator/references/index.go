// Package references finds what goes wrong between the objects of one scope: a reference that leads nowhere, and a
// node port or cluster IP that two Services claim. Most of what a manifest refers to is made elsewhere, so that
// something is not in the input proves nothing: each warning needs evidence.
package references

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/object"
)

// The kinds that are referred to, besides workloads.
const (
	configMap = "ConfigMap"
	secret    = "Secret"
	claim     = "PersistentVolumeClaim"
	account   = "ServiceAccount"
	service   = "Service"
)

// An Index holds a few facts about each object of a scope, in place of the objects.
// Its zero value is ready, and Add is safe for concurrent use.
type Index struct {
	mu sync.Mutex
	// removed and replaced are as the base has them.
	entries, removed, replaced []*entry
}

// Incoming is an object on its way to the scope.
type Incoming struct {
	*object.Object
	// Reread, if set, gives the object again, so that it need not be kept.
	Reread func() *object.Object
	// Uncertain holds the keys to each field that a cluster may get otherwise than it is written.
	Uncertain [][]string
	// IsUnchanged says that the base has the very same object.
	IsUnchanged bool
}

// An address names an object. Its kind is one of Kubernetes' own, or of Gateway API's.
type address struct{ kind, namespace, name string }

// An entry is what is kept of an object.
type entry struct {
	address
	// namesNamespace is false if the object goes to whichever namespace it is applied to.
	namesNamespace        bool
	isCustom, isUnchanged bool
	// isGenerated says that the name may end in the hash of a Kustomize generator.
	isGenerated bool
	// keys are those of a ConfigMap or Secret, in order. isOpen says that it may get more.
	isOpen     bool
	keys       []string
	references []reference
	service    *serviceFacts
	pods       *podFacts
	// makes holds the objects that a controller makes for this one.
	makes  []address
	reread func() *object.Object
}

// stem returns the name without a generator's hash.
func (e *entry) stem() string {
	if e.isGenerated {
		return object.WithoutHash(e.name)
	}
	return e.name
}

// scratch saves growing each object's references, and keeping the room that is left over.
var scratch = sync.Pool{New: func() any { return new([]reference) }}

// Add notes an object of the input.
func (x *Index) Add(in Incoming) {
	e := newEntry(in.Object, in.Uncertain)
	if e == nil {
		return
	}
	found := scratch.Get().(*[]reference)
	eachReference(in.Object, func(r reference, path object.Path) {
		r.isOptional = r.isOptional || uncertainFields(in.Uncertain).touch(path)
		*found = append(*found, r)
	})
	e.references, *found = append(e.references, *found...), (*found)[:0]
	scratch.Put(found)
	if e.isUnchanged = in.IsUnchanged; e.references != nil || e.service != nil || e.pods != nil || e.isCustom {
		if e.reread = in.Reread; e.reread == nil {
			obj := in.Object
			e.reread = func() *object.Object { return obj }
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.entries = append(x.entries, e)
}

// Clone returns an index of the objects so far, to which others can be added.
func (x *Index) Clone() *Index {
	return &Index{entries: slices.Clone(x.entries), removed: slices.Clone(x.removed), replaced: slices.Clone(x.replaced)}
}

// AddRemoved notes an object that the change takes out of the scope.
func (x *Index) AddRemoved(obj *object.Object) {
	if e := newEntry(obj, nil); e != nil {
		x.removed = append(x.removed, e)
	}
}

// AddReplaced notes an object that the change edits, as it was before.
func (x *Index) AddReplaced(obj *object.Object) {
	if e := newEntry(obj, nil); e != nil {
		x.replaced = append(x.replaced, e)
	}
}

// newEntry returns nil for an object that bears on no reference.
func newEntry(obj *object.Object, uncertain uncertainFields) *entry {
	ref := obj.Ref
	e := entry{
		address:        address{ref.Kind, namespaceOf(ref), ref.Name},
		namesNamespace: ref.Namespace != "", makes: madeFor(obj),
	}
	switch {
	case !isBuiltIn(ref.Group()):
		e.isCustom = true
		if ref.Kind != "Rollout" { // which stands in for a Deployment
			e.kind = ref.GroupKind().String()
		}
	case ref.Kind == configMap || ref.Kind == secret:
		e.keys, e.isOpen = keysOf(obj, uncertain)
		e.isGenerated = obj.Unit != ""
	case ref.Kind == service:
		e.service = readService(obj, uncertain)
	case object.PodSpecPath(ref.Kind) != nil:
		e.pods = readPods(obj, uncertain)
	case ref.Kind != claim && ref.Kind != account && ref.Kind != "Ingress" && ref.Kind != autoscaler:
		return nil
	}
	return new(e)
}

func namespaceOf(ref object.Ref) string { return cmp.Or(ref.Namespace, metav1.NamespaceDefault) }

func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && group != gatewayGroup
}

// isLiteral tells a name, key or label from a placeholder, in any tool's syntax, and from what a server refuses.
func isLiteral(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '-' || r > '9') && r != '_'
	})
}

// isName is isLiteral for an object's name, where capitals too show that it is yet to be filled in.
func isName(text string) bool { return text != "" && isLiteral(text) && strings.ToLower(text) == text }

// uncertainFields holds the keys to fields whose values are not known.
type uncertainFields [][]string

// touch reports whether one of the fields is at, above or below path.
func (u uncertainFields) touch(path object.Path) bool {
	return slices.ContainsFunc(u, func(keys []string) bool {
		shared := min(len(keys), len(path))
		return slices.Equal(keys[:shared], path[:shared].Keys())
	})
}

// isMarked reports whether the key of a label or annotation holds one of the words.
func isMarked(metadata any, words ...string) bool {
	for _, field := range []string{"labels", "annotations"} {
		for key := range object.Field[object.Document](metadata, field) {
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) }) {
				return true
			}
		}
	}
	return false
}
