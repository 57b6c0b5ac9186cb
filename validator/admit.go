package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Admit reports what Karmada's control plane says of a Cluster, policy or interpreter, and whether
// it belongs in a fleet. A refused policy does not; a Cluster describes a member whatever its faults.
func (v *Validator) Admit(obj *object.Object, controlPlane Target) bool {
	set := controlPlane.Schemas
	verdict := v.reconsider(obj, Written, set, v.judge.Verdicts(obj.Content, Written, set)[0])
	if karmada.IsPolicy(obj.Ref) {
		verdict.Findings = v.withAdmission(obj, set, verdict.Findings)
		verdict = excusePlaceholders(obj, verdict, func(doc object.Document) []finding.Finding {
			return v.withAdmission(object.New(doc), set, v.judge.Verdicts(doc, Written, set)[0].Findings)
		})
	}
	if verdict.Skipped != nil || verdict.Incomplete != nil {
		v.to.AddGaps(verdict.Gaps, obj.File())
	}
	for _, found := range v.onTarget(obj.Content, Written, controlPlane, verdict.Findings) {
		v.report(obj, found)
	}
	return !karmada.IsPolicy(obj.Ref) || !v.isRefused(obj, verdict.Findings)
}

// isRefused reports whether any of an object's findings is an error that the user does not ignore.
func (v *Validator) isRefused(obj *object.Object, findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(found finding.Finding) bool {
		return found.Severity == finding.Error && !v.to.Ignores(obj, found)
	})
}

// withAdmission adds what Karmada's own admission says of a policy to what its schema says.
func (v *Validator) withAdmission(policy *object.Object, set *schemas.Set, findings []finding.Finding) []finding.Finding {
	findings = slices.DeleteFunc(findings, func(found finding.Finding) bool {
		// The top-level form still works, and has a rule of its own.
		return found.Rule == finding.DeprecatedField && slices.Contains([]string{"spec.overriders", "spec.targetCluster"}, found.Path.String())
	})
	refusals := karmada.Refusals(policy)
	if karmada.IsRewritten(policy.Ref) {
		v.excuseBlanks(policy.Content, findings, refusals, set)
	}
	bySchema := slices.Clone(findings)
	for _, refusal := range refusals {
		if !slices.ContainsFunc(bySchema, func(found finding.Finding) bool { return accountsFor(found, refusal.Path) }) {
			findings = append(findings, refusal)
		}
	}
	return findings
}

// accountsFor reports whether an error is at or below path, or is a misspelt key beside it.
func accountsFor(found finding.Finding, path object.Path) bool {
	isBeside := found.Rule == finding.UnknownField && slices.Equal(found.Path.Parent(), path.Parent())
	return found.Severity == finding.Error && (isBeside || found.Path.Within(path))
}

// excuseBlanks turns into warnings the errors that Karmada's rewriting of a policy does away with.
func (v *Validator) excuseBlanks(policy object.Document, findings, refusals []finding.Finding, set *schemas.Set) {
	root := rootSchema(set, object.RefOf(policy))
	if root == nil || !(Verdict{Findings: findings}).Refused() {
		return
	}
	remaining := v.judge.Verdicts(object.Field[object.Document](rewritten(root, policy)), Written, set)[0].Findings
	remaining = append(remaining, refusals...)
	for i, found := range findings {
		if value, _ := found.Path.Get(policy); found.Severity == finding.Error && (value == nil || value == "") &&
			!slices.ContainsFunc(remaining, func(other finding.Finding) bool {
				return other.Severity == finding.Error && other.Path.Within(found.Path)
			}) {
			findings[i].Rule, findings[i].Severity = finding.PolicyBlank, finding.PolicyBlank.Severity
			findings[i].Hint = "give it a value: Karmada stores the policy with an empty or default one"
		}
	}
}

// rewritten returns a value as it comes back from Go types: a required string
// or struct is there even if it is empty, and an optional empty string is not.
func rewritten(schema *schemas.Schema, value any) any {
	switch node := value.(type) {
	case nil:
		if schema != nil && slices.Equal(schema.Types, []schemas.Type{schemas.String}) {
			return ""
		} else if schema != nil && len(schema.Properties) > 0 {
			return rewritten(schema, object.Document{})
		}
	case []any:
		if schema != nil && schema.Items != nil {
			items := make([]any, len(node))
			for i, item := range node {
				items[i] = rewritten(schema.Item(), item)
			}
			return items
		}
	case object.Document:
		if schema != nil && len(schema.Properties) > 0 {
			fields := object.Document{}
			for key, child := range node {
				if child != nil && child != "" {
					fields[key] = rewritten(schema.Field(key), child)
				}
			}
			for _, key := range schema.Required {
				if fields[key] == nil {
					fields[key] = rewritten(schema.Field(key), nil)
				}
			}
			return fields
		}
	}
	return value
}
