package fleet

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Admission returns, for a Request's Webhook, what a release of Karmada adds to an API server's
// findings on one of its own objects. It is nil for any other kind.
func Admission(
	ctx context.Context, v *validator.Validator, release karmada.Release, set *schemas.Set, ref object.Ref,
) validator.Webhook {
	if !karmada.HasAdmissionRules(ref) {
		return nil
	}
	return func(policy object.Document, findings []finding.Finding) []finding.Finding {
		findings = slices.DeleteFunc(findings, func(found finding.Finding) bool {
			// The top-level form still works, and has a rule of its own.
			return release.StillAccepts(policy, found) || found.Rule == finding.DeprecatedField &&
				slices.Contains([]string{"spec.overriders", "spec.targetCluster"}, found.Path.String())
		})
		denials := release.Validate(object.New(policy))
		if root := rootSchema(set, ref); root != nil && karmada.IsRewritten(ref) && finding.HasError(findings) {
			request := validator.Request{Object: object.New(object.Field[object.Document](rewritten(root, policy)))}
			excuseBlanks(policy, findings, slices.Concat(v.ValidateOn(ctx, set, request).Findings, denials))
		}
		return append(findings, slices.DeleteFunc(denials, func(denial finding.Finding) bool {
			return slices.ContainsFunc(findings, func(found finding.Finding) bool { return accountsFor(found, denial.Path) })
		})...)
	}
}

// accountsFor reports whether an error is at or below path, or is a misspelt key beside it.
func accountsFor(found finding.Finding, path object.Path) bool {
	isBeside := found.Rule == finding.UnknownField && slices.Equal(found.Path.Parent(), path.Parent())
	return found.Severity == finding.Error && (isBeside || found.Path.Within(path))
}

// excuseBlanks turns into warnings the errors that Karmada's rewriting of a policy does away with.
func excuseBlanks(policy object.Document, findings, remaining []finding.Finding) {
	for i, found := range findings {
		remains := func(other finding.Finding) bool { return other.IsError() && other.Path.Within(found.Path) }
		value, _ := found.Path.Get(policy)
		if found.IsError() && (value == nil || value == "") && !slices.ContainsFunc(remaining, remains) {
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
