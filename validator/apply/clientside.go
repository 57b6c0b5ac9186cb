package apply

import (
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// patch merges as kubectl or Helm 3 does. It returns no document if nothing reaches the server's validation.
func (c *check) patch(way scope.Way, old *storedObject) (merged object.Document, _ []finding.Finding, _ error) {
	if way == scope.Replace {
		return c.sent, nil, nil
	}
	// Clients add the namespace to both sides.
	bare := func(doc object.Document) []byte { return encode(metadataPath.Child("namespace").Delete(doc)) }
	original, modified, current := bare(old.lastApplied), bare(c.sent), encode(old.doc)
	var patch, result []byte
	var err error
	goType := c.strategy.GoType()
	if way == scope.Helm3 && c.Kind.Kind == "APIService" {
		goType = nil // Helm does not know it
	}
	switch {
	case goType != nil:
		var meta strategicpatch.PatchMetaFromStruct
		if meta, err = strategicpatch.NewPatchMetaFromStruct(goType); err == nil {
			patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, true)
		}
	case way == scope.Helm3:
		patch, err = jsonpatch.CreateMergePatch(original, modified)
	default:
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	}
	switch {
	case err != nil:
	case string(patch) == "{}" && (way == scope.Helm3 || slices.Equal(original, modified)) && len(c.undropped()) == 0:
		return nil, nil, nil // kubectl would still have its annotation to change
	case goType != nil:
		result, err = strategicpatch.StrategicMergePatch(current, patch, goType)
	default:
		result, err = jsonpatch.MergePatch(current, patch)
	}
	if err != nil {
		return nil, []finding.Finding{c.unpatchable(old)}, nil
	}
	if err := json.Unmarshal(result, &merged); err != nil {
		return nil, nil, err
	}
	return merged, c.lostItems(merged), nil
}

// unpatchable words a patch that cannot be made or applied. The library's own text quotes whole objects.
func (c *check) unpatchable(old *storedObject) finding.Finding {
	for _, doc := range []object.Document{c.sent, old.doc} {
		if repeats := inspect(doc, c.seen.isCustom).sorted(); len(repeats) > 0 {
			list := counterpart(repeats[0].path.Parent(), doc, c.sent)
			return finding.ApplyRefused.At(list, "%s cannot be patched, as its old or new items repeat or lack a key",
				list.Name()).WithHint("give each item a key of its own, and replace the object once with kubectl replace")
		}
	}
	path := namePath
	if changes := object.Changes(old.lastApplied, c.sent); len(changes) > 0 {
		path = changes[0].Path
	}
	return finding.ApplyRefused.At(path, "no patch leads from the old object to this one").
		WithHint("replace the object once with kubectl replace, or apply it server-side")
}

// lostItems returns a warning for each written list item that the merge has left out, or mixed with another.
func (c *check) lostItems(merged object.Document) (findings []finding.Finding) {
	if c.seen.isCustom {
		return nil // its lists are replaced whole
	}
	object.Walk(c.sent, func(path object.Path, value any) {
		list := path.Last().Key
		if len(listKeys[list]) == 0 {
			return
		}
		kept, _ := counterpart(path, c.sent, merged).Get(merged)
		byKey, written := map[itemKey][]any{}, map[itemKey]int{}
		for _, item := range object.Field[[]any](kept) {
			byKey[keyOf(list, item)] = append(byKey[keyOf(list, item)], item)
		}
		for i, item := range object.Field[[]any](value) {
			written[keyOf(list, item)] = i // of items with one key, the last counts
		}
		reported := map[any]bool{nil: true}
		for i, item := range slices.Backward(object.Field[[]any](value)) {
			key := keyOf(list, item)
			isKept := slices.ContainsFunc(byKey[key], func(other any) bool { return hasScalarsOf(other, item) })
			if isKept || written[key] != i || reported[key.first] {
				continue
			}
			reported[key.first] = true
			found := finding.LostInMerge.At(path.Item(i),
				"%s is lost, or mixed up with another item: the patch knows both as %s",
				path.Item(i).Name(), finding.Quote(key.first))
			findings = append(findings, found.WithHint("apply it server-side, or replace the object once with kubectl replace"))
		}
	})
	return findings
}

// hasScalarsOf reports whether an item has every scalar field that another sets.
func hasScalarsOf(item, written any) bool {
	for key, value := range object.Field[object.Document](written) {
		if value != nil && !object.IsCollection(value) && !reflect.ValueOf(value).IsZero() &&
			object.Field[any](item, key) != value {
			return false
		}
	}
	return true
}

func encode(doc object.Document) []byte {
	if doc == nil {
		return nil
	}
	text, _ := runtime.Encode(unstructured.UnstructuredJSONScheme, &unstructured.Unstructured{Object: doc})
	return text // a document holds only what JSON can
}
