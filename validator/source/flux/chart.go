package flux

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type chartSpec struct {
	Chart                    string    `json:"chart"`
	Version                  string    `json:"version"`
	SourceRef                reference `json:"sourceRef"`
	ReconcileStrategy        string    `json:"reconcileStrategy"`
	ValuesFiles              []string  `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles"`
}

// findChart returns a release with all that its chart's source says. Of the version it has only the build metadata,
// since the rest takes loading the chart. If it reports false, the step has to stop.
func (c *Controller) findChart(s *gitops.Step, spec releaseSpec) (release helm.ReleaseSpec, ok bool) {
	at, chart, owner := specPath.Child("chart", "spec"), spec.Chart.Spec, s.Object
	if spec.ChartRef != nil {
		key := spec.ChartRef.key(sourceGroup, s.Object)
		if at = specPath.Child("chartRef"); key.Kind == "ExternalArtifact" {
			release, ok = c.chartInFolder(s, chartSpec{Chart: ".", SourceRef: *spec.ChartRef}, owner, at)
			return withDigest(s, release), ok
		}
		if owner = findSource(s, key); owner == nil {
			return release, false
		} else if key.Kind == "OCIRepository" {
			return chartInRegistry(s, owner)
		}
		if chart, ok = gitops.Decode[chartSpec](s, owner.Content["spec"]); !ok {
			return release, false
		}
	}
	if chart.Chart == "" {
		s.Incomplete("it names no chart: give it chart or chartRef")
		return release, false
	}
	// source-controller packs the chart anew for a revision or for values files, which take the place of its own.
	var build []string
	if chart.SourceRef.Kind == "HelmRepository" {
		release, ok = chartInRepository(s, chart, owner, at)
	} else if release, ok = c.chartInFolder(s, chart, owner, at); chart.ReconcileStrategy == "Revision" {
		build = append(build, anyCommit)
	}
	if release.SkipsDefaults = release.Values != nil; release.SkipsDefaults {
		build = append(build, "1") // the HelmChart's generation
	}
	release.Version = strings.Join(build, ".")
	return release, ok
}

const anyCommit = "c0ffee0c0ffe"

// wholeVersion puts the chart's own version before the build metadata of a release, if that has any.
func wholeVersion(ctx context.Context, charts *helm.Charts, release helm.ReleaseSpec) string {
	if release.Version == "" {
		return ""
	}
	version, _, _ := strings.Cut(charts.Version(ctx, release.Chart, release.Root), "+")
	return strings.TrimPrefix(version, "v") + "+" + release.Version
}

// withDigest adds an artifact's digest to the version, as helm-controller does so that each push is an upgrade.
func withDigest(s *gitops.Step, release helm.ReleaseSpec) helm.ReleaseSpec {
	if len(s.List(instanceKind, func(obj *object.Object) bool {
		return strings.Contains(fmt.Sprint(obj.Content), "DisableChartDigestTracking=true")
	})) == 0 {
		release.Version = fetch.DigestOf(release.Chart)[:12]
	}
	return release
}

func chartInRepository(s *gitops.Step, chart chartSpec, owner *object.Object, at object.Path) (
	release helm.ReleaseSpec, ok bool,
) {
	repository := findSource(s, chart.SourceRef.key(sourceGroup, owner))
	if repository == nil {
		return release, false
	}
	release.At = s.Object.Source.Locate(at.Child("chart"))
	if release.Chart, ok = s.Download(fetch.ChartRef{
		Repository: object.Field[string](repository.Content, "spec", "url"), Name: chart.Chart,
		Version: chart.Version, IsRange: true,
	}); !ok {
		return release, false
	}
	for i, name := range chart.ValuesFiles {
		layers, ok := s.ValuesInChart(release.Chart, name, at.Child("valuesFiles").Item(i), chart.IgnoreMissingValuesFiles)
		if release.Values = append(release.Values, layers...); !ok {
			return release, false
		}
	}
	return release, true
}

