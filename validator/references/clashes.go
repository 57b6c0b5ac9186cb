package references

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const chooseAnother = "choose another, or leave it out for the server to choose"

// A holder is a Service with one of its allocations.
type holder struct {
	*entry
	allocation
}

func compareHolders(a, b holder) int { return compareEntries(a.entry, b.entry) }

// holdersOf returns, by value, the Services that name it: each once, since a Service's ports may share a node port.
func holdersOf(entries []*entry) map[string][]holder {
	holders := map[string][]holder{}
	for _, e := range entries {
		if e.service == nil {
			continue
		}
		for _, a := range e.service.allocations {
			if others := holders[a.value]; len(others) == 0 || others[len(others)-1].entry != e {
				holders[a.value] = append(others, holder{e, a})
			}
		}
	}
	return holders
}

// mayBe reports whether two manifests may be of one Service.
func (e *entry) mayBe(other *entry) bool {
	return e.name == other.name && (e.namespace == other.namespace || !e.namesNamespace || !other.namesNamespace)
}

func (e *entry) String() string {
	if !e.namesNamespace {
		return e.kind + " " + e.name
	}
	return e.kind + " " + e.namespace + "/" + e.name
}

func (c *checker) checkClashes() {
	wanted := holdersOf(c.entries)
	if len(wanted) == 0 {
		return
	}
	unchanged := slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return !e.isUnchanged })
	today := holdersOf(slices.Concat(unchanged, c.replaced, c.removed))
	if c.Live != nil {
		if services, isKnown := c.list(service, ""); isKnown {
			today = holdersOf(services)
		}
	}
	for value, holders := range wanted {
		if len(holders) > 1 || today[value] != nil && today[value][0].address != holders[0].address {
			c.checkClash(holders, today[value])
		}
	}
}

// checkClash takes the Services of the input that name one value, and those that have it today.
func (c *checker) checkClash(holders, today []holder) {
	objects := map[*entry]*object.Object{}
	for _, h := range holders {
		objects[h.entry] = h.reread()
	}
	// A hook may be gone by the time that the next Service comes.
	holders = slices.DeleteFunc(holders, func(h holder) bool {
		return isMarked(objects[h.entry].Content["metadata"], "helm.sh/hook-delete-policy", "argoproj.io/hook-delete-policy")
	})
	slices.SortFunc(holders, func(a, b holder) int {
		return objects[a.entry].Position().Compare(objects[b.entry].Position())
	})
	if len(holders) == 0 {
		return
	}
	first := holders[0]
	if today != nil {
		hasIt := map[address]bool{}
		for _, h := range today {
			hasIt[h.address] = true
		}
		if i := slices.IndexFunc(holders, func(h holder) bool { return hasIt[h.address] }); i >= 0 {
			first = holders[i]
		} else if found := c.takenToday(first, slices.MinFunc(today, compareHolders)); found.Rule != nil {
			c.Report(objects[first.entry], found)
		}
	}
	for _, h := range holders {
		if !h.mayBe(first.entry) {
			c.Report(objects[h.entry], finding.AlreadyAllocated.At(h.path, "%s is taken by %s", h.value, first.entry).
				WithHint(chooseAnother))
		}
	}
}

// takenToday returns the finding, if there is one, for a value that a running Service has and does not ask for.
func (c *checker) takenToday(h, owner holder) (none finding.Finding) {
	found := finding.AlreadyAllocated.At(h.path, "%s is taken by the running %s", h.value, owner.entry).
		WithHint(chooseAnother)
	switch next := c.objects[owner.address]; {
	case h.mayBe(owner.entry) && c.Live == nil:
		return none
	case c.gone[owner.address] != nil:
		found = finding.AlreadyAllocated.At(h.path, "%s is taken by %s until that is deleted", h.value, owner.entry).
			WithHint("delete that Service first: Helm, Flux and Argo CD may apply this one before they prune it")
	case next == nil && c.Live != nil && !c.isPartial("") && !c.unnamed[service] && isName(h.namespace):
		return found
	case next == nil:
	case !slices.ContainsFunc(next, func(e *entry) bool { return !e.service.keeps(owner) }):
		return found
	case next[0].reread().Position().Compare(h.reread().Position()) < 0:
		return none
	default:
		found = found.WithHint("apply that Service first, which gives it up")
	}
	found.Severity = finding.Warning
	return found
}

// keeps reports whether a Service that is applied over a live one keeps a value that it does not name.
func (s *serviceFacts) keeps(live holder) bool {
	if live.path.Last().Key == "healthCheckNodePort" {
		return false // that depends on more than we note
	}
	if !live.path.Within(portsPath) {
		return s.hasClusterIP
	}
	// A server carries a node port over to the port of the same name.
	name := live.service.ports[live.path[len(portsPath)].Index].name
	return s.hasNodePorts && slices.ContainsFunc(s.ports, func(port servicePort) bool {
		return port.name == name && !port.namesNodePort
	})
}
