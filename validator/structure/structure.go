// Package structure holds a document's keys and types to its schema, and suggests what a typo was meant to be.
package structure

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

var (
	statusPath   = object.NewPath("status")
	metadataPath = object.NewPath("metadata")
)

// Options say how strictly a document is read. The zero value is for what a user has written.
type Options struct {
	// FromServer says that the document has a server's defaults, and that fields of other releases are dropped from it.
	FromServer bool
	// RemovalsOnly is for a record of what a client once sent: only removed and deprecated APIs and fields matter.
	RemovalsOnly bool
	Ignores      apiserver.Ignores
}

// A Checker remembers what it has looked up about fields. Its zero value is ready, and it is safe for concurrent use.
type Checker struct {
	fieldReleases memo.Map[string, []schemas.Release]
	fieldNames    memo.Map[*schemas.Schema, map[string]bool]
}

// A Shape is the faults in a document's keys and types, and the document without them, in which to look for others.
type Shape struct {
	Findings  []finding.Finding
	Corrected object.Document
	// Changed lists every path at which Corrected differs from the document.
	Changed []object.Path
	// Deprecations are those of a document FromServer, which are not among its Findings.
	Deprecations []finding.Finding

	options Options
	// draft edits Corrected until Check returns it.
	draft object.Draft
	// guessed holds the paths of the values that were put right, and lost the faults that could only be left out.
	guessed []object.Path
	lost    []finding.Finding
}

// Check returns the shape of a document of a kind. The error says that the kind's schema cannot be used.
func (c *Checker) Check(subject *schemas.Subject, on schemas.Release, kind *schemas.Kind, options Options) (
	*Shape, error,
) {
	doc := subject.Doc
	violations, err := subject.Check(kind)
	if err != nil {
		return nil, err
	}
	s := &Shape{Corrected: doc, options: options}
	if len(violations) > 1 {
		s.draft = object.Draft{}
	}
	root, _ := kind.Schema() // it has just been read
	for _, violation := range violations {
		path := object.PathIn(doc, violation.Keys)
		value, _ := path.Get(doc)
		switch {
		case violation.Problem == schemas.DeprecatedField && isSetByUser(doc, path):
			found := finding.DeprecatedField.At(path, "%s is deprecated", path.Name()).
				WithHint("%s", strings.TrimPrefix(violation.Detail, "Deprecated: "))
			if options.FromServer {
				s.Deprecations = append(s.Deprecations, found)
			} else {
				s.Findings = append(s.Findings, found)
			}
		case violation.Problem == schemas.UnknownKey:
			releases := c.fieldReleases.Get(kind.String()+" "+path.Pattern(), func() []schemas.Release {
				return upgrade.FieldReleases(kind.API, path.Keys())
			})
			if len(releases) > 0 {
				s.fieldOfOtherReleases(path, value, on, releases)
			} else if !options.RemovalsOnly {
				found, meantPath := c.suggestField(root, s.Corrected, path)
				if s.ignores(found) {
					meantPath = nil // a client that lets the field pass drops it
				}
				s.refuse(found, meantPath, value)
			}
		case violation.Problem != schemas.WrongType, options.RemovalsOnly:
		case path.Within(statusPath) && kind.Custom != nil && kind.Custom.HasStatus:
			// The server prunes a new resource's status, and then discards it unread.
		default:
			if found, meant := suggestType(doc, path, root.At(violation.Keys...), value); meant == nil {
				s.refuse(found, nil, nil)
			} else {
				s.refuse(found, path, meant)
			}
		}
	}
	s.draft = nil
	return s, nil
}

// isSetByUser leaves out the deprecated fields that a server itself fills in.
func isSetByUser(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	mirrored, _ := path.Parent().Child("serviceAccountName").Get(doc)
	return !path.Within(statusPath) && !path.Within(metadataPath) &&
		value != "" && value != false && (path.Last().Key != "serviceAccount" || mirrored == nil)
}

func (s *Shape) fieldOfOtherReleases(path object.Path, value any, on schemas.Release, releases []schemas.Release) {
	key := path.Last().Key
	found := finding.UnknownField.At(path, "%s is not a field before Kubernetes %s", key, releases[0])
	if last := releases[len(releases)-1]; last < on {
		found = finding.RemovedField.At(path, "%s was removed in Kubernetes %s", key, last+1).WithHint("delete it")
	} else if releases[0] <= on {
		found.Message = key + " is not a field on this target, though it is in other releases"
	}
	switch {
	case s.options.FromServer:
		if s.Drop(path); value != nil && !path.Within(statusPath) {
			s.Findings = append(s.Findings, finding.DroppedField.At(path, "%s, so it is dropped", found.Message))
		}
	case !s.options.RemovalsOnly || found.Rule == finding.RemovedField:
		s.refuse(found, nil, nil)
	}
}

func (s *Shape) ignores(found finding.Finding) bool {
	return s.options.Ignores != nil && s.options.Ignores(found)
}

// Drop leaves a field out of Corrected.
func (s *Shape) Drop(path object.Path) {
	if s.Changed = append(s.Changed, path); path.Last().IsIndex {
		s.Corrected = s.draft.Set(s.Corrected, path, nil) // the items after it keep their numbers
	} else {
		s.Corrected = s.draft.Delete(s.Corrected, path)
	}
}

// refuse records a fault, with where its value was meant to go and what it was meant to be, if that is clear.
func (s *Shape) refuse(found finding.Finding, meantPath object.Path, meant any) {
	s.Findings = append(s.Findings, found)
	s.Drop(found.Path)
	// A map that is only guessed at would bring faults of its own.
	if _, hasParent := meantPath.Parent().Get(s.Corrected); meantPath == nil || !hasParent {
		s.lost = append(s.lost, found)
		return
	}
	if s.Corrected = s.draft.Set(s.Corrected, meantPath, meant); !s.ignores(found) {
		s.guessed = append(s.guessed, meantPath)
	}
}

// Independent returns later findings on Corrected, less those that the shape has already said or caused.
func (s *Shape) Independent(later []finding.Finding, keepCascading bool) []finding.Finding {
	if len(s.Findings) == 0 {
		return later
	}
	if !keepCascading {
		later = apiserver.Independent(s.Corrected, later, s.lost, s.options.Ignores)
	}
	guessed, isErrorAt := map[string]bool{}, map[string]bool{}
	for _, path := range s.guessed {
		guessed[path.String()] = true
	}
	for _, said := range s.options.Ignores.Unignored(s.Findings) {
		at := said.Path.String()
		isErrorAt[at] = isErrorAt[at] || said.IsError()
	}
	return slices.DeleteFunc(later, func(found finding.Finding) bool {
		for depth := 0; depth <= len(found.Path) && len(guessed) > 0; depth++ {
			if guessed[found.Path[:depth].String()] {
				return true
			}
		}
		isError, isSaid := isErrorAt[found.Path.String()]
		return isError || isSaid && !found.IsError()
	})
}
