package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
)

// A fault is what stays of a finding when the items of lists, and the steps of policies, move.
type fault struct {
	rule                *finding.Rule
	severity            finding.Severity
	kind, path, message string
}

func faultOf(found finding.Finding) fault {
	return fault{found.Rule, found.Severity, found.Object.Kind, anyIndex(found.Path), listIndex.ReplaceAllString(found.Message, "")}
}

// compare returns, for each finding of after, the targets on which it is not among those of before.
// cleared holds the targets on which some error of before is gone.
func compare(after, before []finding.Finding) (fresh [][]finding.TargetRef, cleared map[finding.TargetRef]bool) {
	known := map[fault]map[finding.TargetRef]int{}
	for _, found := range before {
		key := faultOf(found)
		if known[key] == nil {
			known[key] = make(map[finding.TargetRef]int, len(found.Targets))
		}
		for _, target := range found.Targets {
			known[key][target]++
		}
	}
	fresh, cleared = make([][]finding.TargetRef, len(after)), map[finding.TargetRef]bool{}
	// Of two faults alike, the old one is that which has not moved.
	for _, unmoved := range []bool{true, false} {
		for i, found := range after {
			if unmoved != slices.ContainsFunc(before, func(other finding.Finding) bool { return slices.Equal(other.Path, found.Path) }) {
				continue
			}
			counts := known[faultOf(found)]
			for _, target := range found.Targets {
				if counts[target] > 0 {
					counts[target]--
				} else {
					fresh[i] = append(fresh[i], target)
				}
			}
		}
	}
	for key, counts := range known {
		for target, count := range counts {
			cleared[target] = cleared[target] || count > 0 && key.severity == finding.Error
		}
	}
	return fresh, cleared
}

// news returns what the change brings to one template, and what else this policy is to blame for.
// wasSelected says that the policy ran on the template before.
func (r *policyReview) news(after, before []finding.Finding, wasSelected bool) (remarks []Remark) {
	fresh, cleared := compare(after, before)
	for i, found := range after {
		isOwn, isError := blames(found, r.now), found.Severity == finding.Error
		brought := fresh[i]
		if isError {
			// An error hides others. One that shows once it is mended was there all along, unless its step is new.
			brought = slices.DeleteFunc(slices.Clone(brought), func(target finding.TargetRef) bool {
				return cleared[target] && (!isOwn || wasSelected && r.ranBefore(found.Override, target))
			})
		}
		switch {
		case isOwn && !isError, found.Targets == nil && !slices.ContainsFunc(before, func(old finding.Finding) bool { return faultOf(old) == faultOf(found) }):
			remarks = append(remarks, Remark{Finding: found})
		case len(brought) > 0:
			found.Targets = brought
			remarks = append(remarks, Remark{Finding: found})
		case isOwn, len(fresh[i]) > 0:
			remarks = append(remarks, Remark{Finding: found, Old: true})
		}
	}
	return remarks
}

func (r *policyReview) ranBefore(step *finding.Override, on finding.TargetRef) bool {
	named := r.after.whole.Where(func(member *karmada.Member) bool { return member.Name == on.Cluster })
	return r.was.AlsoRuns(r.now, step.Path).And(named) != karmada.NoMembers
}

// ownNews is news for what is said of the policy alone, all of which is told.
func ownNews(after, before []finding.Finding) (remarks []Remark) {
	fresh, _ := compare(after, before)
	for i, found := range after {
		isError := found.Severity == finding.Error
		if isError && len(fresh[i]) > 0 {
			found.Targets = fresh[i]
		}
		remarks = append(remarks, Remark{Finding: found, Old: isError && len(fresh[i]) == 0})
	}
	return remarks
}
