package finding

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Collector gathers a Result from many goroutines. Its zero value is ready for use.
type Collector struct {
	// Ignore, if set, picks the findings that are counted but not reported.
	Ignore func(Finding) bool
	// Accept, if set, picks the incomplete gaps that are only skipped.
	Accept func(Gap) bool
	// ListChecked keeps the name of every object, for reports that list those that passed.
	ListChecked bool

	mu                        sync.Mutex
	objects, unchecked, known int
	checked                   []Checked
	findings, ignored         []Finding
	skipped, incomplete       []Gap
	deliveries                map[TargetRef]int
	clusters                  map[string]ClusterSummary
	upgrades                  []Upgrade
	changes                   []Change
	aliases                   aliases
}

// Add records findings. Those that differ only in their targets become one, and those that are ignored are only
// counted.
func (c *Collector) Add(findings ...Finding) {
	for _, found := range findings {
		list := &c.findings
		if c.IsIgnored(found) {
			list = &c.ignored
		}
		c.aliases.apply(&found.Object, &found.Message, &found.Hint)
		c.locked(func() { *list = append(*list, found) })
	}
}

// IsIgnored reports whether Add would only count a finding.
func (c *Collector) IsIgnored(found Finding) bool {
	return found.HasIgnoreComment || c.Ignore != nil && c.Ignore(found)
}

// Check counts an object as looked at.
func (c *Collector) Check(checked Checked) {
	c.locked(func() {
		c.objects++
		if c.ListChecked {
			c.checked = append(c.checked, checked)
		}
	})
}

// Objects returns how many objects have been looked at so far.
func (c *Collector) Objects() (count int) {
	c.locked(func() { count = c.objects })
	return count
}

// Skip records something that was left out on purpose. Repeats are listed once.
func (c *Collector) Skip(source, reason string) {
	c.AddGaps(Gaps{Skipped: []Gap{{Source: source, Reason: reason}}})
}

// Incomplete records something that could not be checked. Repeats are listed once.
func (c *Collector) Incomplete(source, reason string) {
	c.AddGaps(Gaps{Incomplete: []Gap{{Source: source, Reason: reason}}})
}

// AddGaps records gaps that are of no object of the input.
func (c *Collector) AddGaps(gaps Gaps) {
	add := func(list *[]Gap, gap Gap) {
		c.aliases.apply(&gap.Object, &gap.Source, &gap.Reason)
		c.locked(func() { *list = append(*list, gap) })
	}
	for _, gap := range gaps.Skipped {
		add(&c.skipped, gap)
	}
	for _, gap := range gaps.Incomplete {
		list := &c.incomplete
		if c.Accept != nil && c.Accept(gap) {
			list, gap.Reason, gap.isAccepted = &c.skipped, "accepted by the settings file: "+gap.Reason, true
		}
		add(list, gap)
	}
}

// AddGapsOf records what was not checked of an object, which each gap counts.
func (c *Collector) AddGapsOf(obj *object.Object, gaps Gaps) {
	counted := func(gaps []Gap) []Gap {
		gaps = slices.Clone(gaps)
		for i := range gaps {
			if gaps[i].Objects, gaps[i].Object = 1, obj.Ref; obj.Source != nil {
				gaps[i].Files = []string{obj.File()}
			}
		}
		return gaps
	}
	if c.AddGaps(Gaps{Skipped: counted(gaps.Skipped), Incomplete: counted(gaps.Incomplete)}); gaps.NoSchema {
		c.locked(func() { c.unchecked++ })
	}
}

// Deliver lists member as part of a fleet, and adds to the number of objects that it gets.
func (c *Collector) Deliver(member TargetRef, objects int) {
	c.locked(func() {
		if c.deliveries == nil {
			c.deliveries = map[TargetRef]int{}
		}
		c.deliveries[member] += objects
	})
}

// Upgrade records how far a cluster can move.
func (c *Collector) Upgrade(upgrade Upgrade) {
	c.locked(func() { c.upgrades = append(c.upgrades, upgrade) })
}

func (c *Collector) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Result returns what has been gathered, in an order that concurrency does not affect.
func (c *Collector) Result() Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := Result{
		Summary:    Totals{Objects: c.objects, Unchecked: c.unchecked, InBase: c.known, Ignored: len(Merge(c.ignored))},
		Findings:   Merge(c.findings),
		Changes:    sortedChanges(c.changes),
		Skipped:    distinct(c.skipped),
		Incomplete: distinct(c.incomplete),
		Upgrades:   slices.SortedFunc(slices.Values(c.upgrades), func(a, b Upgrade) int { return a.Compare(b.TargetRef) }),
		Checked: slices.SortedFunc(slices.Values(c.checked), func(a, b Checked) int {
			return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.File, b.File), a.Object.Compare(b.Object))
		}),
	}
	for i, upgrade := range result.Upgrades {
		result.Upgrades[i] = upgrade.withRoute(result.Findings)
	}
	for _, gap := range result.Skipped {
		if gap.isAccepted {
			result.Summary.Accepted++
		}
	}
	total, byTarget := map[Severity]int{}, map[Severity]map[TargetRef]int{Error: {}, Warning: {}, Info: {}}
	for _, found := range result.Findings {
		total[found.Severity]++
		for _, target := range found.Targets {
			byTarget[found.Severity][target]++
		}
	}
	result.Summary.Errors, result.Summary.Warnings, result.Summary.Infos = total[Error], total[Warning], total[Info]
	result.Clusters = c.summarizeClusters(result.Findings)
	for _, member := range slices.SortedFunc(maps.Keys(c.deliveries), TargetRef.Compare) {
		result.Members = append(result.Members,
			MemberSummary{member, c.deliveries[member], byTarget[Error][member], byTarget[Warning][member]})
	}
	return result
}

type baseFault struct {
	at            object.Location
	rule          *Rule
	kind, message string
}

// Merge sorts findings, and joins those that differ only in their targets.
func Merge(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(Compare(a, b), cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Schema, b.Schema))
	})
	result, inBases := []Finding{}, map[baseFault]int{}
	for _, found := range findings {
		same := len(result) - 1
		isRepeat := same >= 0 && Compare(result[same], found) == 0
		if found.Unit != "" && !isRepeat {
			// A fault in a base is one fault, whatever each overlay names the object.
			fault := baseFault{*found.Location, found.Rule, found.Object.Kind, found.Message}
			if same, isRepeat = inBases[fault]; !isRepeat {
				inBases[fault] = len(result)
			}
			isRepeat = isRepeat && result[same].Unit != found.Unit
		}
		if isRepeat {
			result[same].Targets = append(result[same].Targets, found.Targets...)
			continue
		}
		found.Targets = slices.Clone(found.Targets)
		result = append(result, found)
	}
	for i := range result {
		slices.SortFunc(result[i].Targets, TargetRef.Compare)
		result[i].Targets = slices.Compact(result[i].Targets)
	}
	return result
}

// distinct adds up the gaps that have the same source and reason.
func distinct(gaps []Gap) []Gap {
	result := []Gap{}
	for _, gap := range slices.SortedFunc(slices.Values(gaps), Gap.compare) {
		if len(result) == 0 || result[len(result)-1].compare(gap) != 0 {
			result = append(result,
				Gap{Source: gap.Source, Reason: gap.Reason, IsUncached: gap.IsUncached, isAccepted: gap.isAccepted})
		}
		last := &result[len(result)-1]
		last.Objects, last.Files = last.Objects+gap.Objects, append(last.Files, gap.Files...)
	}
	for i := range result {
		slices.Sort(result[i].Files)
		result[i].Files = slices.Compact(result[i].Files)
	}
	return result
}
