package helm

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// Options say how to render the charts that stand alone in an input.
type Options struct {
	// Values are the user's files, each of which is read once, and then its --set flags.
	Values      []Layer
	ReleaseName string
	// OnlyDefaults leaves out the values in ci/.
	OnlyDefaults bool
}

// A Renderer has a unit for each chart that it is given, and one for each of that chart's values in ci/.
type Renderer struct {
	charts  *Charts
	options Options
	// ignores picks the paths that the user leaves out.
	ignores func(path string) bool
	found   []ReleaseSpec
	values  func() []Layer
	units   map[render.Unit]ReleaseSpec
}

// NewRenderer takes the options of the input, even for its base.
func NewRenderer(charts *Charts, options Options, ignores func(path string) bool) *Renderer {
	r := &Renderer{charts: charts, options: options, ignores: ignores, units: map[render.Unit]ReleaseSpec{}}
	r.values = sync.OnceValue(func() []Layer { return options.Values })
	return r
}

// RereadValues has a base take its own revision of each values file, if it has one.
func (r *Renderer) RereadValues() {
	r.values = sync.OnceValue(func() (layers []Layer) {
		for _, layer := range r.options.Values {
			if info, err := r.charts.files.Stat(layer.File); err != nil || !info.Mode().IsRegular() {
				layers = append(layers, layer)
			} else if layer.At == nil { // which comes before the file's documents
				layers = append(layers, ReadValues(r.charts.files, layer.File)...)
			}
		}
		return layers
	})
}

// IsArchive goes by the name.
func IsArchive(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")
}

// Add takes a chart's folder or archive, and the path that the user has given and that it was found under.
func (r *Renderer) Add(path, root string) {
	r.found = append(r.found, ReleaseSpec{Chart: path, Root: root, Name: r.options.ReleaseName})
}

// Drop takes out the charts that another tool installs.
func (r *Renderer) Drop(isUsed func(path string) bool) {
	r.found = slices.DeleteFunc(r.found, func(release ReleaseSpec) bool { return isUsed(release.Chart) })
}

// Len counts the charts.
func (r *Renderer) Len() int { return len(r.found) }

// Claims is false for any file: a chart comes by Add.
func (*Renderer) Claims(string) bool { return false }

// Units puts those of one chart side by side.
func (r *Renderer) Units(func(string) bool) (units []render.Unit, _ []finding.Gap) {
	for _, release := range r.found {
		unit := render.Unit{Name: release.Chart, File: filepath.Join(release.Chart, chartutil.ChartfileName)}
		units, r.units[unit] = append(units, unit), release
		if r.options.OnlyDefaults || r.options.Values != nil {
			continue
		}
		entries, _ := r.charts.files.ReadDir(filepath.Join(release.Chart, "ci")) // most have none
		for _, entry := range entries {
			path := filepath.Join(release.Chart, "ci", entry.Name())
			if strings.HasSuffix(path, "-values.yaml") && !r.ignores(path) {
				unit := render.Unit{Name: path, File: path, VariantOf: release.Chart}
				units, r.units[unit] = append(units, unit), release
			}
		}
	}
	return units, nil
}

// Takes is true for the user's values files.
func (r *Renderer) Takes(_, realPath string, _ bool) (bool, string) {
	return slices.ContainsFunc(r.options.Values, func(layer Layer) bool {
		return layer.File != "" && layer.At == nil && r.charts.files.RealPath(layer.File) == realPath
	}), ""
}

// Render takes a chart that is applied in another way than by Helm to go through helm template.
func (r *Renderer) Render(ctx context.Context, unit render.Unit, target render.Target) render.Output {
	release := r.units[unit]
	if release.Unit, release.Values = unit.Name, r.values(); unit.VariantOf != "" {
		release.Values = r.charts.ReadValues(unit.File, release.Chart, release.Root)
	}
	release.isAlone = !slices.ContainsFunc(release.Values, func(layer Layer) bool { return len(layer.Values) > 0 })
	release.IsStored = slices.Contains([]scope.Way{"", scope.Helm3, scope.Helm4}, target.Way)
	release.isUnnamed, release.HeedsOwners.OnInstall, release.HeedsOwners.OnUpgrade = release.Name == "", true, true
	output := r.charts.Render(ctx, release, target)
	output.Objects = slices.DeleteFunc(output.Objects, func(obj render.Object) bool {
		return r.ignores(obj.Source(nil).Start().File)
	})
	if release.IsStored { // nothing says that --create-namespace is not given
		output.CreatedNamespaces = []string{cmp.Or(target.Namespace, "default")}
	}
	return output
}
