package validator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// A Mode says how an object reaches the server, which decides what can be wrong with it.
type Mode int

const (
	// Written is a strict create, as by kubectl.
	Written Mode = iota
	// Delivered is Karmada's create on a member, which drops the fields that it does not have.
	Delivered
	// Stored is an object that a server already holds. One of a built-in kind may rightly fail create rules.
	Stored
	// Applied is a record of what a client once sent. Only removed and deprecated APIs and fields matter.
	Applied
)

// A Verdict is what one set of schemas says of one document. Its findings have no location or targets yet.
type Verdict struct {
	Findings []finding.Finding
	// Excused holds the findings of the document as it is written that a placeholder's value may mend.
	Excused []finding.Finding
	finding.Gaps
	// Outcome is the server's answer; nil if its rules were not run.
	Outcome *apiserver.Outcome
}

// Refused reports whether the verdict holds an error.
func (v Verdict) Refused() bool {
	return slices.ContainsFunc(v.Findings, func(found finding.Finding) bool { return found.Severity == finding.Error })
}

// A Judge says what servers would say of documents. It remembers each kind's compiled
// rules. Its zero value is ready, and it is safe for concurrent use.
type Judge struct {
	// IgnoreMissingSchemas makes a kind with no schema skipped, not incomplete.
	IgnoreMissingSchemas bool

	builtIn     memo[[2]string, *apiserver.Strategy]
	custom      memo[customUse, customRules]
	deprecation memo[kindOnRelease, []finding.Finding]
	fieldAges   memo[string, []schemas.Release]
	fieldNames  memo[*schemas.Schema, map[string]bool]
	definitions definitions
}

type kindOnRelease struct {
	kind    *schemas.Kind
	release schemas.Release
}

// Verdicts judges a document against each set, and does the work that they have in common once.
func (j *Judge) Verdicts(doc object.Document, mode Mode, sets ...*schemas.Set) []Verdict {
	return j.verdicts(doc, mode, nil, sets)
}

// soundDocuments holds, for each kind, an earlier delivery of the same template whose keys and types were right.
// Deliveries share most of their parts, and those need not be looked at again.
type soundDocuments map[*schemas.Kind]object.Document

func (j *Judge) verdicts(doc object.Document, mode Mode, sound soundDocuments, sets []*schemas.Set) []Verdict {
	h := hearing{judge: j, doc: doc, obj: object.RefOf(doc), mode: mode, sound: sound}
	verdicts := make([]Verdict, len(sets))
	for i, set := range sets {
		if first := slices.Index(sets, set); first < i {
			verdicts[i] = verdicts[first]
			continue
		}
		verdicts[i] = h.verdict(set)
		for k := range verdicts[i].Findings {
			verdicts[i].Findings[k].Object = h.obj
		}
	}
	return verdicts
}

// A hearing is the judging of one document.
type hearing struct {
	judge    *Judge
	doc      object.Document
	obj      object.Ref
	mode     Mode
	outcomes []sharedOutcome
	// sound is nil unless doc is a delivery.
	sound soundDocuments
	// ignores is nil unless the user ignores one of the document's errors.
	ignores apiserver.Ignores
	// reportsEchoes keeps the faults that follow from others, to list every field that must change.
	reportsEchoes bool
}

func (h *hearing) api() schemas.API {
	return schemas.API{APIVersion: h.obj.APIVersion, Kind: h.obj.Kind}
}

func (h *hearing) kindGap(format string, args ...any) []finding.Gap {
	return []finding.Gap{{Source: h.api().String(), Reason: fmt.Sprintf(format, args...)}}
}

func (h *hearing) objectGap(format string, args ...any) []finding.Gap {
	return []finding.Gap{{Source: h.obj.String(), Reason: fmt.Sprintf(format, args...)}}
}

// unchecked is the verdict on a document for which there is no usable schema.
func (h *hearing) unchecked(format string, args ...any) Verdict {
	return Verdict{Gaps: finding.Gaps{Incomplete: h.kindGap(format, args...), NoSchema: true}}
}

func (h *hearing) verdict(set *schemas.Set) Verdict {
	kind, err := set.Lookup(h.obj.APIVersion, h.obj.Kind)
	if err != nil {
		return h.unchecked("its schema could not be read: %v", err)
	}
	if kind != nil && kind.Custom != nil && h.judge.isRefusedCRD(kind.Custom.CRD, set) {
		return h.unchecked("the server would refuse its CRD, %s", object.RefOf(kind.Custom.CRD).Name)
	}
	if kind == nil || !kind.Served() {
		return h.unserved(set, kind)
	}
	verdict := h.served(set, kind)
	if h.mode == Stored {
		return verdict // the version that an object is listed by says nothing of how it was applied
	}
	for _, found := range h.judge.deprecation.get(kindOnRelease{kind, set.Release}, func() []finding.Finding {
		if found, isDeprecated := upgrade.Deprecated(set, kind); isDeprecated {
			return []finding.Finding{found}
		}
		return nil
	}) {
		verdict.Findings = append(verdict.Findings, h.withMigration(set, found))
	}
	return verdict
}

