package apiserver

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Gated returns a finding for each field of doc that a release drops because its feature gate is off.
func (s *Strategy) Gated(doc object.Document, release int) (findings []finding.Finding) {
	s.skew(release).gates.each(doc, func(row dated[gate], at site) {
		gate := row.change
		if saysNothing(at) || gate.when != nil && !gate.when(at) ||
			slices.ContainsFunc(findings, func(above finding.Finding) bool { return at.path.Within(above.Path) }) {
			return
		}
		path := at.path
		if parent, _ := path.Parent().Get(doc); gate.withParent && len(object.Field[object.Document](parent)) == 1 {
			path = path.Parent()
		}
		if unread := s.unreadableAt(at); unread != nil {
			findings = append(findings, unread...)
			return
		}
		found := finding.DroppedField.At(slices.Clone(path), "%s is dropped, because the feature gate %s is off by default",
			at.path.Name(), gate.name)
		if row.since != later {
			found = found.WithHint("the server keeps it from Kubernetes 1.%d on", row.since)
		}
		findings = append(findings, found)
	})
	return findings
}

// saysNothing recognises the empty values that generators write. Other empty maps, such as a selector, have a meaning.
func saysNothing(at site) bool {
	list, isList := at.value.([]any)
	return isList && len(list) == 0 ||
		at.path.Last().Key == "resources" && len(object.Field[object.Document](at.value)) == 0
}

// unreadableAt reports a gated value that the server cannot decode, which it does before it drops anything.
func (s *Strategy) unreadableAt(at site) []finding.Finding {
	alone := at.value
	for _, step := range slices.Backward(at.path) {
		if step.IsIndex {
			alone = []any{alone}
		} else {
			alone = object.Document{step.Key: alone}
		}
	}
	obj, err := Scheme().New(s.kind)
	if err != nil {
		return nil
	}
	var findings []finding.Finding
	for _, unread := range bind(object.Field[object.Document](alone), obj) {
		found := unread.word(at.doc)
		found.Path = slices.Clone(at.path) // the whole of it is to be left out
		findings = append(findings, found)
	}
	return findings
}

// Undropped returns the fields of a document that a release drops from a create, but not from an update.
func (s *Strategy) Undropped(doc object.Document, release int) (paths []object.Path) {
	s.skew(release).gates.each(doc, func(row dated[gate], at site) {
		if row.change.notInUpdates {
			paths = append(paths, slices.Clone(at.path))
		}
	})
	return paths
}
