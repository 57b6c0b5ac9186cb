package fleet

import (
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
)

// A Tally gathers, while templates are checked, what can be said only of all of them.
// Its zero value is ready, and it is safe for concurrent use.
type Tally struct {
	karmada.Survey

	mu        sync.Mutex
	delivered map[reach]int
}

// A reach is the members that a template gets to.
type reach struct {
	fleet   *karmada.Fleet
	members karmada.MemberSet
}

func (t *Tally) count(to reach) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.delivered == nil {
		t.delivered = map[reach]int{}
	}
	t.delivered[to]++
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
