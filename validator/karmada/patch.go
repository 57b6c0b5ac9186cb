package karmada

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Patch is one JSON Patch operation. A value that is left out is null.
type Patch struct {
	Operator Operator `json:"operator"`
	Path     string   `json:"path"`
	Value    any      `json:"value"`
}

// Tokens returns the keys and indices along the path. Like Karmada, it skips what precedes the first slash.
func (p Patch) Tokens() []string { return object.PointerKeys(p.Path) }

// Pointer writes keys and indices as the path of a patch.
func Pointer(tokens []string) string {
	var pointer strings.Builder
	for _, token := range tokens {
		pointer.WriteString("/" + jsonpointer.Escape(token))
	}
	return pointer.String()
}

// A trail is how far a patch's path leads into a document.
type trail struct {
	// path leads to node, the deepest value that exists short of the last token.
	path object.Path
	node any
	// rest holds the tokens that remain: just the last, if its parent exists.
	rest []string
}

func follow(root any, tokens []string) trail {
	t := trail{node: root, rest: tokens}
	for len(t.rest) > 1 {
		step := t.next()
		child, found := object.Path{step}.Get(t.node)
		if !found || child == nil || t.rest[0] == "" {
			break
		}
		t = trail{append(t.path, step), child, t.rest[1:]}
	}
	return t
}

// next reads the next token as a step from node. A negative index counts from the end.
func (t trail) next() object.PathStep {
	list, isList := t.node.([]any)
	index, err := strconv.Atoi(t.rest[0])
	if !isList || err != nil {
		return object.PathStep{Key: t.rest[0]}
	}
	if index < 0 {
		index += len(list)
	}
	return object.PathStep{Index: index, IsIndex: true}
}

// end returns the path that the next token leads to.
func (t trail) end() object.Path { return t.path.Join(object.Path{t.next()}) }

// hasNegativeIndex reports whether the tokens that were followed, and the next, count some list from its end.
func (t trail) hasNegativeIndex(tokens []string) bool {
	for i, step := range t.end() {
		if step.IsIndex && strings.HasPrefix(tokens[i], "-") {
			return true
		}
	}
	return false
}

// applyTo runs the patch on JSON text.
func (p Patch) applyTo(text []byte) (patched []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil { // json-patch can panic on a null document
			err = fmt.Errorf("%v", cause)
		}
	}()
	operation, err := json.Marshal([]map[string]any{{"op": p.Operator, "path": p.Path, "value": p.Value}})
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(operation)
	if err != nil {
		return nil, err
	}
	return patch.Apply(text)
}

// applyToValue runs the patch on a decoded map or list.
func (p Patch) applyToValue(value any) (patched any, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if text, err = p.applyTo(text); err != nil {
		return nil, err
	}
	return patched, json.Unmarshal(text, &patched)
}

// entries hold what one patch makes of the one entry of a map that it is about, which is the same for all objects.
type entries = memo.Map[entryState, any]

type entryState struct {
	path   string
	exists bool
	// isAppended stands for the item that the patch puts at the end of a list.
	isAppended bool
}

// applyAlong runs the patch on doc. It gives json-patch only the part where the trail ends, which is
// many times faster than the whole, and leaves the result sharing all else with doc.
func (p Patch) applyAlong(t trail, doc object.Document, known *entries) (object.Document, error) {
	if len(t.rest) == 0 || t.rest[0] == "" {
		patched, err := p.applyToValue(doc)
		if err == nil && fields(patched) == nil {
			err = errors.New("the result is not an object")
		}
		return fields(patched), err
	}
	p.Path = Pointer(t.rest)
	switch node := t.node.(type) {
	case []any:
		patched, err := p.applyToValue(node)
		return t.path.Set(doc, patched), err
	case object.Document:
		key := t.rest[0]
		_, exists := node[key]
		patched, err := known.Try(entryState{path: p.Path, exists: exists}, func() (any, error) {
			if exists { // the old value is either overwritten, or is the null that ended the trail
				return p.applyToValue(object.Document{key: nil})
			}
			return p.applyToValue(object.Document{})
		})
		if value, exists := fields(patched)[key]; exists {
			return t.path.Child(key).Set(doc, value), err
		}
		return t.path.Child(key).Delete(doc), err
	}
	return nil, errors.New("the path leads through a scalar")
}
