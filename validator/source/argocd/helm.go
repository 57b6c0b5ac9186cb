package argocd

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type helmSpec struct {
	ReleaseName             string   `json:"releaseName"`
	Namespace               string   `json:"namespace"`
	ValueFiles              []string `json:"valueFiles"`
	IgnoreMissingValueFiles bool     `json:"ignoreMissingValueFiles"`
	Values                  string   `json:"values"`
	KubeVersion             string   `json:"kubeVersion"`
	APIVersions             []string `json:"apiVersions"`
	SkipCRDs                bool     `json:"skipCrds"`
	SkipSchemaValidation    bool     `json:"skipSchemaValidation"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
}

func (s *source) applyRemoteChart() {
	chart := fetch.ChartRef{Repository: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	if s.Chart == "" {
		chart.Repository, chart.Name = path.Split(strings.TrimSuffix(s.RepoURL, "/"))
	} else if !strings.Contains(s.RepoURL, "://") {
		chart.Repository = "oci://" + s.RepoURL
	}
	if archive, ok := s.Download(chart); ok {
		s.applyChart(archive)
	} else {
		s.readValueFiles("") // which may be missing, and are no loose files
	}
}

func (s *source) applyChart(chart string) {
	if chart == s.folder && !s.exists(filepath.Join(chart, "Chart.yaml")) {
		s.Fail(finding.SyncFailed.At(s.at.Child("helm"), "the path %s has no Chart.yaml", finding.Quote(s.Path)))
		return
	}
	values, ok := s.readValueFiles(chart)
	if !ok {
		return
	}
	own, ok := s.ownValues()
	if !ok {
		return
	}
	field := "path"
	if s.Chart != "" {
		field = "chart"
	}
	release := helm.ReleaseSpec{
		Chart: chart, Root: s.in.Root, Name: cmp.Or(s.Helm.ReleaseName, s.Object.Ref.Name),
		Namespace: cmp.Or(s.Helm.Namespace, s.applicationSpec.Destination.Namespace, "default"),
		Values:    append(values, own...), SkipsCRDs: s.Helm.SkipCRDs, SkipsSchema: s.Helm.SkipSchemaValidation,
		KubeVersion: s.Helm.KubeVersion, APIs: s.Helm.APIVersions,
		Way: scope.ClientSide, Unit: s.Object.Ref.String(), At: s.Object.Source.Locate(s.at.Child(field)),
	}
	s.AddRelease(release, func(ctx context.Context, target render.Target) render.Output {
		return s.synced(s.Charts.Render(ctx, release, target))(ctx, target)
	})
}

// readValueFiles takes "" for a chart that is not at hand. If it reports false, the step has to stop.
func (s *source) readValueFiles(chart string) (layers []helm.Layer, ok bool) {
	var files []valuesFile
	for i, name := range s.Helm.ValueFiles {
		at := s.at.Child("helm", "valueFiles").Item(i)
		isInChart := s.folder == "" && !s.startsWithRef(name) && !strings.Contains(name, "://")
		var paths []string
		if !isInChart {
			if paths, ok = s.findFiles(name, at, s.Helm.IgnoreMissingValueFiles); !ok {
				return nil, false
			}
		} else if chart != "" {
			paths = s.matchesInChart(chart, s.expand(name))
		}
		for _, path := range paths {
			file := valuesFile{path, at, isInChart, isPattern(name)}
			// A file counts once: where it is first named or, failing that, first matched.
			switch j := slices.IndexFunc(files, func(other valuesFile) bool { return other.path == path }); {
			case j < 0:
				files = append(files, file)
			case files[j].isMatched && !file.isMatched:
				files = append(slices.Delete(files, j, j+1), file)
			}
		}
	}
	for _, file := range files {
		if !file.isInChart {
			layers = append(layers, s.ReadValues(file.path, file.at)...)
			continue
		}
		more, ok := s.ValuesInChart(chart, file.path, file.at, s.Helm.IgnoreMissingValueFiles)
		if layers = append(layers, more...); !ok {
			return nil, false
		}
	}
	return layers, true
}

type valuesFile struct {
	path                 string
	at                   object.Path
	isInChart, isMatched bool
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// matchesInChart returns the name itself if it matches nothing.
func (s *source) matchesInChart(chart, name string) []string {
	name = path.Join(".", name)
	if isPattern(name) {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Charts.Contents(s.Context, chart, ""))),
			func(file string) bool { return !doublestar.MatchUnvalidated(name, file) })
		if len(names) > 0 {
			return names
		}
	}
	return []string{name}
}

// startsWithRef reports whether a file's name begins with that of a source. With a single source, it may be a variable.
func (s *source) startsWithRef(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	_, isRef := s.refs[first]
	return isRef || strings.HasPrefix(name, "$") && len(object.Field[[]any](s.Object.Content, "spec", "sources")) > 0
}

// findFiles returns what a name of a file stands for: one in the source, in another of the application, or at a URL.
func (s *source) findFiles(name string, at object.Path, mayBeMissing bool) (paths []string, ok bool) {
	if strings.Contains(name, "://") {
		if !strings.HasPrefix(name, "http") {
			s.Incomplete("a plugin of Helm reads its values in " + fetch.Shown(name) + gitops.CheckOutput)
			return nil, false
		}
		path, err := s.Fetcher.File(s.Context, name)
		if err != nil {
			s.Lacks(fetch.Shown(name), err)
		}
		return []string{path}, err == nil
	}
	in, ok := s.in, true
	first, rest, _ := strings.Cut(name, "/")
	switch other, isRef := s.refs[first]; {
	case isRef:
		name = s.expand(rest)
		in, ok = open(s.Step, other, s.firstExisting(name))
	case s.startsWithRef(name):
		s.Fail(finding.SyncFailed.At(at, "no source has the ref %s", finding.Quote(first[1:])))
		return nil, false
	default:
		if name = s.expand(name); !path.IsAbs(name) {
			name = path.Join(s.Path, name)
		}
	}
	if !ok {
		return nil, false
	}
	if paths = matches(in, name); paths != nil || mayBeMissing && !s.exists(filepath.Join(in.Root, name)) {
		return paths, true
	}
	located, ok := s.Locate(in, name, at)
	return []string{located}, ok
}

// firstExisting returns a file's path or, if that is not here, its folder's: either shows whose repository it is in.
func (s *source) firstExisting(name string) string {
	if s.exists(filepath.Join(s.Root(), name)) {
		return name
	}
	return path.Dir(name)
}

func matches(in gitops.Folder, pattern string) (paths []string) {
	top, _ := doublestar.SplitPattern(path.Join(".", pattern))
	if !isPattern(pattern) || !in.Holds(filepath.Join(in.Root, top)) {
		return nil
	}
	_ = tree.Walk(in.Files, filepath.Join(in.Root, top), func(file string, entry fs.DirEntry) bool { // it may not exist
		name, _ := tree.Below(in.Root, file)
		if entry.Type().IsRegular() && doublestar.MatchUnvalidated(path.Join(".", pattern), filepath.ToSlash(name)) {
			paths = append(paths, file)
		}
		return true
	})
	return paths
}

var (
	bareComma = regexp.MustCompile(`\\?,`)
	anyText   = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`)
)

