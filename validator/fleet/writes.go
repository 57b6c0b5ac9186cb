package fleet

import (
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// writes tells which step of a delivery last put a value in its place, without going through the steps each time.
type writes struct {
	last *karmada.Revision
	// revisions run from last back to the template, and latest holds an index there for each path that was written.
	revisions []*karmada.Revision
	latest    map[string]int
}

func writesOf(last *karmada.Revision) *writes {
	w := &writes{last: last, latest: map[string]int{}}
	for revision := last; revision != nil; revision = revision.Previous {
		path := disturbed(revision).String()
		if _, isLater := w.latest[path]; !isLater {
			w.latest[path] = len(w.revisions)
		}
		w.revisions = append(w.revisions, revision)
	}
	return w
}

// settled returns the revision since which the key at path, and the type of its value, are as they are in the end.
func (w *writes) settled(path object.Path) *karmada.Revision {
	latest := len(w.revisions) - 1
	for depth := range len(path) + 1 {
		if i, isWritten := w.latest[path[:depth].String()]; isWritten {
			latest = min(latest, i)
		}
	}
	return w.revisions[latest]
}

// disturbed returns the path outside of which a revision's step has changed no key, type or index.
func disturbed(r *karmada.Revision) object.Path {
	if len(r.Wrote) == 0 || r.Wrote[0].Key == "kind" || r.Wrote[0].Key == "apiVersion" {
		return nil
	}
	for depth := 1; depth <= len(r.Wrote); depth++ {
		if old, _ := r.Wrote[:depth].Get(r.Previous.Content); old == nil && !r.Wrote[depth-1].IsIndex {
			return r.Wrote[:depth] // the step may have made the maps on its way
		}
	}
	before, _ := r.Wrote.Parent().Get(r.Previous.Content)
	after, _ := r.Wrote.Parent().Get(r.Content)
	if old := object.Field[[]any](before); len(old) != len(object.Field[[]any](after)) && r.Wrote.Last().Index < len(old) {
		return r.Wrote.Parent()
	}
	return r.Wrote
}
