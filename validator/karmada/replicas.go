package karmada

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

var schedulingPath = placementPath.Child("replicaScheduling")

// A share is the part of a workload that each of some members gets.
type share struct {
	members MemberSet
	counts
}

// counts, when revised, replace the template's own.
type counts struct {
	revised               bool
	replicas, completions int64
}

func (c counts) revise(doc object.Document) object.Document {
	if !c.revised {
		return doc
	}
	revisions := map[string]int64{"replicas": c.replicas}
	if text(doc, "kind") == "Job" {
		revisions = map[string]int64{"parallelism": c.replicas, "completions": c.completions}
	}
	for key, count := range revisions {
		if written, isSet := fields(doc, "spec")[key].(int64); isSet && written != count {
			doc = specPath.Child(key).Set(doc, count)
		}
	}
	return doc
}

// replicasOf returns the number of replicas that Karmada schedules, and whether it schedules any by number.
func replicasOf(doc object.Document) (total int64, isWorkload bool) {
	spec := fields(doc, "spec")
	switch text(doc, "apiVersion") + " " + text(doc, "kind") {
	case "v1 Pod":
		return 1, true
	case "apps/v1 Deployment", "apps/v1 ReplicaSet", "apps/v1 StatefulSet":
		total = object.Field[int64](spec, "replicas")
	case "batch/v1 Job":
		total = object.Field[int64](spec, "parallelism")
		if completions, isSet := spec["completions"].(int64); isSet {
			total = min(total, completions)
		}
	default:
		return 0, false
	}
	return total, total > 0 || makesDemands(fields(spec, "template", "spec"))
}

// makesDemands reports whether a stored pod, whose quantities are canonical, asks anything of its node.
func makesDemands(pod object.Document) bool {
	return len(fields(pod, "nodeSelector")) > 0 || len(items(pod, "tolerations")) > 0 ||
		fields(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution") != nil ||
		slices.ContainsFunc(slices.Concat(items(pod, "containers"), items(pod, "initContainers")), func(container any) bool {
			// A limit stands in for a request that is left out.
			amounts := object.Document{}
			maps.Copy(amounts, fields(container, "resources", "limits"))
			maps.Copy(amounts, fields(container, "resources", "requests"))
			return slices.ContainsFunc(slices.Collect(maps.Values(amounts)), func(amount any) bool { return amount != "0" })
		})
}

// divide shares the template's replicas among the chosen members.
func (f *Fleet) divide(placed *placement, chosen MemberSet, doc object.Document) []share {
	p := placed.policy.propagation
	scheduling := p.Placement.ReplicaScheduling
	total, isWorkload := replicasOf(doc)
	switch {
	case !isWorkload:
		return []share{{members: chosen}}
	case total <= 0:
		placed.refuse(placementPath, "Karmada sends a workload only where it has replicas, and it has none")
		return nil
	case !scheduling.divides():
		return []share{{chosen, counts{true, total, object.Field[int64](doc, "spec", "completions")}}}
	case scheduling.byCapacity():
		placed.doubt(schedulingPath, "the replicas are divided by the members' free capacity")
		return []share{{members: chosen}}
	case f.inferred && !p.namesEveryMember():
		placed.doubt(schedulingPath, "how the replicas are divided depends on the Clusters, which are not in the input")
		return []share{{members: chosen}}
	case len(placed.doubts) > 0:
		return []share{{members: chosen}}
	}

	weights, known := make([]int64, len(f.members)), chosen.Minus(f.standIns)
	for i, entry := range p.weights {
		for member := range f.In(entry.members.And(known)) {
			weights[member.Index] = max(weights[member.Index], scheduling.Weights.Static[i].Weight)
		}
	}
	if slices.Max(weights) == 0 {
		for member := range f.In(known) {
			weights[member.Index] = 1
		}
	}
	replicas, tied := f.apportion(total, weights)
	if tied != NoMembers {
		placed.doubt(schedulingPath,
			"the last replicas go to one or another of "+listed(f.names(tied))+", by the template's UID")
		placed.doubts[len(placed.doubts)-1].Members = slices.Collect(f.In(tied))
	}
	certain := f.Where(func(m *Member) bool { return replicas[m.Index] > 0 }).Minus(tied)
	return append(f.sharesOf(certain, replicas, true, doc), share{members: tied.Or(chosen.And(f.standIns))})
}

// namesEveryMember reports whether the policy picks and weighs members by name alone.
func (p *propagation) namesEveryMember() bool {
	only := p.terms[0][0]
	return len(p.terms) == 1 && len(only.ClusterNames) > 0 && !only.selectsByProperty() &&
		!slices.ContainsFunc(p.weights, (*boundAffinity).selectsByProperty)
}

// sharesOf groups the members that get the same counts. A divided Job's completions follow its replicas.
func (f *Fleet) sharesOf(members MemberSet, replicas []int64, divided bool, doc object.Document) (shares []share) {
	total := object.Field[int64](doc, "spec", "completions")
	completions := slices.Repeat([]int64{total}, len(replicas))
	if divided && total > 0 {
		completions, _ = f.apportion(total, replicas)
	}
	for member := range f.In(members) {
		own := counts{true, replicas[member.Index], completions[member.Index]}
		if !slices.ContainsFunc(shares, func(s share) bool { return s.counts == own }) {
			shares = append(shares, share{counts: own, members: members.And(f.Where(func(m *Member) bool {
				return replicas[m.Index] == own.replicas && completions[m.Index] == own.completions
			}))})
		}
	}
	return shares
}

// apportion divides total by Webster's method. Karmada settles a tie by name, in a direction
// that no file shows: this goes by ascending name, and returns the members for which that matters.
func (f *Fleet) apportion(total int64, weights []int64) (seats []int64, tied MemberSet) {
	seats = webster(total, weights)
	reversed := slices.Clone(weights)
	slices.Reverse(reversed)
	other := webster(total, reversed)
	return seats, f.Where(func(m *Member) bool { return seats[m.Index] != other[len(other)-1-m.Index] })
}

func webster(total int64, weights []int64) []int64 {
	seats, sum := make([]int64, len(weights)), 0.0
	for _, weight := range weights {
		sum += float64(weight)
	}
	if sum == 0 {
		return seats
	}
	// Nobody ends up with less than this, so a huge total takes no longer than a small one.
	left := total
	for i, weight := range weights {
		seats[i] = max(int64(float64(weight)/sum*float64(total-int64(len(weights))))-1, 0)
		left -= seats[i]
	}
	claim := func(i int) float64 { return float64(weights[i]) / float64(2*seats[i]+1) }
	for range min(left, int64(4*len(weights))) {
		best := 0
		for i := range weights {
			if cmp.Or(cmp.Compare(claim(i), claim(best)), cmp.Compare(seats[best], seats[i])) > 0 {
				best = i
			}
		}
		seats[best]++
	}
	return seats
}
