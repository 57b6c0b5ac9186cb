package argocd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type directorySpec struct {
	Recurse           bool   `json:"recurse"`
	Include           string `json:"include"`
	Exclude           string `json:"exclude"`
	TakesAnyExtension bool   `json:"disableExtensionFilter"`
}

var manifestName = regexp.MustCompile(`\.(ya?ml|json|jsonnet)$`)

func (d directorySpec) picks(name string) bool {
	matches := func(pattern string) bool {
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(filepath.ToSlash(name))
	}
	return (d.TakesAnyExtension || manifestName.MatchString(name)) &&
		(d.Include == "" || matches(d.Include)) && (d.Exclude == "" || !matches(d.Exclude))
}

func (s *source) applyDirectory() {
	var paths []string
	err := tree.Walk(s.Files, s.folder, func(path string, entry fs.DirEntry) bool {
		name, _ := tree.Below(s.folder, path)
		switch {
		case entry.IsDir() || !s.Directory.picks(name) || s.Ignores(path):
		case !s.in.Holds(path):
			s.Fail(finding.SyncFailed.At(s.at.Child("path"), "the link %s %s", finding.Quote(name), gitops.Outside))
		case filepath.Ext(path) == ".jsonnet":
			s.Incomplete("fleetvet does not run Jsonnet, which " + finding.Quote(name) + " is" + gitops.CheckOutput)
		default:
			paths = append(paths, path)
		}
		return s.Directory.Recurse
	})
	if err != nil {
		s.Fail(finding.SyncFailed.At(s.at.Child("path"), "the path %s is not a folder that can be read",
			finding.Quote(s.Path)))
		return
	}
	s.Add(fmt.Sprintf("%s %q", s.key(), paths),
		gitops.Lazily(func() gitops.RenderFunc { return s.synced(s.readAll(paths)) }))
}

func (s *source) readAll(paths []string) render.Output {
	output, faults := render.Output{Files: paths}, &finding.Collector{}
	for _, path := range paths {
		output.Objects = append(output.Objects, s.read(path, faults)...)
	}
	found := faults.Result()
	if found.Summary.Errors+len(found.Incomplete) > 0 {
		output.Err = errors.New("some of its files cannot be read")
	}
	if s.isDownloaded(s.folder) {
		for i := range found.Findings {
			found.Findings[i].Location, found.Findings[i].Fix = new(s.Object.Source.Locate(s.at.Child("path"))), nil
		}
		found.Skipped = nil
	}
	output.Report = func(to *finding.Collector) {
		to.Add(found.Findings...)
		to.AddGaps(finding.Gaps{Skipped: found.Skipped, Incomplete: found.Incomplete})
	}
	return output
}

func (s *source) isDownloaded(path string) bool { return s.Fetcher.DownloadOf(path) != "" }

func (s *source) read(path string, faults *finding.Collector) (objects []render.Object) {
	text, err := s.Files.ReadFile(path, manifest.MaxYAMLSize)
	if err != nil {
		faults.Incomplete(path, manifest.Unreadable(err))
		return nil
	}
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	isUnrelated := !has("apiVersion") && !has("kind") && filepath.Ext(path) != ".json" && utf8.Valid(text)
	if isUnrelated || has("+argocd:skip-file-rendering") {
		return nil
	}
	if filepath.Ext(path) != ".json" && isPassedOver(manifest.AsUTF8(text)) {
		reportPassedOver(path, text, faults)
		return nil
	}
	for _, obj := range manifest.ParseFile(path, text, faults) {
		lines := obj.Source
		if s.isDownloaded(path) {
			lines = render.Pinned(s.Object.Source, s.at.Child("path"))
		}
		text, _ := json.Marshal(obj.Content) // a document holds only what JSON can
		objects = append(objects, render.Object{JSON: text, Source: func(*object.Object) object.Source { return lines }})
	}
	return objects
}

// isPassedOver reports whether Argo CD leaves out a YAML file in silence. It does so if the first document is no
// object, unless the text has all three keys of one.
func isPassedOver(text []byte) bool {
	has := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	if has("apiVersion:") && has("kind:") && has("metadata:") {
		return false
	}
	const lookAhead = 4096
	documents := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), lookAhead)
	var first *unstructured.Unstructured
	for first == nil {
		if err := documents.Decode(&first); err != nil {
			return !errors.Is(err, io.EOF)
		}
	}
	return false
}

// reportPassedOver warns of the faults of such a file, which may well be meant as a manifest.
func reportPassedOver(path string, text []byte, to *finding.Collector) {
	var faults finding.Collector
	manifest.ParseFile(path, text, &faults)
	result := faults.Result()
	for _, found := range result.Findings {
		found.Severity, found.Message = finding.Warning, "Argo CD passes over this file: "+found.Message
		to.Add(found)
	}
	to.AddGaps(finding.Gaps{Skipped: slices.Concat(result.Skipped, result.Incomplete)})
}