// ownValues returns those that are written in the application, in Helm's order.
func (s *source) ownValues() (layers []helm.Layer, ok bool) {
	at := s.at.Child("helm")
	if values := object.Field[object.Document](s.written, "helm", "valuesObject"); values != nil {
		layers = append(layers, helm.Written(values, s.Object.Source, at.Child("valuesObject")))
	} else if s.Helm.Values != "" {
		layer, ok := s.ValuesIn(s.Helm.Values, s.Object, at.Child("values"), at.Child("values"))
		if layers = append(layers, layer); !ok {
			return nil, false
		}
	}
	ok = true
	set := func(name, value string, isString bool, at object.Path) {
		layer, err := helm.Set(name+"="+value, isString)
		if err != nil {
			s.Fail(finding.SyncFailed.At(at, "Helm cannot read this as a --set"))
		}
		layer.At = func(object.Path) (object.Source, object.Path) { return render.Pinned(s.Object.Source, at), nil }
		layers, ok = append(layers, layer), ok && err == nil
	}
	for i, p := range s.Helm.Parameters {
		value := s.expand(p.Value)
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = bareComma.ReplaceAllLiteralString(value, `\,`)
		}
		set(p.Name, value, p.ForceString, at.Child("parameters").Item(i).Child("value"))
	}
	for i, p := range s.Helm.FileParameters {
		at := at.Child("fileParameters").Item(i).Child("path")
		if s.folder == "" && !s.startsWithRef(p.Path) {
			layers = append(layers, helm.Layer{IsUnknown: true})
			s.Skip("the value that it reads from a file of its chart")
			continue
		}
		paths, isFound := s.findFiles(p.Path, at, false)
		if !isFound {
			return nil, false
		}
		text, _ := s.Files.ReadFile(paths[0], manifest.MaxObjectSize) // a folder gives no value
		s.Take(paths[0])
		set(p.Name, anyText.Replace(string(text)), true, at)
	}
	return layers, ok
}
