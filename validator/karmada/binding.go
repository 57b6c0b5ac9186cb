package karmada

import (
	"cmp"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

func isDivided(binding object.Document) bool {
	return text(binding, "spec", "placement", "replicaScheduling", "replicaSchedulingType") == "Divided"
}

// bound reads the shares of a template from its binding on a live control plane.
func (f *Fleet) bound(binding object.Document, placed *placement) []share {
	scheduled, replicas := f.listedIn(items(binding, "spec", "clusters"))
	shares := []share{{members: scheduled}}
	if placed.isWorkload {
		shares = f.sharesOf(scheduled, replicas, isDivided(binding), placed.doc)
	}
	var required MemberSet
	for _, parent := range items(binding, "spec", "requiredBy") {
		members, _ := f.listedIn(items(parent, "clusters"))
		required = required.Or(members)
	}
	return append(shares, share{members: required.Minus(scheduled)})
}

// Bound returns the members that a binding, which may be nil, sends its template to.
func (f *Fleet) Bound(binding object.Document) MemberSet {
	return (&placement{shares: f.bound(binding, &placement{})}).members()
}

// listedIn reads a binding's list of clusters: the members, and the replicas by member index.
func (f *Fleet) listedIn(clusters []any) (MemberSet, []int64) {
	isListed, replicas := make([]bool, len(f.members)), make([]int64, len(f.members))
	for _, cluster := range clusters {
		byName := func(m *Member, name string) int { return cmp.Compare(m.Name, name) }
		if i, found := slices.BinarySearchFunc(f.members, text(cluster, "name"), byName); found {
			isListed[i], replicas[i] = true, object.Field[int64](cluster, "replicas")
		}
	}
	return f.Where(func(m *Member) bool { return isListed[m.Index] }), replicas
}

// asClusters writes members as a binding lists them.
func (f *Fleet) asClusters(members MemberSet) (clusters []any) {
	for member := range f.In(members) {
		clusters = append(clusters, object.Document{"name": member.Name})
	}
	return clusters
}
