package finding

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// AddToCluster lists a cluster, and adds to its counts of objects and units.
func (c *Collector) AddToCluster(more ClusterSummary) {
	c.locked(func() {
		if c.clusters == nil {
			c.clusters = map[string]ClusterSummary{}
		}
		sum := c.clusters[more.Cluster]
		more.Objects, more.Unchecked = more.Objects+sum.Objects, more.Unchecked+sum.Unchecked
		more.Unrendered += sum.Unrendered
		c.clusters[more.Cluster] = more
	})
}

// On records what a unit reports of itself. The findings that name no target are on the unit's clusters.
// Its gaps are about owner, the Flux or Argo CD object behind it, which may be zero.
func (c *Collector) On(clusters []TargetRef, unit string, owner object.Ref, report func(*Collector)) {
	own := &Collector{Ignore: c.Ignore}
	report(own)
	for _, found := range slices.Concat(own.findings, own.ignored) {
		if found.Targets == nil {
			found.Targets = clusters
		}
		if clusters != nil && found.Unit == "" && found.Location != nil {
			found.Unit = unit
		}
		c.Add(found)
	}
	for i, gap := range own.incomplete {
		own.incomplete[i].Object = cmp.Or(gap.Object, owner)
	}
	c.AddGaps(Gaps{Skipped: own.skipped, Incomplete: own.incomplete})
}

func (c *Collector) summarizeClusters(findings []Finding) (all []ClusterSummary) {
	counts := map[Severity]map[string]int{Error: {}, Warning: {}, Info: {}}
	for _, found := range findings {
		for i, target := range found.Targets { // which are sorted by cluster
			if i == 0 || found.Targets[i-1].Cluster != target.Cluster {
				counts[found.Severity][target.Cluster]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.clusters)) {
		sum := c.clusters[name]
		sum.Errors, sum.Warnings = counts[Error][name], counts[Warning][name]
		all = append(all, sum)
	}
	return all
}
