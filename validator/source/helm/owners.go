package helm

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// The marks by which Helm knows a release's objects.
var (
	managerPath          = object.NewPath("metadata", "labels", "app.kubernetes.io/managed-by")
	releaseNamePath      = object.NewPath("metadata", "annotations", "meta.helm.sh/release-name")
	releaseNamespacePath = object.NewPath("metadata", "annotations", "meta.helm.sh/release-namespace")
)

// withOwner adds what Helm adds to each object that it applies.
func (r *rendering) withOwner(doc object.Document) object.Document {
	return releaseNamespacePath.Set(releaseNamePath.Set(managerPath.Set(doc, "Helm"), r.Name), r.Namespace)
}

// isOwned is false for hooks and crds/, which are no part of the release's manifest.
func (o *renderedObject) isOwned() bool { return o.job.HasCluster && !o.isHook && !o.manifest.IsCRD }

// checkOwners finds the objects that are new to the release, and that the cluster has without its marks.
func (r *rendering) checkOwners(ctx context.Context) {
	if !r.job.HasCluster || !r.HeedsOwners.OnInstall && !r.HeedsOwners.OnUpgrade {
		return
	}
	current, err := cluster.CurrentRelease(ctx, r.target.Live, cmp.Or(r.StorageNamespace, r.Namespace), r.Name)
	if current == nil && !r.HeedsOwners.OnInstall || current != nil && !r.HeedsOwners.OnUpgrade {
		return
	}
	for _, obj := range r.objects {
		ref := obj.ref
		ref.Namespace = cmp.Or(ref.Namespace, r.Namespace)
		if !obj.isOwned() || current != nil && slices.Contains(current.Objects, ref) {
			continue
		}
		// One that cannot be read has its gap from the check of its update.
		if live, _ := r.target.Live.Get(ctx, ref); live != nil {
			if found, isRefused := r.takeover(ctx, live, err == nil); isRefused {
				found.Object, found.Targets = live.Ref, []finding.TargetRef{r.target.Ref()}
				r.disowned = append(r.disowned, obj.Amend(found, found.Path))
			}
		}
	}
}

// takeover is Helm's answer to a live object. isNew is false if the release may have it already.
func (r *rendering) takeover(ctx context.Context, live *object.Object, isNew bool) (_ finding.Finding, isRefused bool) {
	mark := func(path object.Path) string { return object.Field[string](live.Content, path.Keys()...) }
	name, namespace := mark(releaseNamePath), mark(releaseNamespacePath)
	isAnothers := name != "" && namespace != "" && (name != r.Name || namespace != r.Namespace)
	found := finding.ApplyRefused.At(object.NewPath("metadata", "name"),
		"the cluster has it already, without the marks of the release %s/%s, so Helm refuses to take it over",
		r.Namespace, r.Name).WithHint("rename it, or give Helm --take-ownership once")
	if isAnothers {
		found.Message = "it belongs to the release " + namespace + "/" + name + ", so Helm refuses to take it over"
	}
	if isAnothers && r.isUnnamed {
		other, err := cluster.CurrentRelease(ctx, r.target.Live, namespace, name)
		if err != nil || other != nil && other.Chart == r.chart.Name {
			isNew, found = false, found.WithHint("if that is this release, add --release-name %s -n %s", name, namespace)
		}
	}
	if !isNew {
		found.Severity = finding.Warning
	}
	return found, mark(managerPath) != "Helm" || name != r.Name || namespace != r.Namespace
}
