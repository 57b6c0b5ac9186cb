package check

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source"
)

// hasSummary reports whether the report ends with a line for a group. A live cluster's is the run's own.
func (r *run) hasSummary(group *source.Group) bool {
	return group.IsNamed() && r.Live == nil && !r.Diff
}

// countIn takes the responses to one of a group's objects.
func (r *run) countIn(group *source.Group, responses []validator.Response) {
	if !r.hasSummary(group) {
		return
	}
	one := finding.ClusterSummary{Cluster: group.Name, Objects: 1}
	if slices.ContainsFunc(responses, func(response validator.Response) bool { return response.NoSchema }) {
		one.Unchecked = 1
	}
	r.to.AddToCluster(one)
}

func (r *run) countUnrendered() {
	for _, group := range r.input.Groups() {
		if r.hasSummary(group) {
			r.to.AddToCluster(finding.ClusterSummary{Cluster: group.Name, Unrendered: r.input.Unrendered(group)})
		}
	}
}
