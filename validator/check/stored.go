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

// checkStoredTemplates checks the templates of a running control plane that the input's policies and Clusters bear on.
// It leaves out the findings that are there without the input too, unless their line to edit is in it.
func (r *run) checkStoredTemplates(ctx context.Context, f *fleetState) error {
	live := r.fleets.live
	change := &fleet.Change{
		Before: f.before, After: f.ControlPlane, Required: f.required, Lister: live, Tally: &r.fleets.tally,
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
	var tries errgroup.Group
	tries.SetLimit(runtime.GOMAXPROCS(0))
	for _, template := range affected {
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
	fleet.Report{Findings: effect.New, Gaps: effect.Gaps}.AddTo(r.to)
	for _, found := range slices.Concat(effect.Old, effect.Unrelated) {
		if found.Location != nil {
			r.to.Add(found)
		} else if found.IsError() {
			r.to.Skip(template, "the errors that it has without the files too, which a scan shows")
		}
	}
	if failure := effect.HiddenBy; failure != nil {
		r.to.Incomplete(template, fmt.Sprintf("the stored %s fails on it already, which hides what the files do to it: %s",
			failure.Policy.Ref, failure.Message))
	}
}
