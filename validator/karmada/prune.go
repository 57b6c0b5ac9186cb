package karmada

import (
	"fmt"
	"maps"
	"slices"

	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/native/prune"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// pruned returns the object less what Karmada removes from a Work. With an error, only some of that is gone.
func pruned(overridden object.Document) (doc object.Document, err error) {
	// Karmada prunes in place, so it gets a copy of each map that it may write.
	doc = maps.Clone(overridden)
	ownMap(ownMap(doc, "metadata"), "annotations")
	switch spec := fields(doc, "spec"); text(doc, "kind") {
	case "Service":
		ownMap(doc, "spec")
	case "Job":
		if spec != nil {
			doc["spec"] = runtime.DeepCopyJSON(spec)
		}
	}
	defer func() {
		if cause := recover(); cause != nil { // as for a ServiceAccount's secret with no name
			err = fmt.Errorf("it panics: %v", cause)
		}
	}()
	err = prune.RemoveIrrelevantFields(&unstructured.Unstructured{Object: doc}, prune.RemoveJobTTLSeconds)
	if doc["data"] == nil && text(doc, "kind") == "Secret" {
		delete(doc, "data") // a token's is set to null
	}
	return doc, err
}

// ownMap replaces the map at a key by a copy, and returns that.
func ownMap(parent object.Document, key string) object.Document {
	own := maps.Clone(fields(parent, key))
	if own != nil {
		parent[key] = own
	}
	return own
}

// finished returns the overridden object as Karmada sends it, less Karmada's own labels and annotations.
func finished(overridden object.Document) (object.Document, error) {
	doc, err := pruned(overridden)
	metadata := fields(doc, "metadata")
	for _, key := range []string{"labels", "annotations"} {
		if entries := unmarked(metadata[key]); len(entries) > 0 {
			metadata[key] = entries
		} else {
			delete(metadata, key)
		}
	}
	return doc, err
}

// unmarked returns labels or annotations as they are once Karmada has added its own, without those.
func unmarked(written any) object.Document {
	entries := make(object.Document, len(fields(written)))
	for key, value := range fields(written) {
		if !isText(value) {
			return nil
		}
		if !isMark(key) {
			entries[key] = text(value)
		}
	}
	return entries
}

func isText(value any) bool {
	_, isString := value.(string)
	return isString || value == nil
}

// unprunable blames the step that keeps Karmada from pruning the object.
func unprunable(last *Revision, err error) (failure *Note, mistyped bool) {
	for _, labels := range []object.Path{jobSelectorPath, podLabelsPath} {
		entries, _ := labels.Get(last.Content)
		paths := []object.Path{labels}
		for _, key := range slices.Sorted(maps.Keys(fields(entries))) {
			paths = append(paths, labels.Child(key))
		}
		for _, path := range paths {
			if value, exists := path.Get(last.Content); exists && value == nil {
				found := finding.OverrideFailed.At(path, "Karmada cannot read the overridden Job: %s is null", path)
				return last.lastWrite(path).Blame(found.WithHint("give it a value, or use operator: remove")), false
			}
		}
	}
	for last.Previous.Step != nil {
		if _, earlier := pruned(last.Previous.Content); earlier == nil {
			break
		}
		last = last.Previous
	}
	kind := text(last.Content, "kind")
	return last.Blame(finding.OverrideFailed.At(nil, "Karmada cannot read the overridden %s: %v", kind, err)), true
}

// prunedAbove returns the field that Karmada removes from doc and that holds path, if there is one.
func prunedAbove(doc object.Document, path object.Path) (object.Path, bool) {
	kept, _ := pruned(doc)
	for depth := 1; depth <= len(path); depth++ {
		above := path[:depth]
		value, exists := above.Get(doc)
		if !exists {
			break
		}
		list, _ := above.Parent().Get(doc)
		if left, _ := above.Parent().Get(kept); len(items(left)) != len(items(list)) { // the other items have moved up
			return above, !slices.ContainsFunc(items(left), func(item any) bool { return object.Equal(item, value) })
		}
		if _, isKept := above.Get(kept); !isKept {
			return above, true
		}
	}
	return nil, false
}