// unserved is step 1, for a kind that the target lacks.
func (h *hearing) unserved(set *schemas.Set, kind *schemas.Kind) Verdict {
	found, isWrong := upgrade.Unserved(set, h.api(), kind)
	if current := set.Preferred(h.obj.Group(), h.obj.Kind); h.mode == Applied && kind == nil && current != nil && current.Custom != nil {
		// The version was once applied, so it is no slip of the pen.
		found = finding.RemovedAPI.At(found.Path, "%s is not served: its CRD no longer has that version", h.api()).WithHint("use %s", current.APIVersion)
	}
	switch {
	case h.mode == Applied && (!isWrong || found.Rule == finding.UnknownKind):
		return Verdict{}
	case !isWrong:
		return h.withoutSchema(set)
	case h.mode == Stored && upgrade.Successor(set, h.obj.APIVersion, h.obj.Kind) != nil:
		return Verdict{} // the server converts what it stores
	}
	var verdict Verdict
	if found = h.withMigration(set, found); h.ignores != nil && h.ignores(found) {
		verdict = h.asIfServed(set, kind)
	}
	verdict.Findings = append(verdict.Findings, found)
	return verdict
}

// withoutSchema is for a kind that may have a CRD. A typo for a kind that has a schema is never merely skipped.
func (h *hearing) withoutSchema(set *schemas.Set) Verdict {
	meant := upgrade.Closest(set, h.api())
	isTypo := meant != nil && finding.IsTypo(h.obj.Kind, meant.Kind) &&
		(finding.IsTypo(h.obj.Group(), meant.Group()) || !strings.Contains(h.obj.Group(), "."))
	const advice = "no schema: add its CRD to the input, or give --schema-location or --context"
	switch {
	case h.judge.IgnoreMissingSchemas && !isTypo:
		return Verdict{Gaps: finding.Gaps{Skipped: h.kindGap("no schema"), NoSchema: true}}
	case meant != nil:
		return h.unchecked("%s; or did you mean %s?", advice, meant)
	}
	return h.unchecked(advice)
}

// asIfServed checks the rest of a document whose unserved API the user ignores, on the last release that has the API.
func (h *hearing) asIfServed(set *schemas.Set, kind *schemas.Kind) Verdict {
	if releases := schemas.CatalogReleases(h.obj.APIVersion, h.obj.Kind); kind == nil && len(releases) > 0 {
		set = schemas.Catalog(releases[len(releases)-1])
		kind, _ = set.Lookup(h.obj.APIVersion, h.obj.Kind)
	}
	if kind == nil {
		return Verdict{Gaps: finding.Gaps{Skipped: h.kindGap("no schema"), NoSchema: true}}
	}
	return h.served(set, kind)
}

// withMigration adds to a finding about an old apiVersion which fields its successor would refuse.
func (h *hearing) withMigration(set *schemas.Set, found finding.Finding) finding.Finding {
	successor := upgrade.Successor(set, h.obj.APIVersion, h.obj.Kind)
	// A field manager's record holds no values to judge.
	if successor == nil || found.Rule == finding.UnknownKind || h.mode == Applied && object.Field[any](h.doc, "metadata", "name") == nil {
		return found
	}
	moved := hearing{judge: h.judge, doc: object.NewPath("apiVersion").Set(h.doc, successor.APIVersion), obj: h.obj, mode: Written}
	moved.obj.APIVersion, moved.reportsEchoes = successor.APIVersion, true
	verdict := moved.served(set, successor)
	var fields []string
	for _, fault := range verdict.Findings {
		if name := anyIndex(fault.Path); fault.Severity == finding.Error && !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	switch {
	case len(fields) > 0:
		found.Hint += ", and change " + strings.Join(fields, ", ")
	case verdict.Incomplete == nil:
		found.Hint += ", under which the object is valid as it stands"
	}
	return found
}

// anyIndex writes a path so that it stands for every item of its lists.
func anyIndex(path object.Path) string {
	path = slices.Clone(path)
	for i := range path {
		path[i].Index = 0
	}
	return strings.ReplaceAll(path.String(), "[0]", "[]")
}
