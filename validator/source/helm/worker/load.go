package worker

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/fleetvet/fleetvet/validator/memo"
)

// A loaded chart serves many jobs, each of which works on a copy.
type loaded struct {
	root    *chart.Chart
	failure *Failure
	names   map[string]string
	// archives are the charts that came packaged.
	archives []*chart.Chart
	// origins holds each file of each chart, by which the copies of a chart are known too.
	origins map[*common.File]Origin
	parsed  map[*common.File]*parsedFile
	schemas map[*common.File]*valuesSchema
	apis    map[*common.File][]string
	// analyses are by the templates among a job's values.
	analyses memo.Map[string, *read]
}

func load(files *Files) *loaded {
	l := &loaded{
		names: map[string]string{}, origins: map[*common.File]Origin{}, parsed: map[*common.File]*parsedFile{},
		schemas: map[*common.File]*valuesSchema{}, apis: map[*common.File][]string{},
	}
	l.root = l.add(files)
	return l
}

func (l *loaded) add(files *Files) (c *chart.Chart) {
	var err error
	if files.Archive != nil {
		c, err = loader.LoadArchive(bytes.NewReader(files.Archive))
	} else {
		var list []*archive.BufferedFile
		for _, name := range slices.Sorted(maps.Keys(files.Loose)) {
			list = append(list, &archive.BufferedFile{Name: name, Data: files.Loose[name]})
		}
		c, err = loader.LoadFiles(list)
	}
	if err != nil {
		l.failure = cmp.Or(l.failure, loadFailure(files, err))
		return nil
	}
	if l.names[files.Path] = c.Name(); files.Archive != nil {
		l.archives = append(l.archives, c)
	}
	l.name(c, Origin{Path: files.Path})
	for _, sub := range files.Subcharts {
		if dependency := l.add(sub); dependency != nil {
			c.AddDependency(dependency)
		}
	}
	return c
}

var metadataField = regexp.MustCompile(`chart\.metadata\.(\w+)`)

func loadFailure(files *Files, err error) *Failure {
	failure := &Failure{Message: err.Error(), At: Position{Origin: Origin{files.Path, chartutil.ChartfileName}}}
	if name, found := strings.CutPrefix(failure.Message, "cannot load "); found {
		failure.At.Name, _, _ = strings.Cut(name, ":")
	}
	if match := metadataField.FindStringSubmatch(failure.Message); match != nil {
		failure.Key = match[1]
	}
	if strings.Contains(failure.Message, "values.yaml: ") { // the parser may quote it
		failure.Message = "values.yaml is not a map in YAML"
	}
	if strings.Contains(failure.Message, "larger than the maximum") {
		failure.Cause = Unknown
	}
	return failure
}

// name records where the files of a chart, and of those that are packaged with it, are from.
func (l *loaded) name(c *chart.Chart, folder Origin) {
	for _, file := range slices.Concat(c.Raw, c.Templates, c.Files) {
		l.origins[file] = Origin{folder.Path, path.Join(folder.Name, file.Name)}
	}
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int { // Helm leaves them in the order of a map
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, sub := range c.Dependencies() {
		l.name(sub, Origin{folder.Path, path.Join(folder.Name, "charts", sub.Name())})
	}
}

// fileOf returns the origin of a file that a chart, or a copy of it, may have.
func (l *loaded) fileOf(c *chart.Chart, name string) Origin {
	first := l.origins[c.Raw[0]]
	return Origin{first.Path, strings.TrimSuffix(first.Name, c.Raw[0].Name) + name}
}

func (l *loaded) summary() *Summary {
	if l.failure != nil {
		return &Summary{Failure: l.failure}
	}
	s := &Summary{Name: l.root.Name(), Version: l.root.Metadata.Version, IsLibrary: l.root.Metadata.Type == "library"}
	for _, wanted := range missing(l.root) {
		s.Missing = append(s.Missing, Dependency{wanted.Name, wanted.Alias, lockedVersion(l.root, wanted), wanted.Repository})
	}
	return s
}

func (l *loaded) unpacked() map[Origin][]byte {
	files, size := map[Origin][]byte{}, int64(0)
	for _, c := range l.archives {
		for _, file := range c.Raw {
			if files[l.origins[file]], size = file.Data, size+int64(len(file.Data)); size > archive.MaxDecompressedChartSize {
				return nil
			}
		}
	}
	return files
}

func missing(c *chart.Chart) []*chart.Dependency {
	return slices.DeleteFunc(slices.Clone(c.Metadata.Dependencies), func(wanted *chart.Dependency) bool {
		return slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name })
	})
}

// lockedVersion passes over a lock that Chart.yaml has moved on from.
func lockedVersion(c *chart.Chart, wanted *chart.Dependency) string {
	if c.Lock != nil {
		for _, locked := range c.Lock.Dependencies {
			if locked != nil && locked.Name == wanted.Name &&
				(wanted.Version == "" || chartutil.IsCompatibleRange(wanted.Version, locked.Version)) {
				return locked.Version
			}
		}
	}
	return wanted.Version
}

// copyOf copies all that Helm modifies as it turns subcharts on and off.
func copyOf(c *chart.Chart) *chart.Chart {
	made, metadata := *c, *c.Metadata
	made.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	made.SetDependencies()
	for _, sub := range c.Dependencies() {
		made.AddDependency(copyOf(sub))
	}
	return &made
}
