package karmada

import (
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// silentChanges reports what Karmada undoes or loses after the last override.
func (r *run) silentChanges(last *Revision, sent object.Document) (notes []*Note) {
	for revision := last; revision.Step != nil; revision = revision.Previous {
		if _, isSent := revision.Wrote.Get(sent); isSent || revision.Step.Patch == nil {
			continue
		}
		if _, isLeft := revision.Wrote.Get(last.Content); !isLeft {
			continue
		}
		if pruned, isPruned := prunedAbove(last.Content, revision.Wrote); isPruned {
			found := finding.IdleOverride.At(revision.Wrote,
				"the override has no effect: Karmada removes %s after the overrides have run", pruned)
			notes = append(notes, revision.Step.Note(revision.Step.pathAt, found))
		}
	}
	if !last.patched {
		return notes
	}
	for _, path := range []object.Path{{{Key: "apiVersion"}}, {{Key: "kind"}}, metadataPath.Child("namespace"),
		metadataPath.Child("name")} {
		if !isSame(path, r.stored, last.Content) {
			notes = append(notes, last.LastChange(path).Blame(finding.OverrideLoses.At(path,
				"the override changes %s, so Karmada can no longer collect the object's status", path)))
		}
	}
	return slices.Concat(notes, r.wipedEntries(last, labelsPath), r.wipedEntries(last, annotationsPath))
}

// wipedEntries reports a value that is not a string among the labels or annotations at path.
func (r *run) wipedEntries(last *Revision, path object.Path) (notes []*Note) {
	value, _ := path.Get(last.Content)
	entries, isMap := value.(object.Document)
	wiped := func(at object.Path, wanted string, value any) finding.Finding {
		return finding.MetadataWiped.At(at, "%s must be %s, but the override sets %s: Karmada silently sends none of the %s",
			at.Name(), wanted, finding.Describe(r.stored, at, value), path.Name())
	}
	if !isMap && value != nil && !last.Keeps(path) {
		return append(notes, last.LastChange(path).Blame(wiped(path, "a map", value)))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		cause := last.LastChange(path.Child(key))
		if entries[key] == nil && !r.fleet.release.has(readsNullAsEmpty) {
			cause = last.lastWrite(path.Child(key))
		} else if isText(entries[key]) {
			continue
		}
		if cause.Step == nil {
			continue
		}
		found := wiped(path.Child(key), "a string", entries[key])
		switch entries[key].(type) {
		case bool, int64, float64:
			found.Hint, found.Fix = "put the value in quotes", &finding.SuggestedFix{Action: finding.QuoteValue}
		}
		notes = append(notes, cause.Blame(found))
	}
	return notes
}

// withoutNulled returns what is sent less the labels or annotations that an older release loses over a null.
func (r *run) withoutNulled(sent, overridden object.Document) object.Document {
	if r.fleet.release.has(readsNullAsEmpty) {
		return sent
	}
	for _, path := range []object.Path{labelsPath, annotationsPath} {
		if entries, _ := path.Get(overridden); slices.Contains(slices.Collect(maps.Values(fields(entries))), nil) {
			sent = path.Delete(sent)
		}
	}
	return sent
}
