package helm

import (
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// What only the cluster has excuses a chart's failure, but only one that it could mend.

func isOfSchema(failure worker.Failure) bool {
	return path.Base(failure.At.Name) == chartutil.SchemafileName && len(failure.Value) > 0
}

// outlastsUnknowns is false for a schema's refusal of a value that is yet to be filled in.
func (r *rendering) outlastsUnknowns(failure worker.Failure) bool {
	return !isOfSchema(failure) || !r.settingOf(failure.Value).hasPlaceholder()
}

// mayBeMended reports whether the real release may not have a failure.
func (r *rendering) mayBeMended(failure worker.Failure) bool {
	value := r.blameFor(failure).value
	if isOfSchema(failure) && failure.Cause == worker.Refused && value != nil && len(r.missing()) == 0 {
		later := r.Values[min(max(value.rank, 0), len(r.Values)):]
		return value.hasPlaceholder() || slices.ContainsFunc(later, func(layer Layer) bool { return layer.IsUnknown })
	}
	return r.isInDoubt() || value.hasPlaceholder() || r.wantsCRD(failure)
}

// wantsCRD reports whether a declared release fails for a custom API, which its cluster may have from elsewhere.
func (r *rendering) wantsCRD(failure worker.Failure) bool {
	for api, isServed := range r.result.Asked {
		group, _, _ := strings.Cut(api, "/")
		if !isServed && r.At.File != "" && r.target.Live == nil && strings.Contains(group, ".") &&
			!schemas.IsBuiltInGroup(group) &&
			(strings.Contains(failure.Message, group) || strings.Contains(failure.Message, "CRD")) {
			return true
		}
	}
	return false
}
