package references

import (
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// fillers are parts of the labels and annotations that ask a controller to add keys.
var fillers = []string{"inject", "replicat", "reflect", "generat", "secret-sync"}

func keysOf(obj *object.Object, uncertain uncertainFields) (keys []string, isOpen bool) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		data, isMap := obj.Content[field].(object.Document)
		keys = slices.AppendSeq(slices.Grow(keys, len(data)), maps.Keys(data))
		isOpen = isOpen || !isMap && obj.Content[field] != nil || uncertain.touch(object.Path{{Key: field}})
	}
	slices.Sort(keys)
	return keys, isOpen || slices.ContainsFunc(keys, func(key string) bool { return !isLiteral(key) }) ||
		obj.Content["type"] == "kubernetes.io/service-account-token" || isMarked(obj.Content["metadata"], fillers...)
}

// keepsKey reports whether the live object has a key from someone else than whoever applies the manifest.
func (c *checker) keepsKey(r reference) bool {
	if c.Live == nil || c.objects[r.address] == nil {
		return false
	}
	live, _ := c.Live.Get(c.ctx, object.Ref{APIVersion: "v1", Kind: r.kind, Namespace: r.namespace, Name: r.name})
	if live == nil || object.Field[any](live.Content, "data", r.key) == nil {
		return false
	}
	// The manifest's manager is known by the other keys that it has set.
	written := c.objects[r.address][0].keys
	return !slices.ContainsFunc(object.Field[[]any](live.Content, "metadata", "managedFields"), func(manager any) bool {
		owned := object.Field[object.Document](manager, "fieldsV1", "f:data")
		owns := func(key string) bool { return owned["f:"+key] != nil }
		return owns(r.key) && (owned["."] != nil || object.Field[string](manager, "operation") == "Apply" ||
			slices.ContainsFunc(written, owns))
	})
}
