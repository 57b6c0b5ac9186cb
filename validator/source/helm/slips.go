package helm

import (
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// A misspelt key brings no value, so no trace leads to it. It is to blame if the fault goes when it is mended.

// A trial is a release with one slip mended.
type trial struct {
	worker.Slip
	setting *setting
	*rendering
}

func (r *rendering) makeTrials() (trials []trial) {
	for _, slip := range r.trace().slips {
		s := r.settingOf(slip.Path)
		if s.location() == nil || s.IsSecret ||
			s.rank == 0 && slices.ContainsFunc(s.name, func(step object.PathStep) bool { return step.IsIndex }) {
			continue
		}
		path, value := s.name, any(false)
		if slip.Meant != "" {
			path = path.Parent().Child(slip.Meant)
			value, _ = s.path.Get(s.Values)
		}
		layers := append([]Layer{{Values: object.Document{}}}, r.Values...) // the first stands for the chart's own
		layers[s.rank].Values, layers[s.rank].set = path.Set(layers[s.rank].Values, value), ""
		trials = append(trials, trial{slip, s, r.with(layers, r.isHelm3)})
	}
	return trials
}

// blameSlip moves a finding to the first slip without which the release does not have it.
func (r *rendering) blameSlip(found finding.Finding, b blame, isMended func(*rendering) bool) (finding.Finding, bool) {
	for _, t := range r.trials() {
		if !isMended(t.rendering) {
			continue
		}
		b.value, b.isValue, b.line = t.setting, true, ""
		if found.Hint = "any text turns " + t.Path.String() + " on: write true or false, without quotes"; t.Meant != "" {
			found = found.WithHint("did you mean %q?", t.Meant)
		}
		found = r.place(found, b)
		if t.Meant != "" {
			found.Related.Message = "reads " + t.Path.Parent().Child(t.Meant).String()
		}
		return found, true
	}
	return found, false
}

// placeOrBlameSlip tries no slip for what a template has as plain text.
func (r *rendering) placeOrBlameSlip(found finding.Finding, b blame, isMended func(*rendering) bool) finding.Finding {
	if found.IsError() && (!b.isText || found.Rule == finding.UnknownKind) {
		if moved, isSlip := r.blameSlip(found, b, isMended); isSlip {
			return moved
		}
	}
	return r.place(found, b)
}

// differsAt reports whether a release renders, and without a field as another's object has it.
func (r *rendering) differsAt(obj *renderedObject, path object.Path) bool {
	own, has := path.Get(obj.again().Content)
	return r.err() == nil && !slices.ContainsFunc(r.objects, func(other *renderedObject) bool {
		if other.ref != obj.ref {
			return false
		}
		value, hasToo := path.Get(other.again().Content)
		return reflect.DeepEqual(value, own) && (hasToo || !has)
	})
}
