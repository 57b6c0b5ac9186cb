package structure

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// searchDepth is how far below a map a misplaced field is looked for.
const searchDepth = 4

// suggestField words an unknown key, and returns where its value was meant to go if that is clear.
func (c *Checker) suggestField(root *schemas.Schema, doc object.Document, path object.Path) (
	finding.Finding, object.Path,
) {
	key, parent := path.Last().Key, path.Parent()
	found := finding.UnknownField.At(path, "unknown field %s", finding.Quote(key))
	if len(parent) > 0 {
		found.Message += " in " + parent.Name()
	}
	schema := root.At(parent.Keys()...)
	if schema == nil {
		return found, nil
	}
	free := func(meant object.Path) object.Path {
		if taken, _ := meant.Get(doc); taken != nil || slices.ContainsFunc(meant, func(step object.PathStep) bool {
			return step.Index < 0
		}) {
			return nil
		}
		return meant
	}
	if moved := upgrade.MovedField(object.RefOf(doc), path); moved != nil {
		found = found.WithHint("did you mean %s? An older version had it here", placeName(moved))
		if len(moved) > len(path) {
			return found, nil // its value has another shape there
		}
		return found, free(moved)
	}
	closest := finding.Closest(key, schema.FieldNames())
	if !strings.EqualFold(closest, key) && c.hasFieldAnywhere(root, key) {
		// A field that has slid one level is likelier than a misspelling, and that than a field from far away.
		depth := searchDepth
		if closest != "" {
			depth = 1
		}
		if places := placesOf(root, doc, path, depth); len(places) == 1 {
			return found.WithHint("did you mean %s?", placeName(places[0])), free(places[0])
		} else if len(places) > 1 {
			return found.WithHint("did you mean %s or %s?", placeName(places[0]), placeName(places[1])), nil
		}
	}
	if closest == "" {
		return found, nil
	}
	meant := free(parent.Child(closest))
	differs := func(name string) bool { return !strings.EqualFold(name, key) }
	alike := slices.DeleteFunc(schema.FieldNames(), differs)
	if _, present := parent.Child(closest).Get(doc); !present && len(alike) == 1 {
		found.Fix = &finding.SuggestedFix{Action: finding.RenameKey, Text: closest}
	}
	return found.WithHint("did you mean %q?", closest), meant
}

// hasFieldAnywhere spares a key that is simply wrong the search for its place, which is slow.
func (c *Checker) hasFieldAnywhere(root *schemas.Schema, key string) bool {
	return c.fieldNames.Get(root, func() map[string]bool {
		names, seen := map[string]bool{}, map[*schemas.Schema]bool{}
		for pending := []*schemas.Schema{root}; len(pending) > 0; pending = pending[1:] {
			if schema := pending[0]; schema != nil && !seen[schema] {
				seen[schema], pending = true, append(pending, schema.Item(), schema.Field(""))
				for name := range schema.Properties {
					names[name], pending = true, append(pending, schema.Field(name))
				}
			}
		}
		return names
	})[key]
}

// A spot is a place in a document, which need not exist, with its schema.
type spot struct {
	path   object.Path
	schema *schemas.Schema
}

func placeName(path object.Path) string { return strings.ReplaceAll(path.String(), "[-1]", "[]") }

// placesOf returns the nearest places where the key at path is a field and its value would fit.
// An index of -1 stands for an item that cannot be told.
func placesOf(root *schemas.Schema, doc object.Document, path object.Path, depth int) []object.Path {
	key := path.Last().Key
	value, _ := path.Get(doc)
	ring, seen := []spot{{path.Parent(), root.At(path.Parent().Keys()...)}}, map[string]bool{path.Parent().String(): true}
	for range depth {
		var next []spot
		for _, from := range ring {
			for _, to := range neighbours(root, doc, from) {
				if name := to.path.String(); !seen[name] && !to.path.Within(statusPath) &&
					!to.path.Within(metadataPath.Child("managedFields")) {
					seen[name] = true
					next = append(next, to)
				}
			}
		}
		var best []object.Path
		bestRank := 0
		for _, to := range next {
			if to.schema.Properties[key] == nil || !fits(to.schema.Field(key), value) {
				continue
			}
			// Prefer a map that is written, and that lacks the field. One that is not must be a level left out.
			rank := 1
			if _, written := to.path.Get(doc); !written && !to.path.Within(path.Parent()) && to.schema.Required != nil {
				continue
			} else if written {
				rank = 2
				if _, taken := to.path.Child(key).Get(doc); !taken {
					rank = 3
				}
			}
			if rank > bestRank {
				best, bestRank = nil, rank
			}
			if rank == bestRank {
				best = append(best, to.path.Child(key))
			}
		}
		if best != nil && (bestRank > 1 || depth > 1) {
			return best
		}
		ring = next
	}
	return nil
}

// neighbours returns the maps one level of indentation above and below a map.
func neighbours(root *schemas.Schema, doc object.Document, from spot) (spots []spot) {
	for _, name := range from.schema.FieldNames() {
		child := spot{from.path.Child(name), from.schema.Field(name)}
		if child.schema.Items != nil {
			items, _ := child.path.Get(doc)
			child.schema = child.schema.Item()
			list := object.Field[[]any](items)
			if len(list) == 0 {
				spots = append(spots, spot{child.path.Item(-1), child.schema})
			}
			for i := range slices.Backward(list) {
				spots = append(spots, spot{child.path.Item(i), child.schema})
			}
		} else if child.schema.Properties != nil {
			spots = append(spots, child)
		}
	}
	if above := from.path.Parent(); len(from.path) > 0 {
		for len(above) > 0 && slices.Contains(root.At(above.Keys()...).Types, schemas.Array) {
			above = above.Parent()
		}
		spots = append(spots, spot{above, root.At(above.Keys()...)})
	}
	return spots
}

func fits(schema *schemas.Schema, value any) bool {
	switch value.(type) {
	case map[string]any:
		return schema.Allows(schemas.Object)
	case []any:
		return schema.Allows(schemas.Array)
	case string:
		return schema.Allows(schemas.String)
	case bool:
		return schema.Allows(schemas.Boolean)
	case int64:
		return schema.Allows(schemas.Integer) || schema.Allows(schemas.Number)
	case float64:
		return schema.Allows(schemas.Number)
	}
	return true
}
