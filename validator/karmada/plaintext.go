package karmada

import (
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// apply makes a Patch the plaintext overrider.
func (p Patch) apply(step *OverrideStep, before *Revision, r *run) effect {
	doc := before.Content
	if r.CreateMissingParents && p.Operator == Add {
		doc = withParents(doc, p.Tokens())
	}
	t := follow(doc, p.Tokens())
	after, err := r.patch(step, t, doc)
	if err != nil {
		failure := step.Note(step.pathAt, p.diagnose(t, r.stored, nil))
		if p.shouldAdd(t, true) {
			added, _ := Patch{Add, p.Path, p.Value}.applyAlong(t, doc, &entries{})
			failure.IfHinted = (&Revision{Content: added}).Sent()
		}
		return effect{failure: failure}
	}
	did := effect{content: after}
	if r.template.IsFromFile && r.template.Way == "" && !r.CreateMissingParents && slices.Equal(t.path, annotationsPath) &&
		len(fields(t.node)) == 0 && before.Keeps(annotationsPath) {
		did.remarks = append(did.remarks, always(step.Note(step.pathAt, p.needsClientAnnotations())))
	}
	if len(t.rest) == 0 {
		return did
	}
	if t.rest[0] == "" && len(t.rest) > 1 {
		found := finding.IdleOverride.At(nil, "the override has no effect: its path starts with two slashes")
		return effect{remarks: append(did.remarks, always(step.Note(step.pathAt, p.meaning(found, p.Path[1:]))))}
	}
	did.wrote = p.target(t)
	old, existed := did.wrote.Get(before.Content)
	inserts := p.Operator == Add && did.wrote.Last().IsIndex
	switch {
	case p.Operator == Remove || inserts && p.Value != nil:
	case p.Value == nil:
		did.remarks = append(did.remarks, p.nulled(step, did.wrote))
	case existed && object.Equal(old, p.Value):
		return step.unchanged(did.wrote)
	case existed && p.Operator == Add:
		did.remarks = append(did.remarks, r.wiped(step, did.wrote, old))
	}
	return did
}

// patch is applyAlong, but that an append takes no longer on a long list. Revisions share the list's array:
// each sees only its own length of it, and only the longest may grow in place.
func (r *run) patch(step *OverrideStep, t trail, doc object.Document) (object.Document, error) {
	p, list := *step.Patch, items(t.node)
	if len(list) == 0 || p.Operator != Add || !slices.Equal(t.rest, []string{"-"}) {
		return p.applyAlong(t, doc, &step.entries)
	}
	added, err := step.entries.Try(entryState{isAppended: true}, func() (any, error) {
		return Patch{Add, "/-", p.Value}.applyToValue([]any{})
	})
	if longest := r.longest[&list[0]]; len(longest) == len(list) {
		longest = append(longest, items(added)...)
		list = longest
	} else {
		list = append(slices.Clip(list), items(added)...)
	}
	if r.longest == nil {
		r.longest = map[*any][]any{}
	}
	r.longest[&list[0]] = list
	return t.path.Set(doc, slices.Clip(list)), err
}

func (p Patch) needsClientAnnotations() finding.Finding {
	found := finding.MissingParent.At(annotationsPath, "add %s works under kubectl apply and Helm, which annotate the "+
		"object, and fails under create or server-side apply, which leave it no map", p.Path)
	found.Severity = finding.Warning
	return found.WithHint("use an annotationsOverrider, which creates the map, or name the way with --apply")
}

// withParents creates the missing maps, and empty lists, on the way to the last token.
func withParents(doc object.Document, tokens []string) object.Document {
	for t := follow(doc, tokens); len(t.rest) > 1 && t.rest[0] != "" && fields(t.node) != nil; t = follow(doc, tokens) {
		var parent any = object.Document{}
		if t.missesList() {
			parent = []any{}
		}
		doc = t.path.Child(t.rest[0]).Set(doc, parent)
	}
	return doc
}

// target returns the field that the patch wrote, with any index counted from the start.
func (p Patch) target(t trail) object.Path {
	last := t.next()
	if list, isList := t.node.([]any); isList && p.Operator == Add {
		if t.rest[0] == "-" {
			last = object.PathStep{Index: len(list), IsIndex: true}
		} else if strings.HasPrefix(t.rest[0], "-") {
			last.Index++
		}
	}
	return t.path.Join(object.Path{last})
}

func (p Patch) nulled(step *OverrideStep, path object.Path) func(object.Document) *Note {
	return func(final object.Document) *Note {
		if value, exists := path.Get(final); !exists || value != nil {
			return nil
		}
		return step.Note(step.At,
			finding.OverrideLoses.At(path, "%s has no value, so it sets %s to null", p.Operator, path.Name()).
				WithHint("give it a value, or use operator: remove"))
	}
}

// wiped reports what an add overwrote, of a map or list, that no later step brings back.
func (r *run) wiped(step *OverrideStep, path object.Path, old any) func(object.Document) *Note {
	return func(final object.Document) *Note {
		now, _ := path.Get(final)
		lost := r.lost(path, len(path), old, now)
		if len(lost) == 0 {
			return nil
		}
		noun, hint := "map", "add each key by its own path, such as "+step.Patch.Path+"/KEY"
		if _, isList := old.([]any); isList {
			noun, hint = "list", "append each item at "+step.Patch.Path+"/-"
		}
		return step.Note(step.At,
			finding.OverrideWipes.At(path, "add replaces the whole %s at %s, which loses %s", noun, path, listed(lost)).
				WithHint("%s, or use operator: replace if the loss is meant", hint))
	}
}

// lost names what is in old and not in now, by paths that leave out the first depth steps.
func (r *run) lost(path object.Path, depth int, old, now any) (names []string) {
	switch old := old.(type) {
	case object.Document:
		kept, isMap := now.(object.Document)
		if !isMap && now != nil {
			return nil // the wrong type is the fault
		}
		for _, key := range slices.Sorted(maps.Keys(old)) {
			child := path.Child(key)
			if _, isKept := kept[key]; isKept {
				names = append(names, r.lost(child, depth, old[key], kept[key])...)
			} else if !isMark(key) && !r.isDefault(child, old[key]) {
				names = append(names, finding.Quote(strings.TrimPrefix(Pointer(child[depth:len(child)-1].Keys())+"/"+key, "/")))
			}
		}
	case []any:
		kept, isList := now.([]any)
		if !isList && now != nil || r.isDefault(path, old) {
			return nil
		}
		for i, item := range old {
			if !slices.ContainsFunc(kept, func(other any) bool { return isSameItem(item, other) }) {
				names = append(names, r.itemName(path.Item(i), item))
			}
		}
	}
	return names
}

// isDefault reports whether the value came from the control plane, not from the template or an override.
func (r *run) isDefault(path object.Path, value any) bool {
	if _, isPruned := prunedAbove(r.stored, path); isPruned {
		return true
	}
	written := r.template.Written
	if text(written, "apiVersion") != r.ref.APIVersion || written["stringData"] != nil && path[0].Key == "data" {
		return false
	}
	_, isWritten := path.Get(written)
	stored, _ := path.Get(r.stored)
	return !isWritten && object.Equal(stored, value)
}

// isSameItem reports whether now stands for the list item old, which may have defaults filled in.
func isSameItem(old, now any) bool {
	if name := text(old, "name"); name != "" {
		return name == text(now, "name")
	}
	if len(fields(old)) == 0 || len(fields(now)) == 0 {
		return object.Equal(old, now)
	}
	for key, value := range fields(now) {
		if before, existed := fields(old)[key]; existed && !object.Equal(before, value) {
			return false
		}
	}
	return true
}

func (r *run) itemName(path object.Path, item any) string {
	if name := text(item, "name"); name != "" {
		item = name
	}
	if _, isString := item.(string); isString && !finding.IsSecret(r.stored, path) {
		return finding.Quote(item)
	}
	return path.Name()
}