// findSource returns nil if the step has to stop.
func findSource(s *gitops.Step, key object.Key) *object.Object {
	obj := s.FindAnywhere(key)
	if obj == nil && !s.Wait() {
		s.Incomplete(fmt.Sprintf("its %s %s is not in the input: add it", key.Kind, finding.Quote(key.Name)))
	}
	return obj
}

func chartInRegistry(s *gitops.Step, repository *object.Object) (release helm.ReleaseSpec, ok bool) {
	spec, ok := gitops.Decode[sourceSpec](s, repository.Content["spec"])
	if !ok {
		return release, false
	}
	ref := spec.Ref
	folder, name := path.Split(strings.TrimSuffix(spec.URL, "/"))
	release.At = s.Object.Source.Locate(specPath.Child("chartRef"))
	if release.Chart, ok = s.Download(fetch.ChartRef{
		Repository: folder, Name: name, Version: cmp.Or(ref.Digest, ref.SemVer, ref.Tag, "latest"),
		IsTag: ref.Digest+ref.SemVer == "", IsRange: ref.SemVer != "", TagFilter: ref.Filter,
	}); !ok {
		return release, false
	}
	return withDigest(s, release), true
}

func (c *Controller) chartInFolder(s *gitops.Step, chart chartSpec, owner *object.Object, at object.Path) (
	release helm.ReleaseSpec, ok bool,
) {
	from, ok := c.open(s, chart.SourceRef.key(sourceGroup, owner), chart.Chart)
	if !ok {
		return release, false
	}
	release.At, release.Root = s.Object.Source.Locate(at.Child("chart")), from.Root
	if release.Chart, ok = from.locate(s, chart.Chart, at.Child("chart")); !ok {
		return release, false
	}
	if _, isCopied := from.Files.(*tree.Copied); isCopied {
		var values string
		if release.Chart, values, ok = from.originOfChart(s.Files, release.Chart); !ok {
			s.Incomplete("its chart is not a whole copy of one folder, but for values.yaml: check the chart by itself")
			return release, false
		}
		if release.Root = s.Root(); values != "" && chart.ValuesFiles == nil {
			release.Values, release.SkipsDefaults = s.ReadValues(values, at), true
		}
	}
	for i, name := range chart.ValuesFiles {
		if _, err := from.Files.Stat(filepath.Join(from.Root, name)); err != nil && chart.IgnoreMissingValuesFiles {
			continue
		}
		field := at.Child("valuesFiles").Item(i)
		file, ok := from.locate(s, name, field)
		if !ok {
			return release, false
		}
		release.Values = append(release.Values, s.ReadValues(tree.Origin(from.Files, file), field)...)
	}
	return release, true
}

// originOfChart returns the folder that a chart is copied from, and the file that takes the place of its values.yaml,
// if one does. It reports false for a copy that differs in more.
func (from source) originOfChart(files tree.FS, chart string) (folder, values string, ok bool) {
	// helm-controller loads an artifact as a chart's archive, which has one folder at its top.
	if entries, _ := from.Files.ReadDir(chart); len(entries) == 1 && entries[0].IsDir() {
		chart = filepath.Join(chart, entries[0].Name())
	}
	folder, ok = filepath.Dir(tree.Origin(from.Files, filepath.Join(chart, "Chart.yaml"))), true
	_ = tree.Walk(from.Files, chart, func(path string, entry fs.DirEntry) bool { // its folders are in memory
		name, _ := tree.Below(chart, path)
		switch origin := tree.Origin(from.Files, path); {
		case entry.IsDir() || origin == filepath.Join(folder, name):
		case name == "values.yaml":
			values = origin
		default:
			ok = false
		}
		return ok
	})
	templates := filepath.Join(folder, "templates")
	_ = tree.Walk(files, templates, func(path string, entry fs.DirEntry) bool { // it may have none
		name, _ := tree.Below(folder, path)
		ok = ok && (!entry.Type().IsRegular() || tree.Origin(from.Files, filepath.Join(chart, name)) == path)
		return ok
	})
	return folder, values, ok
}
