package helm

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// Where nothing says which Helm renders a release, Helm 4 does. What it refuses is then put to Helm 3.

func (r *rendering) mayBeHelm3() bool {
	return !r.isHelm3 && r.job.Name != "" && r.Way != scope.Helm3 && r.Way != scope.Helm4
}

// isRefused is false for what may be no fault of the release, or is one under any Helm.
func (r *rendering) isRefused() bool {
	return r.hasBrokenManifest(r.result) || slices.ContainsFunc(r.result.Failures, func(failure worker.Failure) bool {
		return failure.Cause != worker.Unknown && failure.Cause != worker.Incompatible && !failure.IsSyntax
	})
}

// reportAsHelm4s adds the faults of a rendering that Helm 3 does not have.
func (r *rendering) reportAsHelm4s(to *finding.Collector) {
	var faults finding.Collector
	r.reportRefusals(&faults)
	for _, found := range faults.Result().Findings {
		if found.IsError() {
			to.Add(onlyHelm4s(found))
		}
	}
}

func onlyHelm4s(found finding.Finding) finding.Finding {
	found.Severity, found.Message = finding.Warning, found.Message+"; helm4 renders it so, and helm3 does not"
	return found
}

// isOnlyHelm4s reports whether Helm 3 renders a release without a field of the object as it is here.
func (o *renderedObject) isOnlyHelm4s(path object.Path) bool {
	own, _ := path.Get(o.again().Content)
	return o.mayBeHelm3() && !o.manifest.IsCRD && !object.IsCollection(own) && o.byHelm3().differsAt(o, path)
}
