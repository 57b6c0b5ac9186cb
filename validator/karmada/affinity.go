package karmada

import (
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An affinity picks members: a clusterAffinity, one term of clusterAffinities, or a targetCluster.
type affinity = policyv1alpha1.ClusterAffinity

// A boundAffinity is an affinity at its place in a policy, with the members that it picks.
type boundAffinity struct {
	affinity
	at object.Path
	// places is set for a placement's affinity.
	places bool
	// needsEveryZone is set for a release in which an In test takes only members that have no other zone.
	needsEveryZone bool
	labels         labels.Requirements
	malformed      error
	members        MemberSet
}

func (p *Policy) addAffinity(written affinity, at object.Path) *boundAffinity {
	a := &boundAffinity{affinity: written, at: at}
	p.affinities = append(p.affinities, a)
	if a.LabelSelector != nil {
		var selector labels.Selector
		if selector, a.malformed = metav1.LabelSelectorAsSelector(a.LabelSelector); a.malformed == nil {
			a.labels, _ = selector.Requirements()
		}
	}
	return a
}

func (a *boundAffinity) fieldTests() []corev1.NodeSelectorRequirement {
	if a.FieldSelector == nil {
		return nil
	}
	return a.FieldSelector.MatchExpressions
}

func (a *boundAffinity) selectsByProperty() bool { return len(a.labels) > 0 || len(a.fieldTests()) > 0 }

// matches reports whether the affinity picks the member. Of a member that has no Cluster, some
// things are unknown: a placement gives it the benefit of the doubt, and an override does not.
func (a *boundAffinity) matches(m *Member) bool {
	inferred := m.Cluster == nil
	if a.malformed != nil || slices.Contains(a.ExcludeClusters, m.alias) {
		return false
	}
	if len(a.ClusterNames) > 0 && !slices.Contains(a.ClusterNames, m.alias) && (m.alias != "" || !a.places) {
		return false
	}
	for _, requirement := range a.labels {
		passes := requirement.Matches(m.labels)
		if inferred && !m.labels.Has(requirement.Key()) {
			passes = a.places || passes && slices.Contains(m.absentLabels, requirement.Key())
		}
		if !passes {
			return false
		}
	}
	for _, test := range a.fieldTests() {
		values, known := m.properties[test.Key]
		passes := passesFieldTest(test, values)
		if a.needsEveryZone && test.Key == zoneField && test.Operator == corev1.NodeSelectorOpIn {
			isUnlisted := func(zone string) bool { return !slices.Contains(test.Values, zone) }
			passes = passes && !slices.ContainsFunc(values, isUnlisted)
		}
		if inferred && !known {
			passes = a.places
		}
		if !passes {
			return false
		}
	}
	return true
}

func passesFieldTest(test corev1.NodeSelectorRequirement, values []string) bool {
	switch test.Operator {
	case corev1.NodeSelectorOpExists:
		return len(values) > 0
	case corev1.NodeSelectorOpDoesNotExist:
		return len(values) == 0
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		illegal := func(value string) bool { return len(content.IsLabelValue(value)) > 0 }
		if test.Key != zoneField && (len(test.Values) == 0 || slices.ContainsFunc(test.Values, illegal)) {
			return false
		}
		shared := slices.ContainsFunc(values, func(value string) bool { return slices.Contains(test.Values, value) })
		return shared == (test.Operator == corev1.NodeSelectorOpIn)
	}
	return false
}

// affinityNotes reports the names and selectors of an affinity that pick no member.
func (f *Fleet) affinityNotes(a *boundAffinity) (found []finding.Finding) {
	if a.malformed != nil {
		return append(found, finding.UnmatchedMember.At(a.at.Child("labelSelector"),
			"the label selector is malformed, so it matches no member: %v", a.malformed))
	}
	if f.inferred {
		return nil
	}
	for key, names := range map[string][]string{"clusterNames": a.ClusterNames, "exclude": a.ExcludeClusters} {
		for i, name := range names {
			if !slices.ContainsFunc(f.members, func(m *Member) bool { return m.Name == name }) {
				unknown := finding.UnmatchedMember.At(a.at.Child(key).Item(i), "no member is named %s", finding.Quote(name))
				found = append(found, didYouMean(unknown.WithHint("use one of %s", listed(f.names(f.all))), name, f.names(f.all)))
			}
		}
	}
	if len(found) == 0 && a.members == NoMembers {
		hint := "compare it with the labels, provider, region and zones of the Clusters"
		lenient := *a
		if lenient.needsEveryZone = false; f.Where(lenient.matches) != NoMembers {
			hint = "list every zone of the member: before Karmada " + matchesAnyZone.String() + ", In takes no other"
		}
		found = append(found, finding.UnmatchedMember.At(a.at, "%s matches no member", a.at.Name()).WithHint("%s", hint))
	}
	if a.ClusterNames != nil && len(a.ClusterNames) == 0 && a.members == f.all {
		found = append(found,
			finding.UnmatchedMember.At(a.at.Child("clusterNames"), "an empty clusterNames matches every member, not none").
				WithHint("name the members, or remove the empty list"))
	}
	return found
}

func (f *Fleet) names(s MemberSet) (names []string) {
	for member := range f.In(s) {
		names = append(names, member.Name)
	}
	return names
}
