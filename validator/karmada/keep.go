package karmada

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// KeepKey has no meaning to anything. It keeps a map from being empty, which the API server would not store.
const KeepKey = "fleetvet.io/keep"

// WithNeededMaps returns the stored template with an inert entry in each map of labels or annotations for lack of which
// an override fails, and those failures. For an update it leaves alone the maps that cannot change.
func (f *Fleet) WithNeededMaps(t Template, isUpdate bool) (_ object.Document, fixed []Note) {
	for {
		deliveries, _ := f.Deliver(t, Options{})
		before := len(fixed)
		for _, delivery := range deliveries {
			path := neededMap(delivery.Failure, t.Stored)
			if path == nil || isUpdate && isFrozen(t.Stored, path) {
				continue
			}
			failure := *delivery.Failure
			failure.Path = path
			fixed = append(fixed, failure)
		}
		if len(fixed) == before {
			return t.Stored, fixed
		}
		for _, failure := range fixed[before:] {
			t.Stored = failure.Path.Child(KeepKey).Set(t.Stored, "true")
		}
	}
}

// neededMap returns the empty map of labels or annotations that a failed step was to add a key to, or nil.
func neededMap(failure *Note, doc object.Document) object.Path {
	if failure == nil || failure.Rule != finding.MissingParent || failure.Step == nil || failure.Step.Patch == nil {
		return nil
	}
	tokens := failure.Step.Patch.Tokens()
	n := len(tokens)
	if n < 3 || tokens[n-3] != "metadata" || tokens[n-2] != "labels" && tokens[n-2] != "annotations" {
		return nil
	}
	path := object.PathIn(doc, tokens[:n-3])
	owner, _ := path.Get(doc)
	if fields(owner) == nil || len(fields(owner, tokens[n-3:n-1]...)) > 0 {
		return nil
	}
	return path.Child(tokens[n-3 : n-1]...)
}

func isFrozen(doc object.Document, path object.Path) bool {
	return text(doc, "kind") == "Job" && path.Within(specPath) || slices.Contains(path.Keys(), "volumeClaimTemplates")
}

// WithKeptMaps returns an update with the inert entries of the old object, where it would leave their maps empty.
// To drop one would restart the pods, or be refused.
func WithKeptMaps(doc, old object.Document) object.Document {
	object.Walk(old, func(path object.Path, _ any) {
		if len(path) < 3 || path.Last().Key != KeepKey || path[len(path)-3].Key != "metadata" {
			return
		}
		owner, _ := path[:len(path)-3].Get(doc)
		if entries, _ := path.Parent().Get(doc); fields(owner) != nil && len(fields(entries)) == 0 {
			doc = path.Set(doc, "true")
		}
	})
	return doc
}
