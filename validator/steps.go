package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// served runs steps 2 and 3, the schema and the server's rules, on a kind that the target serves.
func (h *hearing) served(set *schemas.Set, kind *schemas.Kind) Verdict {
	shape, err := h.checkStructure(set, kind)
	if err != nil {
		return h.unchecked("its schema could not be used: %v", err)
	}
	verdict := Verdict{Findings: shape.findings}
	if kind.Abridged && h.mode != Applied {
		verdict.Skipped = h.kindGap("its CRD's defaults and some of its rules: OpenAPI v2 lacks them, so give the CRD itself or the right to list CRDs")
	}
	if h.mode == Applied || h.mode == Stored && kind.Custom == nil {
		return verdict
	}
	rules, err := h.judge.rulesOf(kind, h.mode)
	if err != nil {
		verdict.Incomplete = h.kindGap("its CRD could not be used: %v", err)
		return verdict
	}
	var later []finding.Finding
	if rules == nil || !rules.Cover(int(set.Release)) || h.outgrowsRules(set, kind, &verdict) {
		later = h.checkConstraints(kind, shape, &verdict)
	} else if later, verdict.Outcome, err = h.checkRules(set, rules, shape); err != nil {
		verdict.Incomplete = h.objectGap("%v", err)
	}
	verdict.Findings = append(verdict.Findings, shape.without(later, h.reportsEchoes, h.ignores)...)
	return verdict
}

// outgrowsRules reports whether a document uses something that is newer than the imported rules, which would misjudge it.
func (h *hearing) outgrowsRules(set *schemas.Set, kind *schemas.Kind, verdict *Verdict) bool {
	if set.Release <= apiserver.Release || kind.Custom != nil {
		return false
	}
	if known, _ := schemas.Catalog(schemas.Newest).Lookup(kind.APIVersion, kind.Kind); known != nil {
		unknown, _ := known.Check(h.doc)
		values, _ := known.CheckConstraints(h.doc)
		ownUnknown, _ := kind.Check(h.doc)
		ownValues, _ := kind.CheckConstraints(h.doc)
		if countNovel(unknown, values) <= countNovel(ownUnknown, ownValues) {
			return false
		}
	}
	verdict.Incomplete = h.objectGap("checked by its schema alone: it uses what is newer than the rules of Kubernetes %s", schemas.Newest)
	return true
}

func countNovel(lists ...[]schemas.Violation) (count int) {
	for _, violation := range slices.Concat(lists...) {
		if violation.Problem == schemas.UnknownKey || violation.Problem == schemas.NotInEnum {
			count++
		}
	}
	return count
}

// checkRules is step 3.
func (h *hearing) checkRules(set *schemas.Set, rules *apiserver.Strategy, shape *structure) (_ []finding.Finding, _ *apiserver.Outcome, err error) {
	defer apiserver.Survive(&err)
	gated := rules.Gated(shape.mended, int(set.Release))
	for _, found := range gated {
		shape.drop(found.Path)
	}
	outcome, err := h.create(rules, shape)
	if err != nil {
		return gated, nil, err
	}
	return append(gated, outcome.Findings(int(set.Release), h.ignores)...), outcome, nil
}

// A sharedOutcome serves every release on which the same fields of a document are left.
type sharedOutcome struct {
	rules   *apiserver.Strategy
	changed []object.Path
	outcome *apiserver.Outcome
}

func (h *hearing) create(rules *apiserver.Strategy, shape *structure) (*apiserver.Outcome, error) {
	if defined := h.judge.definitions.of(h.doc); defined != nil && len(shape.changed) == 0 {
		return defined.create(rules)
	}
	for _, shared := range h.outcomes {
		if shared.rules == rules && slices.EqualFunc(shared.changed, shape.changed, slices.Equal) {
			return shared.outcome, nil
		}
	}
	outcome, err := rules.Create(shape.mended)
	if err == nil {
		h.outcomes = append(h.outcomes, sharedOutcome{rules, shape.changed, outcome})
	}
	return outcome, err
}

// checkConstraints stands in for step 3 where a schema is all that there is.
func (h *hearing) checkConstraints(kind *schemas.Kind, shape *structure, verdict *Verdict) (findings []finding.Finding) {
	violations, err := kind.CheckConstraints(shape.mended)
	if err != nil {
		verdict.Incomplete = h.kindGap("its schema could not be used: %v", err)
	}
	if kind.UnrunRules {
		verdict.Skipped = h.kindGap("its CEL rules: a JSON Schema cannot run them, so give the CRD itself")
	}
	for _, violation := range violations {
		path := object.PathIn(shape.mended, violation.Keys)
		value, _ := path.Get(shape.mended)
		switch {
		case path.Within(statusPath), value == "" && schemas.IsBuiltInGroup(kind.Group()):
			// The server ignores a new object's status, and takes an empty string as unset.
		case violation.Problem == schemas.MissingKey && kind.Abridged:
			verdict.Incomplete = h.objectGap("%s is required, unless its CRD has a default, which OpenAPI v2 does not tell", path)
		case violation.Problem == schemas.MissingKey:
			findings = append(findings, finding.MissingField.At(path, "%s is required", path.Name()))
		case violation.Problem == schemas.NotInEnum:
			choices := violation.Detail
			found := finding.UnsupportedValue.At(path, "%s must be one of %s, but is %s", path.Name(), choices, finding.Describe(h.doc, path, value))
			found.Choices = violation.Choices
			findings = append(findings, apiserver.SuggestValue(found, finding.Quote(value), choices))
		default:
			findings = append(findings, finding.InvalidValue.At(path, "%s is invalid: %s", path.Name(), violation.Detail))
		}
	}
	return append(findings, apiserver.MetadataFaults(shape.mended)...)
}

type customUse struct {
	kind   *schemas.Kind
	stored bool
}

type customRules struct {
	rules *apiserver.Strategy
	err   error
}

// rulesOf returns nil for a kind that has no rules.
func (j *Judge) rulesOf(kind *schemas.Kind, mode Mode) (*apiserver.Strategy, error) {
	if kind.Custom == nil {
		return j.builtIn.get([2]string{kind.APIVersion, kind.Kind}, func() *apiserver.Strategy {
			return apiserver.BuiltIn(kind.APIVersion, kind.Kind)
		}), nil
	}
	custom := j.custom.get(customUse{kind, mode == Stored}, func() customRules {
		crd := kind.Custom.CRD
		if mode == Stored {
			crd = forStored(crd)
		}
		rules, err := apiserver.Custom(crd, kind.Version())
		return customRules{rules, err}
	})
	return custom.rules, custom.err
}
