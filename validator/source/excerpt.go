package source

import (
	"io"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
)

// Excerpts returns a function that gives what may be shown of the line that a finding is at, which may be nothing.
func (in *Input) Excerpts() func(finding.Finding) string {
	var byName memo.Map[string, *manifest.Lines]
	piped := slices.DeleteFunc(slices.Clone(in.files), func(f *file) bool { return f.realPath != "" })
	return func(found finding.Finding) string {
		name := found.Location.File
		return byName.Get(name, func() *manifest.Lines {
			if i := slices.IndexFunc(piped, func(f *file) bool { return f.Name == name }); i >= 0 {
				return manifest.LinesOf(piped[i].File)
			}
			info, err := in.tree.Stat(name)
			if err != nil || !info.Mode().IsRegular() || info.Size() > manifest.MaxYAMLSize {
				return &manifest.Lines{}
			}
			return manifest.LinesOf(manifest.NewFile(name, info.Size(), func() (io.ReadCloser, error) {
				return in.tree.Open(name)
			}))
		}).Excerpt(found)
	}
}
