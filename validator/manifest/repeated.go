package manifest

import (
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// repeatedKeys warns of each value that a later one with the same key replaces.
func (r *Reader) repeatedKeys(obj *object.Object, source *textSource, isList bool) {
	var walk func(node *yaml.Node, path object.Path)
	walk = func(node *yaml.Node, path object.Path) {
		if node.Kind == yaml.SequenceNode {
			for i, item := range node.Content {
				walk(item, path.Item(i))
			}
			return
		}
		earlier, opening := map[string]int{}, ""
		if len(path) == 0 && len(source.prefix) == 0 {
			opening = keyOfNextObject(node)
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			key, name := node.Content[i], nameOf(node.Content[i])
			if isMerge(key) {
				continue
			}
			if before, repeated := earlier[name]; repeated && (opening == "" || name == opening) {
				lost := source.doc.place(node.Content[before].Line, 1)
				value := finding.Describe(obj.Content, path.Child(name), valueOf(node.Content[before+1]))
				found := finding.RepeatedKey.At(path.Child(name), "%s is set again here, so %s on line %d is lost",
					finding.Quote(name), value, lost.Line).WithHint("remove one of the two")
				if found.Object = obj.Ref; opening != "" {
					found.Hint = "put a --- line before this one: the two objects are read as one"
				}
				r.reportAt(source, source.doc.place(key.Line, key.Column), finding.NewRedactor(obj.Content).Redact(found))
			}
			earlier[name] = i
			if value := node.Content[i+1]; len(value.Content) > 0 && (!isList || len(path) > 0 || name != "items") {
				walk(value, path.Child(name))
			}
		}
	}
	if entry, inList := source.entry(nil); inList {
		walk(entry.Value, nil)
	} else if root := source.doc.root(); root != nil && len(source.prefix) == 0 {
		walk(root, nil)
	}
}

// keyOfNextObject returns the key with which a second object starts in a document that has lost its ---, or "".
func keyOfNextObject(root *yaml.Node) (first string) {
	counts := map[string]int{}
	for i := 0; i < len(root.Content); i += 2 {
		name := nameOf(root.Content[i])
		if counts[name]++; counts[name] > 1 && first == "" {
			first = name
		}
	}
	if counts["apiVersion"] < 2 || counts["kind"] < 2 || counts["metadata"] < 2 {
		return ""
	}
	return first
}
