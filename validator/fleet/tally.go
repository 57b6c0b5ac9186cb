package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Tally gathers, while templates are checked, what can be said only of all of them.
// Its zero value is ready, and it is safe for concurrent use.
type Tally struct {
	karmada.Coverage

	mu        sync.Mutex
	delivered map[recipients]int
	claims    map[portScope][]portClaim
	folded    map[string]*folded
}

// recipients are the members that a template gets to.
type recipients struct {
	fleet   *karmada.Fleet
	members karmada.MemberSet
}

func (t *Tally) count(to recipients) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.delivered == nil {
		t.delivered = map[recipients]int{}
	}
	t.delivered[to]++
}

func (t *Tally) claim(in portScope, c portClaim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.claims == nil {
		t.claims = map[portScope][]portClaim{}
	}
	t.claims[in] = append(t.claims[in], c)
}

// folded is the first of the findings that one override rule has on some templates.
type folded struct {
	first     finding.Finding
	templates map[object.Ref]bool
	targets   map[finding.TargetRef]bool
}

// Fold returns the findings less those that are told once for each override rule, which it keeps for Conclude.
func (t *Tally) Fold(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(found finding.Finding) bool {
		if found.Rule != finding.InitImageKept {
			return false
		}
		key := found.Override.Policy().String() + " " + found.Override.Path.Parent().String()
		if found.Location != nil {
			key += " " + found.Location.File
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.folded == nil {
			t.folded = map[string]*folded{}
		}
		f := t.folded[key]
		if f == nil {
			f = &folded{found, map[object.Ref]bool{}, map[finding.TargetRef]bool{}}
			t.folded[key] = f
		} else if finding.Compare(found, f.first) < 0 {
			f.first = found
		}
		f.templates[found.Object] = true
		for _, target := range found.Targets {
			f.targets[target] = true
		}
		return true
	})
}

// Conclude returns the folded findings, and the clashes between deliveries. Call it once all have been checked.
func (t *Tally) Conclude(ctx context.Context) (report Report) {
	for _, f := range t.folded {
		found := f.first
		if found.Targets = slices.SortedFunc(maps.Keys(f.targets), finding.TargetRef.Compare); len(f.templates) > 1 {
			found.Message += "; the same goes for " + finding.Count(len(f.templates)-1, "other template")
		}
		report.Findings = append(report.Findings, found)
	}
	for in, claims := range t.claims {
		report.Add(in.clashes(ctx, claims))
	}
	return report
}

// Deliveries returns how many templates each member in focus gets. Call it once all have been checked.
func (t *Tally) Deliveries(planes ...*ControlPlane) map[finding.TargetRef]int {
	counts := map[*karmada.Member]int{}
	for to, templates := range t.delivered {
		for member := range to.fleet.In(to.members) {
			counts[member] += templates
		}
	}
	byTarget := map[finding.TargetRef]int{}
	for _, p := range planes {
		for _, member := range p.Members() {
			for _, target := range p.targetsOf(member) {
				byTarget[target] += counts[member]
			}
		}
	}
	return byTarget
}
