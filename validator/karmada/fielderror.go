package karmada

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// word puts one of Karmada's errors at the line to edit, where it names a whole list or map, and adds the next step.
// It reports false for an error that this release does not make.
func (r Release) word(policy *object.Object, fieldErr *field.Error) (_ finding.Finding, isMade bool) {
	at := pathOf(policy.Content, fieldErr)
	written, _ := at.Get(policy.Content)
	message, _, _ := strings.Cut(fieldErr.Detail, " (e.g.") // examples and a regular expression follow
	says := func(words string) bool { return strings.Contains(fieldErr.Detail, words) }
	value, isText := fieldErr.BadValue.(string)
	var hint string
	var since Release
	switch key := at.Last().Key; {
	case key == "namespace":
		message = fmt.Sprintf("a policy in %s cannot select objects in %s", finding.Quote(policyRef(policy).Namespace),
			finding.Quote(value))
		hint, since = "move the policy there, or make it a Cluster"+policy.Ref.Kind, checksSelectorNamespace
	case key == "fieldSelector":
		if at = faultyTest(at, written); at.Last().Key == "key" {
			hint = "select by anything else with a labelSelector"
		}
	case key == "operator":
		message = fmt.Sprintf("operator must be Exists or Equal, but it is %s", finding.Quote(written))
		since = checksTolerationOperators
	case key == "propagateDeps":
		at = specPath.Child("failover", "application")
	case key == "suspension", key == "name":
		at = at.Parent()
	case key == "path", key == "fieldPath", key == "subPath":
		message = fmt.Sprintf("%s must start with a slash, but it is %s", key, finding.Quote(value))
		hint = "write it as /" + value
	case says("overrideRules and"):
		hint = "move the top-level targetCluster and overriders into a rule of their own"
	case says("either JSON or YAML"):
		since = checksEmptyFieldOverriders
	case says("co-exist with clusterAffinity"):
		at = at.Child("clusterAffinities")
	case says("must have a unique name"):
		at = at.Item(firstRepeat(items(written), func(term any) string { return text(term, "affinityName") }))
	case says("spread constraints are not allowed"):
		at = at.Item(firstRepeat(items(written), func(constraint any) string {
			return spreadField(text(constraint, "spreadByField"), text(constraint, "spreadByLabel"))
		}))
	case says("cluster spread constraint must be enabled"):
		hint = "add one with spreadByField: cluster and a maxGroups"
	case key == "value" && isText && fieldErr.Type == field.ErrorTypeInvalid && len(fields(written)) > 0:
		at, message = faultyEntry(at, fields(written), value, message)
	case isText && value == "" && strings.Contains(fieldErr.Field, "clusterAffinities"):
		return finding.Finding{}, false // a missing affinityName, which the schema requires
	case isText && fieldErr.Type == field.ErrorTypeInvalid:
		if message = finding.Quote(value) + " is not legal: " + message; key == "aliasLabelName" {
			since = checksStatePreservation
		}
	case strings.HasPrefix(message, "must ") || strings.HasPrefix(message, "only ") || strings.HasPrefix(message, "may "):
		message = at.Name() + " " + message
	}
	found := finding.PolicyRefused.At(at, "%s", message)
	found.Hint = hint
	return found, r.has(since)
}

// faultyTest returns the first key or operator of a fieldSelector that Karmada does not take.
func faultyTest(at object.Path, selector any) object.Path {
	for i, test := range items(selector, "matchExpressions") {
		if !slices.Contains([]string{providerField, regionField, zoneField}, text(test, "key")) {
			return at.Child("matchExpressions").Item(i).Child("key")
		}
		if !slices.Contains([]string{"In", "NotIn"}, text(test, "operator")) {
			return at.Child("matchExpressions").Item(i).Child("operator")
		}
	}
	return at
}

func firstRepeat(list []any, keyOf func(any) string) int {
	seen := map[string]bool{}
	return max(0, slices.IndexFunc(list, func(item any) bool {
		key := keyOf(item)
		isRepeat := seen[key] && key != ""
		seen[key] = true
		return isRepeat
	}))
}

// faultyEntry finds the label or annotation whose key or value is bad.
func faultyEntry(at object.Path, entries object.Document, bad, problem string) (object.Path, string) {
	noun := strings.TrimSuffix(at.Parent().Parent().Last().Key, "sOverrider")
	key, half := bad, "key"
	if _, isKey := entries[bad]; !isKey {
		keys := slices.Sorted(maps.Keys(entries))
		key, half = keys[max(0, slices.IndexFunc(keys, func(key string) bool { return entries[key] == bad }))], "value"
	}
	return at.Child(key), fmt.Sprintf("%s is not a legal %s %s: %s", finding.Quote(bad), noun, half, problem)
}
