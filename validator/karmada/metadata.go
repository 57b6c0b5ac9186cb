package karmada

import (
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A metadataOverrider changes one of the object's own labels or annotations.
type metadataOverrider struct {
	operator Operator
	path     object.Path
	value    string
}

func (o metadataOverrider) apply(step *OverrideStep, before *Revision, r *run) effect {
	doc, parent, key := before.Content, o.path.Parent(), o.path.Last().Key
	value, _ := parent.Get(doc)
	entries := fields(value)
	var did effect
	for _, entry := range entries {
		if _, isString := entry.(string); !isString {
			// Karmada reads such a map as absent, and an add then starts it afresh.
			if entries = nil; o.operator == Add {
				for _, note := range r.wipedEntries(before, parent) {
					did.remarks = append(did.remarks, always(note))
				}
				doc = parent.Delete(doc)
			}
			break
		}
	}
	old, exists := entries[key]
	switch {
	case !exists && o.operator != Add:
		found := finding.IdleOverride.At(o.path, "the override has no effect: there is no %s among the object's own %s to %s",
			finding.Quote(key), parent.Name(), o.operator)
		if o.operator == Replace {
			found = found.WithHint("use operator: add, which sets a key whether it exists or not")
		}
		return effect{idle: step.Note(step.valueAt, didYouMean(found, key, slices.Collect(maps.Keys(entries))))}
	case o.operator == Remove:
		did.content = o.path.Delete(doc)
	case old == o.value:
		return step.unchanged(o.path)
	default:
		did.content = o.path.Set(doc, o.value)
	}
	did.wrote = o.path
	return did
}
