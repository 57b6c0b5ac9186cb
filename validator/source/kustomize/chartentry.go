package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A chartEntry is one of a kustomization's helmCharts, in one overlay.
type chartEntry struct {
	types.HelmChart
	in      *kustomization
	index   int
	overlay *overlay
}

func (e chartEntry) path() object.Path { return object.NewPath("helmCharts").Item(e.index) }

// folderOf returns where Kustomize looks for a chart, and would unpack it.
func (k *kustomization) folderOf(chart types.HelmChart) string {
	home := types.HelmDefaultHome
	if k.spec.HelmGlobals != nil {
		home = cmp.Or(k.spec.HelmGlobals.ChartHome, home)
	}
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	return k.pathTo(filepath.Join(home, chart.Name))
}

// loadCharts notes the folders and the values files of a kustomization's charts.
func (l *library) loadCharts(k *kustomization) {
	for _, chart := range k.spec.HelmCharts {
		folder := k.folderOf(chart)
		l.inputs.set(l.RealPath(folder), true)
		for _, name := range append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...) {
			if _, isInChart := tree.Below(folder, k.pathTo(name)); name != "" && !isInChart {
				l.refer(k, name, manifest.MaxObjectSize)
			}
		}
	}
}

// UsesChart reports whether some kustomization has a chart's folder among its helmCharts.
func (r *Renderer) UsesChart(path string) bool { return r.library.inputs.at(r.library.RealPath(path)) }

// marked returns an object as Kustomize's own generator leaves it, and whether that keeps it.
func (e chartEntry) marked(text []byte) ([]byte, bool) {
	doc := render.Object{JSON: text, Source: func(*object.Object) object.Source { return nil }}.Decode().Content
	annotations := object.NewPath("metadata", "annotations")
	hook := object.Field[string](doc, "metadata", "annotations", object.HelmHook)
	if hook != "" && (e.SkipHooks || e.SkipTests && strings.Contains(hook, "test")) {
		return nil, false
	}
	if old, _ := annotations.Get(doc); old == nil || object.Field[object.Document](old) != nil {
		doc = annotations.Child(konfig.HelmGeneratedAnnotation).Set(doc, "true")
	}
	text, _ = json.Marshal(doc) // it was decoded from JSON
	return text, true
}

func (e chartEntry) release(ctx context.Context, charts *helm.Charts) (release helm.ReleaseSpec, err error) {
	k, source := e.in, e.overlay.editable(e.in.top().Source)
	release = helm.ReleaseSpec{
		Chart: k.folderOf(e.HelmChart), Name: cmp.Or(e.NameTemplate, e.ReleaseName, "release-name"),
		SkipsCRDs: !e.IncludeCRDs, KubeVersion: e.KubeVersion, APIs: e.ApiVersions,
		Unit: e.overlay.label(), At: source.Locate(e.path()),
	}
	folder := release.Chart
	switch _, absence := k.library.Stat(folder); {
	case strings.Contains(e.NameTemplate, "{{"):
		return release, omission{fmt.Errorf("the name of its release of %s is a template", e.Name)}
	case absence == nil && (!k.staysInDownload(folder) || e.overlay.refuses(folder) != ""):
		return release, omission{fmt.Errorf("its chart %s is outside its repository", e.Name)}
	case absence != nil && e.Repo == "":
		return release, &mistake{in: k, at: e.path(), hint: "give its repo, or put it there",
			message: fmt.Sprintf("there is no chart %s at %s", finding.Quote(e.Name), folder)}
	case absence != nil:
		release.Chart, err = k.library.fetcher.Chart(ctx,
			fetch.ChartRef{Repository: e.Repo, Name: e.Name, Version: e.Version})
		if err != nil {
			err = &fetch.MissingError{Address: strings.TrimSuffix(e.Repo, "/") + "/" + e.Name, Err: err}
			return release, omission{fmt.Errorf("%s lists the chart %s, and %w", k.name, e.Name, err)}
		}
	}
	release.Values = e.values(ctx, charts, release.Chart)
	return release, nil
}

// values takes the path of the chart, which is not its folder if it has been downloaded.
func (e chartEntry) values(ctx context.Context, charts *helm.Charts, chart string) (layers []helm.Layer) {
	k, folder := e.in, e.in.folderOf(e.HelmChart)
	entry := render.Pinned(e.overlay.editable(k.top().Source), e.path())
	inChart := func(name string) (layers []helm.Layer) {
		for _, layer := range helm.ParseValues(name, charts.Contents(ctx, chart, "")[filepath.ToSlash(name)]) {
			layers = append(layers, layer.Pinned(entry))
		}
		return layers
	}
	read := func(name string) []helm.Layer {
		if inner, isInChart := tree.Below(folder, k.pathTo(name)); isInChart && chart != folder {
			return inChart(inner)
		}
		return helm.ReadValues(k.library, k.pathTo(name))
	}
	var file []helm.Layer
	if e.ValuesFile != "" {
		file = read(e.ValuesFile)
	}
	inline := without(e.ValuesInline, nil) // Kustomize's merge drops them, and so they take no default away
	switch {
	case len(e.ValuesInline) == 0:
		layers = file
	case e.ValuesMerge == "replace":
		layers = []helm.Layer{e.inline(e.ValuesInline)}
	case e.ValuesMerge == "merge" && file == nil:
		for _, defaults := range inChart("values.yaml") {
			inline = without(inline, defaults.Values)
		}
		fallthrough
	case e.ValuesMerge == "merge":
		layers = append([]helm.Layer{e.inline(inline)}, file...)
	default:
		layers = append(slices.Clip(file), e.inline(inline))
	}
	for _, name := range e.AdditionalValuesFiles {
		layers = append(layers, read(name)...)
	}
	return layers
}

func (e chartEntry) inline(values object.Document) helm.Layer {
	return helm.Written(values, e.overlay.editable(e.in.top().Source), e.path().Child("valuesInline"))
}

// without returns the values that are not null, and that others do not have.
func without(values, others object.Document) object.Document {
	kept := object.Document{}
	for key, value := range values {
		other, isOthers := others[key]
		if fields, isMap := value.(object.Document); isMap && (!isOthers || object.Field[object.Document](other) != nil) {
			kept[key] = without(fields, object.Field[object.Document](other))
		} else if value != nil && !isOthers {
			kept[key] = value
		}
	}
	return kept
}
