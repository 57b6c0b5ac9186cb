package karmada

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// unlistedValue is what a stand-in has where a selector asks for anything but certain values.
const unlistedValue = "other"

// inferMembers makes a fleet out of what the policies mention: each name, and a
// stand-in for each rule or placement that none of the names is known to match.
func inferMembers(policies []*Policy) map[string]*Member {
	members := map[string]*Member{}
	var rules, placements []*boundAffinity
	for _, policy := range policies {
		for _, a := range policy.affinities {
			for _, name := range slices.Concat(a.ClusterNames, a.ExcludeClusters) {
				members[name] = &Member{Name: name, alias: name}
			}
			if a.places {
				placements = append(placements, a)
			} else if policy.propagation == nil {
				rules = append(rules, a)
			}
		}
	}
	// Rules that select go first, since their stand-ins serve for the rules that do not.
	selecting := slices.DeleteFunc(slices.Clone(rules), func(a *boundAffinity) bool { return !a.selectsByProperty() })
	for _, a := range selecting {
		aliases := a.ClusterNames
		if len(aliases) == 0 {
			aliases = []string{""}
		}
		for _, alias := range aliases {
			if member := standInFor(a, alias); a.matches(member) {
				members[member.Name] = member
			}
		}
	}
	for _, a := range slices.Concat(rules, placements) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(members)), a.matches) {
			if member := standInFor(a, ""); a.matches(member) {
				members[member.Name] = member
			}
		}
	}
	return members
}

// standInFor returns a member that has just what the affinity selects by, and is named after that.
func standInFor(a *boundAffinity, alias string) *Member {
	member := &Member{alias: alias, standIn: true, labels: labelMap{}, properties: map[string][]string{}}
	var traits []string
	for _, requirement := range a.labels {
		key := requirement.Key()
		if requirement.Operator() == selection.DoesNotExist {
			traits, member.absentLabels = append(traits, requirement.String()), append(member.absentLabels, key)
			continue
		}
		for _, value := range append(requirement.ValuesUnsorted(), unlistedValue) {
			member.labels[key] = value
			if !slices.ContainsFunc(a.labels, func(r labels.Requirement) bool {
				return r.Key() == key && !r.Matches(member.labels)
			}) {
				break
			}
		}
		traits = append(traits, key+"="+member.labels.Get(key))
	}
	for _, test := range a.fieldTests() {
		for _, value := range append(slices.Clone(test.Values), unlistedValue) {
			member.properties[test.Key] = []string{value}
			if !slices.ContainsFunc(a.fieldTests(), func(t corev1.NodeSelectorRequirement) bool {
				return t.Key == test.Key && !passesFieldTest(t, []string{value})
			}) {
				break
			}
		}
		traits = append(traits, test.Key+"="+member.properties[test.Key][0])
	}
	slices.Sort(traits)
	member.Name = alias + "(" + cmp.Or(strings.Join(slices.Compact(traits), ","), "any") + ")"
	return member
}
