package karmada

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// IsRewritten reports whether Karmada passes this kind of policy through its Go types before the
// schema sees it, as it does to fill in defaults. That supplies some of what the schema requires.
func IsRewritten(ref object.Ref) bool {
	return IsPolicy(ref) && ref.Kind != "ClusterOverridePolicy"
}

// Refusals returns what Karmada's admission webhook has against a policy, with paths into the
// policy. What the policy's schema refuses is left to whoever has that schema.
func Refusals(obj *object.Object) []finding.Finding {
	p, err := parsePolicy(obj)
	if err != nil {
		return []finding.Finding{finding.PolicyRefused.At(specPath, "the policy cannot be read: %v", err)}
	}
	webhook := &admission{Policy: p}
	webhook.checkSelectors()
	if p.propagation == nil {
		webhook.checkOverrides()
	} else {
		webhook.checkAffinities()
		webhook.checkPlacement()
		webhook.checkSpread()
		webhook.checkFailover()
	}
	return webhook.findings
}

type admission struct {
	*Policy
	findings []finding.Finding
}

func (a *admission) refuse(at object.Path, format string, args ...any) {
	a.findings = append(a.findings, finding.PolicyRefused.At(at, format, args...))
}

func (a *admission) hint(format string, args ...any) {
	last := &a.findings[len(a.findings)-1]
	*last = last.WithHint(format, args...)
}

func (a *admission) written(at object.Path) any {
	value, _ := at.Get(a.Object.Content)
	return value
}

// isStored reports whether a list is still there when the policy is validated. Rewriting drops an empty one.
func isStored[T any](a *admission, list []T) bool {
	return len(list) > 0 || list != nil && !IsRewritten(a.ref)
}

func (a *admission) checkKey(at object.Path, noun, key string) {
	if problems := content.IsLabelKey(key); len(problems) > 0 {
		a.refuse(at, "%s is not a legal %s: %s", finding.Quote(key), noun, withoutPattern(problems[0]))
	}
}

// withoutPattern cuts the examples and the regular expression from one of Kubernetes' messages.
func withoutPattern(problem string) string {
	problem, _, _ = strings.Cut(problem, " (e.g.")
	return problem
}

func (a *admission) checkSelectors() {
	for _, s := range a.Selectors {
		if !a.Reaches(s) {
			a.refuse(s.At.Child("namespace"), "a policy in %s cannot select objects in %s", finding.Quote(a.ref.Namespace),
				finding.Quote(s.Namespace))
			a.hint("move the policy there, or make it a Cluster%s", a.ref.Kind)
		}
		if a.spec.Preemption == "Always" && s.Name == "" {
			a.refuse(s.At, "with preemption: Always, every selector must have a name")
		}
	}
}

func (a *admission) checkFieldSelector(target *boundAffinity) {
	for i, test := range target.fieldTests() {
		at := target.at.Child("fieldSelector", "matchExpressions").Item(i)
		if !slices.Contains([]string{providerField, regionField, zoneField}, test.Key) {
			a.refuse(at.Child("key"), "key must be provider, region or zone, but it is %s", finding.Quote(test.Key))
			a.hint("select by anything else with a labelSelector")
		}
		if test.Operator != corev1.NodeSelectorOpIn && test.Operator != corev1.NodeSelectorOpNotIn {
			a.refuse(at.Child("operator"), "operator must be In or NotIn, but it is %s", finding.Quote(string(test.Operator)))
		}
	}
}

