package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

var (
	statusPath   = object.NewPath("status")
	metadataPath = object.NewPath("metadata")
)

// A structure is the result of step 2: the faults in a document's keys and
// types, and the document without them, on which step 3 can look for others.
type structure struct {
	findings []finding.Finding
	mended   object.Document
	// changed lists every path at which mended differs from the document.
	changed []object.Path
	// guessed holds the values that were put right, and lost the faults that could only be left out.
	guessed []guess
	lost    []finding.Finding
}

// A guess is where a value was put, and the fault that it mends.
type guess struct {
	path  object.Path
	cause finding.Finding
}

func (s *structure) drop(path object.Path) {
	s.changed = append(s.changed, path)
	if path.Last().IsIndex {
		s.mended = path.Set(s.mended, nil) // the items after it keep their numbers
	} else {
		s.mended = path.Delete(s.mended)
	}
}

// refuse records a fault, with where its value was meant to go and what it was meant to be, if that is clear.
func (s *structure) refuse(found finding.Finding, meantPath object.Path, meant any) {
	s.findings = append(s.findings, found)
	s.drop(found.Path)
	if meantPath == nil {
		s.lost = append(s.lost, found)
		return
	}
	if _, written := meantPath.Parent().Get(s.mended); !written {
		s.lost = append(s.lost, found) // a map that is only guessed at would bring faults of its own
		return
	}
	s.mended = meantPath.Set(s.mended, meant)
	s.guessed = append(s.guessed, guess{meantPath, found})
}

// without returns the later step's findings less those that this step has already said, or caused.
func (s *structure) without(later []finding.Finding, keepEchoes bool, ignores apiserver.Ignores) []finding.Finding {
	if len(s.findings) == 0 {
		return later
	}
	if !keepEchoes {
		later = apiserver.Independent(s.mended, later, s.lost, ignores)
	}
	earlier := ignores.Unignored(s.findings)
	return slices.DeleteFunc(later, func(found finding.Finding) bool {
		return slices.ContainsFunc(s.guessed, func(g guess) bool { return found.Path.Within(g.path) && (ignores == nil || !ignores(g.cause)) }) ||
			slices.ContainsFunc(earlier, func(earlier finding.Finding) bool {
				return slices.Equal(earlier.Path, found.Path) && (earlier.Severity == finding.Error || found.Severity != finding.Error)
			})
	})
}

// checkStructure is step 2.
func (h *hearing) checkStructure(set *schemas.Set, kind *schemas.Kind) (*structure, error) {
	violations, err := kind.CheckChanges(h.doc, h.sound[kind])
	if err != nil {
		return nil, err
	}
	if h.sound != nil && !slices.ContainsFunc(violations, func(v schemas.Violation) bool { return v.Problem != schemas.DeprecatedField }) {
		h.sound[kind] = h.doc
	}
	shape := &structure{mended: h.doc}
	root, _ := kind.Schema() // Check has read it
	for _, violation := range violations {
		path := object.PathIn(h.doc, violation.Keys)
		switch violation.Problem {
		case schemas.DeprecatedField:
			if h.reportsDeprecated(path) {
				shape.findings = append(shape.findings, finding.DeprecatedField.At(path, "%s is deprecated", path.Name()).WithHint("%s", violation.Detail))
			}
		case schemas.UnknownKey:
			h.unknownKey(shape, set, root, path)
		case schemas.WrongType:
			// The server prunes a new resource's status, and then discards it unread.
			if h.mode == Applied {
				shape.drop(path)
			} else if !path.Within(statusPath) || kind.Custom == nil || !kind.Custom.HasStatus {
				h.wrongType(shape, root.At(violation.Keys...), path)
			}
		default:
		}
	}
	return shape, nil
}

// reportsDeprecated leaves out the deprecated fields that a server itself fills in.
func (h *hearing) reportsDeprecated(path object.Path) bool {
	if h.mode == Stored || h.mode == Delivered || path.Within(statusPath) || path.Within(metadataPath) {
		return false
	}
	value, _ := path.Get(h.doc)
	mirrored, _ := path.Parent().Child("serviceAccountName").Get(h.doc)
	return value != "" && value != false && (path.Last().Key != "serviceAccount" || mirrored == nil)
}

func (h *hearing) unknownKey(shape *structure, set *schemas.Set, root *schemas.Schema, path object.Path) {
	key := path.Last().Key
	releases := h.judge.fieldAges.get(h.api().String()+" "+anyIndex(path), func() []schemas.Release {
		return upgrade.FieldReleases(h.api(), path.Keys())
	})
	if len(releases) == 0 {
		if h.mode == Applied {
			return
		}
		value, _ := path.Get(h.doc)
		found, meantPath := h.judge.suggestField(root, shape.mended, path)
		if h.ignores != nil && h.ignores(found) {
			meantPath = nil // a client that lets the field pass drops it
		}
		shape.refuse(found, meantPath, value)
		return
	}
	found := finding.UnknownField.At(path, "%s is not a field before Kubernetes %s", key, releases[0])
	if last := releases[len(releases)-1]; last < set.Release {
		found = finding.RemovedField.At(path, "%s was removed in Kubernetes %s", key, last+1).WithHint("delete it")
	} else if releases[0] <= set.Release {
		found.Message = key + " is not a field on this target, though it is in other releases"
	}
	value, _ := path.Get(h.doc)
	switch {
	case h.mode == Written:
		shape.refuse(found, nil, nil)
	case h.mode == Applied && found.Rule == finding.RemovedField:
		shape.findings = append(shape.findings, found)
	case h.mode != Applied:
		shape.drop(path)
		if value != nil && !path.Within(statusPath) {
			shape.findings = append(shape.findings, finding.DroppedField.At(path, "%s, so it is dropped", found.Message))
		}
	}
}

func (h *hearing) wrongType(shape *structure, wanted *schemas.Schema, path object.Path) {
	value, _ := path.Get(h.doc)
	if wanted == nil {
		shape.refuse(finding.WrongType.At(path, "%s may not be %s", path.Name(), finding.Describe(h.doc, path, value)), nil, nil)
		return
	}
	found, meant := suggestType(h.doc, path, wanted, value)
	if meant == nil {
		shape.refuse(found, nil, nil)
	} else {
		shape.refuse(found, path, meant)
	}
}
