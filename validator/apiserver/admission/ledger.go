package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A QuotaUsage is what one object of the input takes of quotas, and what the object that it replaces took.
type QuotaUsage struct {
	Position object.InputPosition
	// Report takes a finding about the object.
	Report func(finding.Finding)
	// Charges is empty for an object that the change removes, and Before for a new one.
	Charges, Before []Charge
	// IsLive says that Before is that of a live object, and so is part of what the cluster says is in use.
	IsLive bool
}

// A Ledger adds up what the objects of one namespace, on one target of a scope, take of its quotas.
type Ledger struct {
	Entries []QuotaUsage
	// Others are the charges of the live objects that the input leaves as they are.
	Others []Charge
}

// A posting is one charge of an entry.
type posting struct {
	Charge
	entry *QuotaUsage
	grows bool
}

// Check reports the objects that do not fit. What is there already is served first, and the rest in the input's order.
func (l Ledger) Check() {
	slices.SortFunc(l.Entries, func(a, b QuotaUsage) int { return a.Position.Compare(b.Position) })
	postings := map[*Quota][]posting{}
	for i := range l.Entries {
		entry := &l.Entries[i]
		for _, c := range entry.Charges {
			now, before := sum(entry.Charges, c.Quota, false), sum(entry.Before, c.Quota, true)
			grows := !quota.IsZero(quota.Mask(quota.SubtractWithNonNegativeResult(now, before), quota.ResourceNames(c.each)))
			postings[c.Quota] = append(postings[c.Quota], posting{c, entry, grows || c.isAlone && entry.Before == nil})
		}
	}
	for q, all := range postings {
		slices.SortStableFunc(all, func(a, b posting) int { return cmp.Compare(a.turn(), b.turn()) })
		settle(all, l.usedByOthers(q))
	}
}

func (p posting) turn() int {
	switch {
	case p.isAlone:
		return 3
	case p.grows:
		return 2
	case p.isMade:
		return 1
	}
	return 0
}

// sum adds up the lasting charges to a quota: as they are written, or with autoscaled workloads at their minimum.
func sum(charges []Charge, q *Quota, asWritten bool) (total corev1.ResourceList) {
	for _, c := range charges {
		if count := c.least; c.Quota == q && !c.isAlone {
			if asWritten {
				count = c.written
			}
			total = quota.Add(total, c.times(count))
		}
	}
	return total
}

// usedByOthers returns what is taken by all but the entries. The cluster's own figure has pods that are not in view.
func (l Ledger) usedByOthers(q *Quota) corev1.ResourceList {
	used := q.Status.Used
	for _, entry := range l.Entries {
		if entry.IsLive && len(used) > 0 {
			used = quota.SubtractWithNonNegativeResult(used, sum(entry.Before, q, true))
		}
	}
	return quota.Max(used, sum(l.Others, q, false))
}

func settle(postings []posting, others corev1.ResourceList) {
	used, isFull := others, false
	for _, p := range postings {
		over := p.exceeded(used, p.least)
		if over == nil || !p.grows && (!p.isMade || p.isAlone) {
			if !p.isAlone {
				used = quota.Add(used, p.times(p.least))
			}
			continue
		}
		v := p.reporterFor(over)
		switch {
		case v.doubt != "":
		case p.isAlone && p.exceeded(others, 1) == nil:
			v.doubt = "while the other workloads have all their replicas"
		case !p.grows && p.entry.IsLive && !p.Quota.isWritten:
			v.doubt = "as they are without this change"
		}
		isFull = true
		p.entry.Report(v.at(p.path, p.describe(over, used, p.least)).WithHint("ask for less, or raise the quota"))
	}
	for _, p := range postings {
		if !isFull && p.surge > 0 && p.exceeded(used, p.surge) != nil {
			p.entry.Report(p.noRoomToSurge(used))
		}
	}
}
