package admission

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
)

// overLive returns a written object with the fields of the live one that no earlier apply has set.
// Every way of applying leaves those alone.
func overLive(written, live object.Document) object.Document {
	var lastApplied object.Document
	text := object.Field[string](live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	_ = utiljson.Unmarshal([]byte(text), &lastApplied) // there may be none
	applied := appliedFields{lastApplied}
	for _, entry := range object.Field[[]any](live, "metadata", "managedFields") {
		if object.Field[string](entry, "operation") == "Apply" ||
			strings.EqualFold(object.Field[string](entry, "manager"), "helm") {
			applied = append(applied, object.Field[any](entry, "fieldsV1"))
		}
	}
	return object.Field[object.Document](applied.merge(written, live))
}

// appliedFields holds the same part of each record of an apply: of the document itself, or of its managed fields.
type appliedFields []any

func (a appliedFields) field(key string) (below appliedFields) {
	for _, record := range a {
		for _, key := range []string{key, "f:" + key} {
			if value := object.Field[any](record, key); value != nil {
				below = append(below, value)
			}
		}
	}
	return below
}

func (a appliedFields) item(name string) (below appliedFields) {
	for _, record := range a {
		if value := object.Field[any](record, `k:{"name":`+strconv.Quote(name)+"}"); value != nil {
			below = append(below, value)
		} else if value := itemNamed(record, name); value != nil {
			below = append(below, value)
		}
	}
	return below
}

func itemNamed(list any, name string) any {
	if i := indexNamed(list, name); i >= 0 && name != "" {
		return object.Field[[]any](list)[i]
	}
	return nil
}

// indexNamed returns -1 if a list has no item of that name.
func indexNamed(list any, name string) int {
	isNamed := func(item any) bool { return object.Field[string](item, "name") == name }
	return slices.IndexFunc(object.Field[[]any](list), isNamed)
}

func (a appliedFields) merge(written, live any) any {
	liveFields, isMap := live.(object.Document)
	switch items, isList := written.([]any); {
	case isList:
		items = slices.Clone(items)
		for i, item := range items {
			name := object.Field[string](item, "name")
			items[i] = a.item(name).merge(item, itemNamed(live, name))
		}
		return items
	case written == nil && len(a) == 0:
		return live
	case !isMap || written != nil && object.Field[object.Document](written) == nil:
		return written
	}
	fields := object.Document{}
	maps.Copy(fields, object.Field[object.Document](written))
	for key, value := range liveFields {
		if merged := a.field(key).merge(fields[key], value); merged != nil {
			fields[key] = merged
		}
	}
	if written == nil && len(fields) == 0 {
		return nil
	}
	return fields
}
