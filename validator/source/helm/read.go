package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// mostFiles bounds a chart whose links lead to the same folders again and again.
const mostFiles = 50_000

// A reader takes the files that Helm's loader would, but from any revision, and from nowhere outside of root.
type reader struct {
	tree.FS
	chart *chart
	// root is a real path.
	root     string
	isRemote bool
	size     int64
	// top is the chart's folder, which the rules of its .helmignore start from. Helm heeds none of a subchart's.
	top   string
	rules *ignore.Rules
}

func (r *reader) confine(name string) error {
	realPath := r.RealPath(name)
	if inner, isInside := tree.Below(r.root, realPath); !isInside {
		return fmt.Errorf("%s is outside the repository, and is not read", name)
	} else if slices.Contains(strings.Split(inner, string(filepath.Separator)), ".git") {
		return fmt.Errorf("%s is git's own, and is not read", name)
	}
	return nil
}

func (r *reader) read(name, parent string) (files *worker.Files, err error) {
	files = &worker.Files{Path: name}
	r.chart.parts[name] = part{files, r.isRemote, parent}
	if err := r.confine(name); err != nil {
		return nil, err
	}
	if !tree.IsFolder(r, name) {
		files.Archive, err = r.file(name)
		return files, err
	}
	if r.rules == nil {
		if err := r.readRules(name); err != nil {
			return nil, err
		}
	}
	files.Loose = map[string][]byte{}
	return files, r.folder(files, "", nil)
}

func (r *reader) readRules(top string) error {
	name := filepath.Join(top, ignore.HelmIgnore)
	var text []byte
	_, err := r.Stat(name)
	if err == nil {
		if err = r.confine(name); err == nil {
			text, err = r.file(name)
		}
		if err != nil {
			return err
		}
	}
	if r.rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
		return fmt.Errorf("Helm cannot read %s: %w", name, err) //nolint:staticcheck // It is a name.
	}
	r.top = top
	r.rules.AddDefaults()
	return nil
}

func (r *reader) file(name string) ([]byte, error) {
	text, err := r.ReadFile(name, archive.MaxDecompressedChartSize)
	if err != nil {
		return nil, fmt.Errorf("%s %s", name, manifest.Unreadable(err))
	}
	r.chart.files = append(r.chart.files, name)
	if r.size += int64(len(text)); r.size > archive.MaxDecompressedChartSize {
		return nil, fmt.Errorf("its files are over Helm's limit of %d MiB", archive.MaxDecompressedChartSize>>20)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// folder takes the real paths that links have led to on the way here.
func (r *reader) folder(files *worker.Files, inner string, linked []string) error {
	folder := filepath.Join(files.Path, inner)
	entries, err := r.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("%s %s", folder, manifest.Unreadable(err))
	}
	if r.chart.folders = append(r.chart.folders, folder); len(r.chart.files)+len(r.chart.folders) > mostFiles {
		return fmt.Errorf("it has over %d files", mostFiles)
	}
	for _, entry := range entries {
		if err := r.entry(files, path.Join(inner, entry.Name()), entry, linked); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) entry(files *worker.Files, inner string, entry fs.DirEntry, linked []string) error {
	name := filepath.Join(files.Path, inner)
	info, err := r.Stat(name)
	if err != nil {
		return fmt.Errorf("%s %s", name, manifest.Unreadable(err))
	}
	if below, _ := tree.Below(r.top, name); entry.Name() == ".git" || r.rules.Ignore(filepath.ToSlash(below), info) {
		return nil
	}
	if entry.Type()&fs.ModeSymlink != 0 {
		if err := r.confine(name); err != nil {
			return err
		}
		if slices.Contains(linked, r.RealPath(name)) {
			return errors.New(name + " is a link that leads back to itself")
		}
		linked = append(slices.Clip(linked), r.RealPath(name))
	}
	switch {
	case path.Dir(inner) == "charts" && strings.IndexAny(entry.Name(), "_.") == 0:
	case path.Dir(inner) == "charts" && (info.IsDir() || path.Ext(inner) == ".tgz"):
		sub, err := r.read(name, files.Path)
		if err == nil && (sub.Archive != nil || len(sub.Loose)+len(sub.Subcharts) > 0) {
			files.Subcharts = append(files.Subcharts, sub)
		}
		return err
	case info.IsDir():
		return r.folder(files, inner, linked)
	default:
		files.Loose[inner], err = r.file(name)
	}
	return err
}
