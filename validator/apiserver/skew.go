package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A skew is the history of one kind, as far as it separates one release from the imported rules.
type skew struct {
	gates       tree[dated[gate]]
	relaxations tree[dated[relaxation]]
	oldWarnings tree[oldWarning]
	oldDefaults tree[oldDefault]
	newDefaults tree[newDefault]
	tightenings []dated[tightening]
	newWarnings []newWarning
	frozen      []dated[frozen]

	withoutCEL, withoutRatcheting bool
}

type dated[T change] struct {
	change T
	steps  pattern
	since  int
}

// skew is worked out once for each release. All that are newer than the imported rules share one.
func (s *Strategy) skew(release int) *skew {
	release = min(release, later)
	if known := s.skews[release].Load(); known != nil {
		return known
	}
	made := &skew{}
	for since := range later + 1 {
		for _, c := range slices.Concat(history[since], updateHistory[since]) {
			first, last := 0, since-1
			switch c := c.(type) {
			case from:
				first = c.first
			case gatedError:
				first, last = later, later
			}
			if first <= release && release <= last {
				for _, steps := range c.place().in(s.kind, s.isCustom()) {
					c.enter(made, steps, since)
				}
			}
		}
	}
	s.skews[release].Store(made)
	return made
}

// Cover reports whether the rules can speak for a release. An alpha version may have had another shape there.
func (s *Strategy) Cover(release int) bool {
	return release == Release || s.isCustom() || !strings.Contains(s.kind.Version, "alpha")
}

// findingsOn winds the imported rules' errors back to a release, and adds those that only it gives.
func (s *skew) findingsOn(
	doc object.Document, errs field.ErrorList, release int, ignores Ignores,
) (findings []finding.Finding) {
	standing, excused := s.sift(doc, errs)
	findings = wordUnignored(doc, standing, ignores)
	for i := 0; excused != nil && i < len(s.tightenings); i++ {
		if row := &s.tightenings[i]; row.change.effect != nil {
			for _, found := range wordFaults(doc, excused[row]) {
				findings = append(findings, soften(found, row))
			}
		}
	}
	s.relaxations.each(doc, func(row dated[relaxation], at site) {
		objection := row.change.refuses(at, release)
		if objection == "" || slices.ContainsFunc(findings, func(found finding.Finding) bool {
			return found.Path.Within(at.path) && !object.IsCollection(at.value)
		}) {
			return
		}
		since := release + 1
		for since < row.since && row.change.refuses(at, since) != "" {
			since++
		}
		found := row.change.rule.At(slices.Clone(at.path), "%s is refused before Kubernetes 1.%d: %s", at.path.Name(), since,
			objection)
		// The release may not have looked at this part of the object at all.
		if excuse := s.excuse(doc, at.path, objection); excuse == nil {
			findings = append(findings, found)
		} else if excuse.change.effect != nil {
			findings = append(findings, soften(found, excuse))
		}
	})
	return findings
}

// sift finds errors in a document, and sets apart those that the release does not give.
func (s *skew) sift(doc object.Document, errs field.ErrorList) (
	standing []fault, excused map[*dated[tightening]][]fault,
) {
	for _, err := range errs {
		f := locate(doc, err)
		switch row := s.excuse(doc, f.path, f.Detail); {
		case len(errs) > 1 && (f.isNotice() || f.missesWrittenVolume(doc)): // a cascading error, whose cause may be excused
		case row == nil:
			standing = append(standing, f)
		case excused == nil:
			excused = map[*dated[tightening]][]fault{row: {f}}
		default:
			excused[row] = append(excused[row], f)
		}
	}
	return standing, excused
}

// excuse returns the tightening that an error stems from, or nil. Of several, the oldest says most about it.
func (s *skew) excuse(doc object.Document, path object.Path, detail string) *dated[tightening] {
	for i, row := range s.tightenings {
		if !row.steps.covers(path) || !strings.Contains(detail, row.change.detail) {
			continue
		}
		if value, _ := path.Get(doc); row.change.when == nil || row.change.when(site{doc, path, value}) {
			return &s.tightenings[i]
		}
	}
	return nil
}

// soften turns an error that a release does not give into the warning that takes its place.
func soften(found finding.Finding, row *dated[tightening]) finding.Finding {
	const stored = "this release stores the object, but it cannot work"
	warning := row.change.effect.At(found.Path, "%s", found.Message)
	switch {
	case row.since == later:
		return warning.WithHint("Kubernetes 1.%d refuses it while a feature gate is off, and fleetvet does not know "+
			"this release's gates", Release)
	case warning.Rule == finding.ToleratedFault && found.Hint != "":
		return warning.WithHint("%s (%s)", found.Hint, stored)
	case warning.Rule == finding.ToleratedFault:
		return warning.WithHint("mend it all the same: %s", stored)
	}
	return warning.WithHint("mend it before Kubernetes 1.%d, which refuses it", row.since)
}

// withoutNewDefaults takes out of a stored document what a release does not fill in.
func (s *skew) withoutNewDefaults(stored, written object.Document) object.Document {
	s.newDefaults.each(stored, func(row newDefault, at site) {
		at.doc = stored
		if row.undo != nil {
			stored = row.undo(at, written)
		} else if value, _ := at.path.Get(written); value == nil {
			stored = at.path.Delete(stored)
		}
	})
	return stored
}
