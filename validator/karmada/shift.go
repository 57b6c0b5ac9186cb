package karmada

import (
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Shifts returns a note for each step that both deliveries have, and whose index leads to another item than it did.
// The notes have no members.
func Shifts(was, now Delivery) (notes []Note) {
	for _, visit := range now.visits {
		i := slices.IndexFunc(was.visits, visit.isSameStep)
		if i < 0 {
			continue
		}
		if found, isShifted := visit.shiftSince(was.visits[i]); isShifted {
			notes = append(notes, *visit.step.Note(visit.step.pathAt, found))
		}
	}
	return notes
}

// A visit is a step with a path, and the object that it has met.
type visit struct {
	step *OverrideStep
	doc  object.Document
}

func (v visit) isSameStep(other visit) bool {
	return v.step.Policy.ref == other.step.Policy.ref && reflect.DeepEqual(v.step.overrider, other.step.overrider)
}

func (v visit) shiftSince(before visit) (finding.Finding, bool) {
	tokens := object.PointerKeys(v.step.pointer)
	for depth := 1; depth <= len(tokens); depth++ {
		if depth == len(tokens) && v.step.Patch != nil && v.step.Patch.Operator == Add {
			break // it inserts, and changes no item
		}
		was, now := follow(before.doc, tokens[:depth]), follow(v.doc, tokens[:depth])
		if len(was.rest) != 1 || len(now.rest) != 1 {
			break
		}
		oldList, list, from, to := items(was.node), items(now.node), was.next().Index, now.next().Index
		if !was.next().IsIndex || !now.next().IsIndex || min(from, to) < 0 || from >= len(oldList) || to >= len(list) {
			continue
		}
		meant, hit := identityOf(oldList[from]), identityOf(list[to])
		moved := slices.IndexFunc(list, func(item any) bool { return identityOf(item) == meant })
		if meant == nil || meant == hit ||
			moved < 0 && !slices.ContainsFunc(oldList, func(item any) bool { return identityOf(item) == hit }) {
			continue // it is the same item, if under a new name
		}
		at := now.path.Item(to)
		found := finding.ShiftedIndex.At(at,
			"the change moves another item under the override's index: %s was %s, and is now %s",
			at.Name(), v.describe(at, meant), v.describe(at, hit))
		if moved < 0 {
			return found.WithHint("remove the overrider, since its item is gone"), true
		}
		return found.WithHint("use the index %d, or keep the order of %s", moved, now.path.Name()), true
	}
	return finding.Finding{}, false
}

func (v visit) describe(at object.Path, identity any) string {
	if name, isText := identity.(string); isText && !finding.IsSecret(v.doc, at) {
		return finding.Quote(name)
	}
	return finding.Describe(v.doc, at, identity)
}

// identityKeys lead to what tells the items of a list apart, the best first.
var identityKeys = [][]string{
	{"mountPath"}, {"name"}, {"metadata", "name"}, {"key"}, {"host"}, {"path"}, {"containerPort"}, {"port"},
	{"configMapRef", "name"}, {"secretRef", "name"}, {"resource", "name"}, {"topologyKey"}, {"type"},
}

// identityOf returns a scalar, or nil for an item that has nothing to be known by.
func identityOf(item any) any {
	if !object.IsCollection(item) {
		return item
	}
	for _, keys := range identityKeys {
		if value := object.Field[any](item, keys...); value != nil && !object.IsCollection(value) {
			return value
		}
	}
	return nil
}
