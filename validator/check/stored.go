package check

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
)

// findAffected finds the templates of a running control plane that the input bears on.
func (r *run) findAffected(ctx context.Context, f *fleetState) {
	live := r.fleets.live
	if live == nil {
		return
	}
	change := &fleet.PolicyChange{
		Before: f.before, After: f.ControlPlane, Followers: &f.followers, Lister: live, Tally: &r.fleets.tally,
		Holdings: f.first.holdings, IsAboutAll: r.Render.isOfStored(),
		CreateMissingParents: r.Render.createsMissingParents(),
		HasClusters: slices.ContainsFunc(f.Members(), func(m *karmada.Member) bool {
			return m.Cluster.Source != nil
		}),
	}
	for _, policy := range f.Policies() {
		if policy.Object.Source != nil {
			change.Policies = append(change.Policies, fleet.Replacement{Was: f.before.Policy(policy.Object), Now: policy})
		}
	}
	affected, unknown := change.Affected(ctx)
	for _, err := range unknown {
		r.to.Incomplete(live.Name+": stored templates", err.Error())
	}
	f.change = change
	f.affected, unknown = change.Follow(ctx, affected)
	for _, err := range unknown {
		r.to.Skip(live.Name+": what propagateDeps takes along", err.Error())
	}
}

// checkStoredTemplates leaves out what is found without the input too, unless their line to edit is in it.
func (r *run) checkStoredTemplates(ctx context.Context, f *fleetState) error {
	live, change := r.fleets.live, f.change
	var tries errgroup.Group
	tries.SetLimit(runtime.GOMAXPROCS(0))
	for _, template := range f.affected {
		if _, isReplaced := r.fleets.replaced.Load(template.Ref.Key()); isReplaced {
			continue
		}
		r.to.Check(finding.Checked{Object: template.Ref, Cluster: live.Name})
		tries.Go(func() error {
			effect, err := change.Try(ctx, template)
			if err == nil {
				r.reportEffect(effect)
				r.Render.keep(f.ControlPlane, effect.Template.Object, effect.Deliveries)
			}
			return err
		})
	}
	err := tries.Wait()
	change.MentionNearMisses(ctx)
	return err
}

func (r *run) reportEffect(effect fleet.Effect) {
	template := effect.Template.Object.Ref.String()
	report := fleet.Report{Findings: effect.New, Gaps: effect.Gaps, Differences: effect.Differences}
	for _, found := range slices.Concat(effect.Old, effect.Unrelated) {
		if found.Location != nil || r.Render.isOfStored() {
			report.Findings = append(report.Findings, found)
		} else if found.IsError() && !r.Diff {
			r.to.Skip(template, "the errors that it has without the files too, which a scan shows")
		}
	}
	r.reportDeliveries(report)
	if failure := effect.HiddenBy; failure != nil && !r.Render.isOfStored() {
		r.to.Incomplete(template, fmt.Sprintf("the stored %s fails on it already, which hides what the files do to it: %s",
			failure.Policy.Ref, failure.Message))
	}
}