func (a *admission) checkOverrides() {
	for _, target := range a.affinities {
		a.checkFieldSelector(target)
	}
	if !isStored(a, a.spec.OverrideRules) {
		return
	}
	top := a.spec.Overriders
	hasOverriders := len(top.Image)+len(top.Command)+len(top.Args)+
		len(top.Labels)+len(top.Annotations)+len(top.Plaintext) > 0
	if hasOverriders || a.spec.TargetCluster != nil {
		key := "targetCluster"
		if hasOverriders {
			key = "overriders"
		}
		a.refuse(specPath.Child(key), "spec.%s cannot stand beside spec.overrideRules", key)
		a.hint("move the top-level targetCluster and overriders into a rule of their own")
	}
	for i, written := range a.spec.OverrideRules {
		at := a.rules[i].at.Child("overriders")
		a.checkMetadata(written.Overriders, at)
		for j, image := range written.Overriders.Image {
			if image.Predicate != nil {
				a.checkPointer(at.Child("imageOverrider").Item(j).Child("predicate", "path"), image.Predicate.Path)
			}
		}
		for j, field := range written.Overriders.Field {
			a.checkField(field, at.Child("fieldOverrider").Item(j))
		}
	}
}

func (a *admission) checkMetadata(overriders overridersSpec, at object.Path) {
	for i, labels := range overriders.Labels {
		for _, key := range slices.Sorted(maps.Keys(labels.Value)) {
			entry := at.Child("labelsOverrider").Item(i).Child("value", key)
			a.checkKey(entry, "label key", key)
			if problems := content.IsLabelValue(labels.Value[key]); len(problems) > 0 {
				a.refuse(entry, "%s is not a legal label value: %s", finding.Quote(labels.Value[key]), withoutPattern(problems[0]))
			}
		}
	}
	for i, annotations := range overriders.Annotations {
		value := at.Child("annotationsOverrider").Item(i).Child("value")
		for _, key := range slices.Sorted(maps.Keys(annotations.Value)) {
			a.checkKey(value.Child(key), "annotation key", strings.ToLower(key))
		}
		if err := apivalidation.ValidateAnnotationsSize(annotations.Value); err != nil {
			a.refuse(value, "%v", err)
		}
	}
}

func (a *admission) checkPointer(at object.Path, pointer string) {
	if pointer != "" && !strings.HasPrefix(pointer, "/") {
		a.refuse(at, "%s must start with a slash, but it is %s", at.Name(), finding.Quote(pointer))
		a.hint("write it as /%s", pointer)
	}
}

func (a *admission) checkField(field fieldOverrider, at object.Path) {
	if (len(field.JSON) > 0) == (len(field.YAML) > 0) {
		a.refuse(at, "a fieldOverrider must have either json or yaml, and not both")
	}
	a.checkPointer(at.Child("fieldPath"), field.FieldPath)
	for format, patches := range map[string][]subPatch{"json": field.JSON, "yaml": field.YAML} {
		for i, patch := range patches {
			entry := at.Child(format).Item(i)
			a.checkPointer(entry.Child("subPath"), patch.SubPath)
			switch {
			case patch.Operator == Remove && patch.Value != nil:
				a.refuse(entry.Child("value"), "remove takes no value")
			case (patch.Operator == Add || patch.Operator == Replace) && patch.Value == nil:
				a.refuse(entry, "%s needs a value", patch.Operator)
			}
		}
	}
}

func (a *admission) checkAffinities() {
	placement := a.spec.Placement
	if placement.ClusterAffinity != nil && isStored(a, placement.ClusterAffinities) {
		a.refuse(placementPath.Child("clusterAffinities"), "clusterAffinities cannot stand beside clusterAffinity")
	}
	for _, target := range a.affinities {
		if target.places {
			a.checkFieldSelector(target)
		}
	}
	if len(placement.ClusterAffinities) == 0 {
		return
	}
	var terms []*boundAffinity
	for _, group := range a.propagation.terms {
		term := group[0]
		a.checkAffinityName(term, terms)
		terms = append(terms, term)
		for i, overflow := range group[1:] {
			a.checkAffinityName(overflow, group[:i+1])
		}
		if at := term.at.Child("overflowAffinities"); isStored(a, term.Overflow) {
			if !placement.ReplicaScheduling.byCapacity() {
				a.refuse(at, "overflowAffinities need replicas divided by dynamicWeight, or Aggregated")
			}
			if term.LabelSelector == nil && term.FieldSelector == nil && len(term.ClusterNames)+len(term.Exclude) == 0 {
				a.refuse(at, "overflowAffinities need a term that picks members of its own")
			}
		}
	}
}

