package apiserver

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Cover reports whether the rules can speak for a release. An alpha version may have had another shape there.
func (r *Strategy) Cover(release int) bool {
	return release == Release || r.withoutCEL != nil || !strings.Contains(r.kind.Version, "alpha")
}

// Gated returns a finding for each field of doc that a release drops because its feature gate is off.
func (r *Strategy) Gated(doc object.Document, release int) (findings []finding.Finding) {
	r.skew(release).gates.each(doc, func(row dated[gate], at site) {
		gate := row.change
		if saysNothing(at) || gate.when != nil && !gate.when(at) ||
			slices.ContainsFunc(findings, func(above finding.Finding) bool { return at.path.Within(above.Path) }) {
			return
		}
		path := at.path
		if parent, _ := path.Parent().Get(doc); gate.withParent && len(object.Field[object.Document](parent)) == 1 {
			path = path.Parent()
		}
		if unread := r.unreadableAt(at); unread != nil {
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
func (r *Strategy) unreadableAt(at site) []finding.Finding {
	alone := at.value
	for _, step := range slices.Backward(at.path) {
		if step.IsIndex {
			alone = []any{alone}
		} else {
			alone = object.Document{step.Key: alone}
		}
	}
	obj, err := scheme().New(r.kind)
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

// Ignores picks the findings that the user has chosen not to see. It may be nil.
type Ignores func(finding.Finding) bool

// Unignored returns the other findings, which are the only ones that may hold back their effects.
func (ignores Ignores) Unignored(findings []finding.Finding) []finding.Finding {
	if ignores == nil {
		return findings
	}
	return slices.DeleteFunc(slices.Clone(findings), ignores)
}

// Findings returns what a release says. The document must be without the fields that are Gated there.
func (o *Outcome) Findings(release int, ignores Ignores) []finding.Finding {
	skew := o.rules.skew(release)
	rerun := o.in(skew)
	findings := skew.findingsOn(o.doc, rerun.errs, release, ignores)
	if len(o.unread) > 0 {
		findings = append(Independent(o.doc, findings, o.unread, ignores), o.unread...)
	}
	isError := func(found finding.Finding) bool { return found.Severity == finding.Error }
	if !slices.ContainsFunc(ignores.Unignored(findings), isError) {
		findings = append(findings, wordErrors(o.doc, rerun.blockedCEL())...)
	}
	for i := 0; o.rules.cel != nil && i < len(findings); i++ {
		findings[i].Reads = o.rules.cel.reads(o.doc, findings[i])
	}
	if slices.ContainsFunc(ignores.Unignored(findings), isError) {
		return findings
	}
	for _, warning := range rerun.allWarnings() {
		if !appliesTo(release, warning) ||
			slices.ContainsFunc(skew.newWarnings, func(row newWarning) bool { return strings.Contains(warning, row.text) }) {
			continue
		}
		found := wordWarning(o.doc, warning)
		if !slices.ContainsFunc(findings, func(other finding.Finding) bool {
			return other.Rule == finding.ToleratedFault && slices.Equal(other.Path, found.Path)
		}) {
			findings = append(findings, found)
		}
	}
	skew.oldWarnings.each(o.doc, func(row oldWarning, at site) {
		if text := row.warns(at); text != "" {
			findings = append(findings, finding.ServerWarning.At(slices.Clone(at.path), "%s: %s", at.path.Name(), text))
		}
	})
	return append(findings, o.nodePortWarnings()...)
}

// in runs the rules again where a skew gives them other input, which is rare.
func (o *Outcome) in(s *skew) *Outcome {
	rules, doc, differs := o.rules, o.doc, false
	if s.withoutCEL && len(o.errs) > 0 {
		rules, differs = rules.withoutCEL(), true
	}
	s.oldDefaults.each(o.doc, func(row oldDefault, at site) {
		at.doc = doc
		if filled := row.fill(at); filled != nil {
			doc, differs = filled, true
		}
	})
	if differs {
		if rerun, err := rules.Create(doc); err == nil {
			return rerun
		}
	}
	return o
}

// allWarnings also asks for the warnings on an object that only newer releases refuse.
func (o *Outcome) allWarnings() (warnings []string) {
	if len(o.errs) == 0 || o.rules.strategy == nil {
		return o.warnings
	}
	defer func() { _ = recover() }() // upstream's warnings may count on a valid object
	return o.rules.strategy.WarningsOnCreate(o.rules.request, o.obj)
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
	warning := row.change.effect.At(found.Path, "%s", found.Message)
	switch {
	case row.since == later:
		return warning.WithHint("Kubernetes 1.%d refuses it while a feature gate is off, and fleetvet does not know "+
			"this release's gates", Release)
	case warning.Rule == finding.ToleratedFault:
		return warning.WithHint("%s: this release stores the object, but it cannot work",
			cmp.Or(strings.TrimSuffix(found.Hint, "?"), "mend it all the same"))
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
