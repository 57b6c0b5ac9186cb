package gitops

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// Download returns the path of a remote chart. If it reports false, the step has to stop.
func (s *Step) Download(chart fetch.ChartRef) (string, bool) {
	name := fetch.Shown(strings.TrimSuffix(chart.Repository, "/") + "/" + chart.Name)
	if strings.Contains(name+chart.Version, "${") {
		s.Incomplete("its chart's address or version has " + unknownVariable)
		return "", false
	}
	path, err := s.Fetcher.Chart(s.Context, chart)
	if err != nil {
		s.Lacks(strings.TrimSpace(name+" "+chart.Version), err)
	}
	return s.Fetcher.Named(path), err == nil
}

// AddRelease gives the step the unit that draw makes of a release. It renders that only if it may hold an applier.
func (s *Step) AddRelease(release helm.ReleaseSpec, draw RenderFunc) {
	s.Take(release.Chart)
	var files []string
	var values [][]byte
	for _, layer := range release.Values {
		text, _ := json.Marshal(layer.Values) // a document holds only what JSON can
		if values = append(values, text); layer.File != "" {
			files = append(files, layer.File)
		}
	}
	release.Values = nil
	s.add(fmt.Sprintf("%v %q %s", release, files, values), func() *madePart {
		part, chart := &madePart{render: draw}, s.textsOf(s.Context, release.Chart, release.Root)
		if chart.mayApply || slices.ContainsFunc(values, MayApply) {
			part = s.rendered(draw)
		} else {
			part.inputs = s.Charts.Inputs(s.Context, release.Chart, release.Root)
			part.inputs.Files = slices.Concat(part.inputs.Files, files)
		}
		patches, _ := json.Marshal(object.Field[any](s.Object.Content, "spec", "postRenderers"))
		part.texts = slices.Concat(part.texts, chart.texts, values, [][]byte{patches})
		return part
	})
}

// chartTexts are the files that a chart's objects are made from.
type chartTexts struct {
	texts    [][]byte
	mayApply bool
}

var makesObjects = regexp.MustCompile(`(^|/)(templates|crds|files)/|(^|/)values\.yaml$`)

func (t *Tools) textsOf(ctx context.Context, path, root string) chartTexts {
	return t.chartTexts.Get(path, func() (chart chartTexts) {
		for name, text := range t.Charts.Contents(ctx, path, root) {
			if makesObjects.MatchString(name) {
				chart.texts = append(chart.texts, text)
			}
			chart.mayApply = chart.mayApply ||
				strings.Contains(name, "templates/") && !IsCRD(text) && MayApply(text) && applierKind.Match(text)
		}
		return chart
	})
}

// MayRenderAppliers goes by the text of a chart's templates.
func (t *Tools) MayRenderAppliers(ctx context.Context, path, root string) bool {
	return t.textsOf(ctx, path, root).mayApply
}

var applierKind = regexp.MustCompile(
	`(?m)^\s*(- )?kind: *["']?(Application(Set)?|HelmRelease|Kustomization|FluxInstance|ResourceSet|\{\{)`)

// ReadValues returns the layers of a values file that the applier names at a field.
func (s *Step) ReadValues(path string, field object.Path) []helm.Layer {
	layers := helm.ReadValues(s.Files, path)
	if s.Take(path); s.Fetcher.DownloadOf(path) != "" {
		return s.pinned(layers, field)
	}
	return layers
}

// ValuesInChart is ReadValues for a file that comes with a chart. If it reports false, the step has to stop.
func (s *Step) ValuesInChart(chart, name string, field object.Path, mayBeMissing bool) ([]helm.Layer, bool) {
	contents := s.Charts.Contents(s.Context, chart, "")
	text, isThere := contents[path.Clean(name)]
	if !isThere && !mayBeMissing && len(contents) > 0 {
		s.Fail(finding.SyncFailed.At(field, "the chart has no file %s", finding.Quote(name)))
		return nil, false
	}
	return s.pinned(helm.ParseValues(name, text), field), true
}

func (s *Step) pinned(layers []helm.Layer, field object.Path) []helm.Layer {
	for i, layer := range layers {
		layers[i] = layer.Pinned(render.Pinned(s.Object.Source, field))
	}
	return layers
}

// HookEvents returns those for which an object is a hook of Helm's.
func HookEvents(obj render.Object) []string {
	if !manifest.Mentions(obj.JSON, `"`+object.HelmHook+`"`) {
		return nil
	}
	events := object.Field[string](HeaderOf(obj).Metadata, "annotations", object.HelmHook)
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(events, ",", " ")))
}

// IsHookOnlyFor reports whether an object is one of Helm's hooks, for no events but some, such as its tests.
func IsHookOnlyFor(obj render.Object, picks func(event string) bool) bool {
	events := HookEvents(obj)
	return events != nil && len(slices.DeleteFunc(events, picks)) == 0
}

// ValuesIn returns the layer of a string of values that an object has at a path. If it reports false, the step has
// to stop, with a finding at field.
func (s *Step) ValuesIn(text string, obj *object.Object, path, field object.Path) (helm.Layer, bool) {
	file := manifest.NewOriginal("", []byte(text))
	values := append(file.Values(), manifest.Value{})[0].Content
	if _, isMap := values.(object.Document); file.IsBroken() || values != nil && !isMap {
		s.Fail(finding.SyncFailed.At(field, "the values are not a map in YAML"))
		return helm.Layer{}, false
	}
	lines := render.Pinned(obj.Source, path)
	if embedded := s.Original(obj.Source.Locate(path).File).Embedded()[text]; len(embedded) > 0 {
		lines = embedded[0].Source
	}
	return helm.Written(object.Field[object.Document](values), lines, nil), true
}

// Original returns a file's text for the sake of its lines. One that cannot be read is empty.
func (t *Tools) Original(path string) *manifest.Original {
	return t.originals.Get(path, func() *manifest.Original {
		text, _ := t.Files.ReadFile(path, manifest.MaxObjectSize)
		return manifest.NewOriginal(path, manifest.AsUTF8(text))
	})
}
