package object

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

// A Path leads from the root of a document to one of its values. Its methods never modify it.
type Path []PathStep

// A PathStep is a map key or, when IsIndex is set, a list index.
type PathStep struct {
	Key     string
	Index   int
	IsIndex bool
}

// NewPath returns the path through the given map keys.
func NewPath(keys ...string) Path { return Path(nil).Child(keys...) }

// PointerKeys returns the keys of a JSON pointer. Whatever stands before its first slash is dropped.
func PointerKeys(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = jsonpointer.Unescape(key)
	}
	return keys
}

// Child returns the path that goes on through the given map keys.
func (p Path) Child(keys ...string) Path {
	child := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		child = append(child, PathStep{Key: key})
	}
	return child
}

// Item returns the path to an item of the list at p.
func (p Path) Item(index int) Path { return p.Join(Path{{Index: index, IsIndex: true}}) }

// Join returns p followed by rest.
func (p Path) Join(rest Path) Path { return slices.Concat(p, rest) }

// Parent returns p without its last step. The root is its own parent.
func (p Path) Parent() Path { return slices.Clip(p[:max(len(p)-1, 0)]) }

// Last returns the last step, which is zero for the root.
func (p Path) Last() PathStep {
	if len(p) == 0 {
		return PathStep{}
	}
	return p[len(p)-1]
}

// Within reports whether p is ancestor or lies below it.
func (p Path) Within(ancestor Path) bool {
	return len(p) >= len(ancestor) && slices.Equal(p[:len(ancestor)], ancestor)
}

// Name returns the end of the path from its last key, such as "env[0]": what a message calls the field.
func (p Path) Name() string {
	for i, step := range slices.Backward(p) {
		if !step.IsIndex {
			return step.Key + p[i+1:].String()
		}
	}
	return "the object"
}

// Keys returns each step as text, an index in decimal.
func (p Path) Keys() []string {
	keys := make([]string, len(p))
	for i, step := range p {
		if keys[i] = step.Key; step.IsIndex {
			keys[i] = strconv.Itoa(step.Index)
		}
	}
	return keys
}

// String gives `spec.containers[0].env` or `metadata.labels["example.com/tier"]`.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, ".[]\" "):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// MarshalText writes the path as String does.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Compare orders paths step by step.
func (p Path) Compare(other Path) int {
	return slices.CompareFunc(p, other, func(a, b PathStep) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index))
	})
}

// Pattern writes the path so that it stands for every item of its lists: `spec.containers[].env`.
func (p Path) Pattern() string {
	p = slices.Clone(p)
	for i := range p {
		p[i].Index = 0
	}
	return strings.ReplaceAll(p.String(), "[0]", "[]")
}
