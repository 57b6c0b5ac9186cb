package helm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// report adds what is known of the release as a whole.
func (r *rendering) report(to *finding.Collector) {
	switch {
	case r.chart.IsLibrary && r.At == (object.Location{}):
		to.Skip(r.name(), "a library chart, which is checked where it is used")
	case r.chart.IsLibrary:
		to.Add(r.atChart(finding.ChartFailed.At(nil, "it is a library chart, which cannot be installed"), "type"))
	}
	for _, layer := range r.Values {
		r.reportLayer(to, layer)
	}
	var gaps finding.Gaps
	for _, d := range r.missing() {
		err := fmt.Errorf("its dependency %s is not checked: %w", fetch.Shown(d.Name+" "+d.Version),
			&fetch.MissingError{Address: strings.TrimSuffix(d.Repository, "/") + "/" + d.Name, Err: d.err})
		gaps.Incomplete = append(gaps.Incomplete, fetch.GapFor(r.name(), err))
	}
	for _, schema := range r.result.Unchecked {
		reason := fmt.Sprintf("the values are not held to the schema of %s, which refers to %s, and %s",
			schema.Chart, schema.Address, schema.Cause)
		gaps.Incomplete = append(gaps.Incomplete,
			finding.Gap{Source: r.name(), Reason: fetch.Shown(reason), Remote: fetch.Shown(schema.Address)})
	}
	to.AddGaps(gaps)
	if r.reportRefusals(to); r.byHelm4 != nil {
		r.byHelm4.reportAsHelm4s(to)
	}
	to.Add(r.disowned...)
	if size := r.result.StoredSize; size > 0 {
		found := finding.ReleaseTooLarge.At(nil, "the release takes %.1f MiB as Helm stores it, and a Secret holds 1 MiB",
			float64(size)/(1<<20))
		to.Add(r.atChart(found.WithHint("list files that it does not need in .helmignore, or split the chart"), "name"))
	}
	r.reportUnread(to)
	r.reportFloats(to)
}

func (r *rendering) reportRefusals(to *finding.Collector) {
	for _, failure := range r.result.Failures {
		r.reportFailure(to, failure)
	}
	for _, m := range r.result.Manifests {
		r.reportFaults(to, m)
	}
}

// name is what gaps call the release. Those of a chart's own are the same for each set of its values.
func (r *rendering) name() string {
	if r.At == (object.Location{}) {
		return r.Chart
	}
	return r.unit()
}

// atChart puts a finding at a key of Chart.yaml.
func (r *rendering) atChart(found finding.Finding, key string) finding.Finding {
	return r.atKey(found, r.chart.root.Path, key)
}

func (r *rendering) atKey(found finding.Finding, chart, key string) finding.Finding {
	at := worker.Position{Origin: worker.Origin{Path: chart, Name: chartutil.ChartfileName}}
	b := blame{template: at, isText: true}
	var source object.Source
	for _, doc := range valuesOf(r.original(at.Origin)) {
		source, b.template.Line = doc.Source, doc.Source.Locate(object.NewPath(key)).Line
	}
	found = r.place(found, b)
	found.HasIgnoreComment = source != nil && source.Ignores(found.Rule.ID, object.NewPath(key))
	return found
}

func (r *rendering) reportLayer(to *finding.Collector, layer Layer) {
	switch {
	case errors.Is(layer.err, errSyntax):
		layer.original.ReportSyntax(to)
	case errors.Is(layer.err, errNoMap):
		found := finding.ChartFailed.At(nil, "this document %v", layer.err)
		found.Location = (&setting{Layer: layer}).location()
		to.Add(found)
	case layer.err != nil:
		to.Incomplete(layer.File, layer.err.Error())
	}
}