func (a *admission) checkAffinityName(term *boundAffinity, earlier []*boundAffinity) {
	if term.Name == "" {
		return // the schema requires it
	}
	at := term.at.Child("affinityName")
	a.checkKey(at, "affinity name", term.Name)
	if slices.ContainsFunc(earlier, func(other *boundAffinity) bool { return other.Name == term.Name }) {
		a.refuse(at, "the affinity name %s is used twice", finding.Quote(term.Name))
	}
}

func (a *admission) checkPlacement() {
	for i, toleration := range a.spec.Placement.ClusterTolerations {
		if toleration.Operator == corev1.TolerationOpLt || toleration.Operator == corev1.TolerationOpGt {
			a.refuse(placementPath.Child("clusterTolerations").Item(i).Child("operator"),
				"operator must be Exists or Equal, but it is %q", toleration.Operator)
		}
	}
	previous := ""
	for _, side := range []string{"affinity", "antiAffinity"} {
		at := placementPath.Child("workloadAffinity", side, "groupByLabelKey")
		if key := text(a.written(at)); a.written(at.Parent()) != nil {
			a.checkKey(at, "label key", key)
			if key != "" && key == previous {
				a.refuse(at, "affinity and antiAffinity cannot group by the same label")
			}
			previous = key
		}
	}
	at := specPath.Child("suspension")
	if suspension := a.written(at); object.Field[bool](suspension, "dispatching") &&
		len(items(suspension, "dispatchingOnClusters", "clusterNames")) > 0 {
		a.refuse(at, "dispatching: true cannot stand beside dispatchingOnClusters")
	}
}

func (a *admission) checkSpread() {
	list, seen := placementPath.Child("spreadConstraints"), map[string]bool{}
	for i, constraint := range a.spec.Placement.SpreadConstraints {
		switch at, field := list.Item(i), constraint.field(); {
		case constraint.Field != "" && constraint.Label != "":
			a.refuse(at, "spreadByLabel cannot stand beside spreadByField")
		case constraint.MinGroups < 0 || constraint.MaxGroups < 0:
			a.refuse(at, "minGroups and maxGroups must not be negative")
		case constraint.MaxGroups > 0 && constraint.MaxGroups < constraint.MinGroups:
			a.refuse(at.Child("maxGroups"), "maxGroups (%d) is less than minGroups (%d)", constraint.MaxGroups,
				constraint.MinGroups)
		case seen[field]:
			a.refuse(at, "there is already a constraint that spreads by %s", field)
		}
		if field := constraint.field(); field != "" {
			seen[field] = true
		}
	}
	if len(seen) > 0 && !seen[clusterField] {
		a.refuse(list, "spreading by a field needs a constraint that spreads by cluster too")
		a.hint("add one with spreadByField: cluster and a maxGroups")
	}
}

func (a *admission) checkFailover() {
	for _, scope := range []string{"application", "cluster"} {
		rules := specPath.Child("failover", scope, "statePreservation", "rules")
		for i, rule := range items(a.written(rules)) {
			a.checkKey(rules.Item(i).Child("aliasLabelName"), "label key", text(rule, "aliasLabelName"))
		}
	}
	at := specPath.Child("failover", "application")
	application := fields(a.written(at))
	if application == nil {
		return
	}
	if !a.spec.PropagateDeps {
		a.refuse(at, "application failover needs propagateDeps: true")
	}
	if object.Field[int64](application, "decisionConditions", "tolerationSeconds") < 0 {
		a.refuse(at.Child("decisionConditions", "tolerationSeconds"), "tolerationSeconds must not be negative")
	}
	if grace, isSet := application["gracePeriodSeconds"].(int64); isSet {
		if mode := text(application, "purgeMode"); mode != "" && mode != "Gracefully" {
			a.refuse(at.Child("gracePeriodSeconds"), "gracePeriodSeconds needs purgeMode: Gracefully")
		} else if grace <= 0 {
			a.refuse(at.Child("gracePeriodSeconds"), "gracePeriodSeconds must be greater than 0")
		}
	}
}
