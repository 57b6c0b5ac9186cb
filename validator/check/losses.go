package check

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// losses says what goes with each kind that holds data.
var losses = map[schema.GroupKind]string{
	{Kind: "PersistentVolumeClaim"}: "its volume and the data on it, unless the volume's reclaim policy is Retain",
	{Kind: "PersistentVolume"}:      "the cluster's way to the data on it",
	{Kind: "Namespace"}:             "every object in it, its claims included",

	{Group: "apps", Kind: "StatefulSet"}:                              "its pods, and their claims if it says so",
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: "every resource of its kind, in all namespaces",
}

// lossOf returns the warning for an object that a change removes, if that loses data.
func lossOf(removed *object.Object) (finding.Finding, bool) {
	loss := losses[removed.Ref.GroupKind()]
	if loss == "" || isMarkedToKeep(removed.Content) {
		return finding.Finding{}, false
	}
	found := finding.DataLoss.At(nil, "the change removes it from %s, and pruning it deletes %s", removed.File(), loss)
	found.Object = removed.Ref
	return found.WithHint("keep it, or first mark it to be kept: helm.sh/resource-policy: keep, " +
		"kustomize.toolkit.fluxcd.io/prune: disabled, or argocd.argoproj.io/sync-options: Prune=false"), true
}

func isMarkedToKeep(doc object.Document) bool {
	policy := object.Field[string](doc, "metadata", "annotations", "helm.sh/resource-policy")
	return strings.EqualFold(strings.TrimSpace(policy), "keep") || object.HasFluxMark(doc, "prune", "disabled") ||
		object.HasSyncOption(doc, "Prune=false")
}

// reportRemoved warns of losses and, for a diff, lists all that is removed.
func (r *run) reportRemoved() {
	for old := range r.removed() {
		in := cmp.Or(r.byName[old.group.Name], r.fallback)
		obj := in.Namespaced(old.Object)
		shown := source.ShownRef(obj)
		r.to.ShowAs(obj.Ref, shown)
		if found, isLoss := lossOf(obj); isLoss {
			if old.group.IsNamed() || r.Live != nil {
				found.Targets = []finding.TargetRef{{Cluster: old.group.Name}}
			}
			r.to.Add(found)
		}
		if r.Diff {
			r.addChange(old.group, shown, nil, source.Shown(obj, obj.Content), nil)
		}
	}
}