func (r *rendering) reportFailure(to *finding.Collector, failure worker.Failure) {
	location, inner := r.locate(failure.At)
	where := ""
	if failure.At.Line > 0 {
		where = " (" + cmp.Or(inner, fmt.Sprintf("%s:%d", location.File, location.Line)) + ")"
	}
	found := finding.ChartFailed.At(nil, "%s", failure.Message)
	found.Targets = []finding.TargetRef{r.target.Ref()}
	if failure.Cause != worker.Unknown && failure.Key == "" && !failure.IsSyntax && !r.mayBeMended(failure) &&
		r.outlastsUnknowns(failure) {
		isMended := func(other *rendering) bool { return other.result.Failures == nil }
		if found, isSlip := r.blameSlip(found, blame{template: failure.At, isText: true}, isMended); isSlip {
			to.Add(found)
			return
		}
	}
	switch cause := failure.Cause; {
	case cause == worker.Unknown:
		to.Incomplete(r.name(), failure.Message)
	case failure.Key != "":
		to.Add(r.atKey(found, failure.At.Path, failure.Key))
	case cause == worker.NotLookedUp && r.IsStored:
		to.Incomplete(r.unit(), "it needs values, or what lookup finds with --context: "+failure.Message+where)
	case r.chart.Failure != nil && r.hasSyntaxError(failure.At.Origin):
		r.original(failure.At.Origin).ReportSyntax(to)
	case r.chart.Failure == nil && !r.outlastsUnknowns(failure): // it stands beside one that is certain
	case r.chart.Failure == nil && !failure.IsSyntax && r.mayBeMended(failure):
		to.Incomplete(r.unit(), "it does not render without what is missing: "+failure.Message+where+"; supply that first")
	case r.isAlone && (cause == worker.Needed || cause == worker.NotLookedUp):
		to.Incomplete(r.unit(), "it needs values: "+failure.Message+where+"; give them with --values")
	default:
		b := r.blameFor(failure)
		found = r.place(found, b)
		if cause == worker.Needed && r.At.File != "" && *found.Location != r.At && (b.value == nil || b.value.rank == 0) {
			found.Location, found.Related = &r.At, &finding.Related{Location: found.Location, Message: "asks for the value"}
		}
		to.Add(found)
	}
}

func (r *rendering) hasSyntaxError(file worker.Origin) bool {
	original := r.original(file)
	return original != nil && original.IsBroken()
}

func (r *rendering) blameFor(failure worker.Failure) blame {
	b := blame{template: failure.At, isText: true}
	if failure.Value != nil {
		b.value, b.isValue = r.settingOf(failure.Value), true
		return b
	}
	for _, read := range failure.Reads {
		if found := r.settingOf(read); found != nil && len(read) > 0 && (b.value == nil || found.rank > b.value.rank) {
			b.value = found
		}
	}
	return b
}

// reportFaults moves what is wrong with the text of a manifest to the line that has printed it.
func (r *rendering) reportFaults(to *finding.Collector, m worker.Manifest) {
	faults := r.parse(m).faults
	file, _ := r.locate(worker.Position{Origin: m.Origin})
	for _, gap := range faults.Skipped {
		to.Skip(file.File, gap.Reason)
	}
	for _, gap := range faults.Incomplete {
		to.Incomplete(file.File, gap.Reason)
	}
	for _, found := range faults.Findings {
		s := suspect{at: *found.Location, path: found.Path, isKey: len(found.Path) > 0, rule: found.Rule}
		if found.Rule == finding.RepeatedKey { // whose message has a line of the output
			found.Message = finding.Quote(found.Path.Last().Key) + " is printed twice, so its first value is lost"
		}
		to.Add(r.placeOrBlameSlip(found, r.blame(m, s), func(other *rendering) bool { return other.err() == nil }))
	}
}

func (r *rendering) reportUnread(to *finding.Collector) {
	for _, unread := range r.result.Unread {
		s := r.settingOf(unread.Path)
		if s == nil || s.IsSecret || s.isShared() {
			continue
		}
		found := finding.UnreadValue.At(nil, "the chart never reads %s", unread.Path)
		switch {
		case unread.Meant == "":
			found.Hint = "remove it, or look up what the chart calls it"
		case strings.Contains(unread.Path.Last().Key, "."):
			found.Hint = "a dot makes no level in a values file: nest the keys of " + unread.Meant
		default:
			found = found.WithHint("did you mean %q?", unread.Meant)
		}
		if found.Location = s.location(); found.Location == nil {
			found = r.atChart(found, "name")
			found.Message, found.Related = found.Message+", which "+s.Name+" sets", nil
		}
		found.Unit, found.IsInChart, found.HasIgnoreComment = r.unit(), true, s.ignores(found.Rule.ID)
		to.Add(found)
	}
}
