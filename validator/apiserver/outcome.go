package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An Outcome is the answer of the imported rules, from which that of any release follows.
type Outcome struct {
	strategy *Strategy
	doc      object.Document
	obj      runtime.Object
	unread   []finding.Finding
	errs     field.ErrorList
	warnings []string
}

// Strategy returns the one that gave the outcome.
func (o *Outcome) Strategy() *Strategy { return o.strategy }

// Document returns what was created.
func (o *Outcome) Document() object.Document { return o.doc }

// Object returns the prepared object, which must not be modified.
func (o *Outcome) Object() runtime.Object { return o.obj }

// IsFaultless reports whether the imported rules found nothing, not even what some release lets through.
func (o *Outcome) IsFaultless() bool { return len(o.errs)+len(o.unread) == 0 }

// Findings returns what a release says. The document must be without the fields that are Gated there.
func (o *Outcome) Findings(release int, ignores Ignores) []finding.Finding {
	skew := o.strategy.skew(release)
	rerun := o.in(skew)
	findings := skew.findingsOn(o.doc, rerun.errs, release, ignores)
	if len(o.unread) > 0 {
		findings = append(Independent(o.doc, findings, o.unread, ignores), o.unread...)
	}
	if !ignores.LeavesError(findings) {
		findings = append(findings, wordErrors(o.doc, rerun.blockedCEL())...)
	}
	for i := 0; o.strategy.cel != nil && i < len(findings); i++ {
		findings[i].Reads = o.strategy.cel.reads(o.doc, findings[i])
	}
	if ignores.LeavesError(findings) {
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

// Errors returns those of a release's Findings that come from the imported rules, which an update may not repeat.
func (o *Outcome) Errors(release int, ignores Ignores) []finding.Finding {
	skew := o.strategy.skew(release)
	rerun := o.in(skew)
	standing, _ := skew.sift(o.doc, rerun.errs)
	return wordUnignored(o.doc, standing, ignores)
}

// in runs the rules again where a skew gives them other input, which is rare.
func (o *Outcome) in(s *skew) *Outcome {
	strategy, doc, differs := o.strategy, o.doc, false
	if s.withoutCEL && len(o.errs) > 0 {
		strategy, differs = strategy.withoutCEL(), true
	}
	s.oldDefaults.each(o.doc, func(row oldDefault, at site) {
		at.doc = doc
		if filled := row.fill(at); filled != nil {
			doc, differs = filled, true
		}
	})
	if differs {
		if rerun, err := strategy.Create(doc); err == nil {
			return rerun
		}
	}
	return o
}

// allWarnings also asks for the warnings on an object that only newer releases refuse.
func (o *Outcome) allWarnings() (warnings []string) {
	if len(o.errs) == 0 || o.strategy.rest == nil {
		return o.warnings
	}
	defer func() { _ = recover() }() // upstream's warnings may count on a valid object
	return o.strategy.rest.WarningsOnCreate(o.strategy.request, o.obj)
}

// Stored returns the object as a release would hand it back in apiVersion.
// For a custom resource only the apiVersion itself is converted.
func (o *Outcome) Stored(apiVersion string, release int) (object.Document, error) {
	skew := o.strategy.skew(release)
	obj := o.in(skew).obj.DeepCopyObject()
	if err := addDefaultTolerations(obj); err != nil {
		return nil, err
	}
	if o.strategy.rest != nil {
		o.strategy.rest.Canonicalize(obj)
	}
	stored, err := o.strategy.encode(obj, apiVersion)
	if err != nil {
		return nil, err
	}
	return object.NewPath("metadata", "resourceVersion").Set(skew.withoutNewDefaults(stored, o.doc), "1"), nil
}
