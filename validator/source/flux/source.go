package flux

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A source is the files that source-controller serves for one of its objects.
type source struct {
	gitops.Folder
	// excluded is nil if all files are served.
	excluded gitignore.Matcher
	// sparse, if set, holds the beginnings of the names of the only files that are checked out.
	sparse []string
	// key tells it from a source with the same root that serves other files.
	key string
}

type sourceSpec struct {
	URL            string   `json:"url"`
	Endpoint       string   `json:"endpoint"`
	BucketName     string   `json:"bucketName"`
	Ignore         string   `json:"ignore"`
	SparseCheckout []string `json:"sparseCheckout"`
	Submodules     bool     `json:"recurseSubmodules"`
	Ref            struct {
		Branch string `json:"branch"`
		Tag    string `json:"tag"`
		SemVer string `json:"semver"`
		Name   string `json:"name"`
		Commit string `json:"commit"`
		Digest string `json:"digest"`
		Filter string `json:"semverFilter"`
	} `json:"ref"`
	LayerSelector struct {
		MediaType string `json:"mediaType"`
	} `json:"layerSelector"`
	Include []struct {
		Repository reference `json:"repository"`
		FromPath   string    `json:"fromPath"`
		ToPath     string    `json:"toPath"`
	} `json:"include"`
}

// open finds the source that the applier reads a path of. If it reports false, the step has to stop.
func (c *Controller) open(s *gitops.Step, key object.Key, path string) (source, bool) {
	if key.Kind == "ExternalArtifact" {
		return c.openArtifact(s, key)
	}
	obj := s.FindAnywhere(key)
	if obj == nil {
		return c.openUndefined(s, key, path)
	}
	spec, ok := gitops.Decode[sourceSpec](s, obj.Content["spec"])
	if !ok {
		return source{}, false
	}
	return c.openSpec(s, key.Kind, obj, spec, path)
}

// openSpec takes the object that has the source's spec, or that makes it.
func (c *Controller) openSpec(s *gitops.Step, kind string, obj *object.Object, spec sourceSpec, path string) (
	source, bool,
) {
	from, ok := c.openRemote(s, kind, spec, path)
	if ok && spec.Include != nil {
		return c.withIncludes(s, from, obj, spec)
	}
	return from, ok
}

func (c *Controller) openUndefined(s *gitops.Step, key object.Key, path string) (source, bool) {
	if s.Wait() {
		return source{}, false
	}
	for _, instance := range s.List(instanceKind, func(*object.Object) bool { return true }) {
		sync, ok := gitops.Decode[syncSpec](s, object.Field[any](instance.Content, "spec", "sync"))
		if ok && sync.Kind == key.Kind && cmp.Or(sync.Name, instance.Ref.Namespace) == key.Name {
			return c.openSync(s, instance, sync, path)
		}
	}
	from, ok := c.openRemote(s, key.Kind, sourceSpec{}, path)
	// The bootstrap's own is often put on the cluster by hand. Another may be defined out of view.
	if key.Kind != "GitRepository" || key.Name != "flux-system" && (!s.SeesRepository || s.IsPartial) {
		from.Doubt = fmt.Sprintf("its %s %s is not in the input: add it", key.Kind, finding.Quote(key.Name))
	}
	return from, ok
}

func (c *Controller) openRemote(s *gitops.Step, kind string, spec sourceSpec, path string) (source, bool) {
	ref := spec.Ref
	revision := cmp.Or(ref.Commit, ref.Digest, ref.Name, ref.SemVer, ref.Tag, ref.Branch)
	remote := gitops.Remote{URL: spec.URL, Revision: revision}
	switch kind {
	case "OCIRepository":
		version := cmp.Or(remote.Revision, "latest")
		remote.Fetch = func() (string, error) {
			return s.Fetcher.Artifact(s.Context, fetch.Artifact{
				URL: spec.URL, Version: version, IsRange: version == ref.SemVer, TagFilter: ref.Filter,
				MediaType: spec.LayerSelector.MediaType, SkipsShortVersions: true,
			})
		}
		if version == "latest" {
			remote.Revision = ""
		}
	case "Bucket":
		remote.URL = strings.Trim(spec.Endpoint+"/"+spec.BucketName, "/")
		remote.Fetch = func() (string, error) {
			return "", errors.New("fleetvet reads no bucket: give a local copy with --source")
		}
	default:
		remote.Fetch = func() (string, error) {
			return s.Fetcher.Repository(s.Context, fetch.Repository{
				URL: spec.URL, Ref: revision, IsRange: ref.SemVer != "" && revision == ref.SemVer,
				SkipsShortVersions: true, NoSubmodules: !spec.Submodules,
			})
		}
	}
	folder, ok := s.Open(remote, path)
	if !ok {
		return source{}, false
	}
	from := source{Folder: folder, sparse: spec.SparseCheckout}
	files := slices.Clone(c.ignoreFiles.Get(folder.Root, func() []ignoreFile { return readIgnoreFiles(folder) }))
	files = slices.DeleteFunc(files, func(file ignoreFile) bool {
		return !from.checksOut(append(slices.Clip(file.domain), sourceignore.IgnoreFile))
	})
	from.excluded = exclusions(files, spec.Ignore)
	from.key = fmt.Sprintf("%q %q %q %q", folder.Root, files, spec.Ignore, from.sparse)
	return from, true
}

// An ignoreFile is a .sourceignore, and the folders that lead to it.
type ignoreFile struct {
	domain []string
	text   []byte
}

// exclusions returns source-controller's rules. Any of the user's own take the place of most of its defaults.
func exclusions(files []ignoreFile, own string) gitignore.Matcher {
	var patterns []gitignore.Pattern
	for _, file := range files {
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(file.text), file.domain)...)
	}
	if patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(own), nil)...); patterns == nil {
		return sourceignore.NewDefaultMatcher(nil, nil)
	}
	return sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
}

func readIgnoreFiles(in gitops.Folder) (files []ignoreFile) {
	_ = tree.Walk(in.Files, in.Root, func(path string, entry fs.DirEntry) bool { // what cannot be read excludes nothing
		if entry.Name() == sourceignore.IgnoreFile {
			text, _ := in.Files.ReadFile(path, manifest.MaxObjectSize)
			files = append(files, ignoreFile{stepsTo(in, filepath.Dir(path)), manifest.AsUTF8(text)})
		}
		return entry.Name() != "node_modules"
	})
	slices.SortStableFunc(files, func(a, b ignoreFile) int { return len(a.domain) - len(b.domain) })
	return files
}

func stepsTo(in gitops.Folder, path string) []string {
	relative, isInside := tree.Below(in.Root, path)
	if !isInside { // one of them is absolute
		relative, _ = tree.Below(in.Files.RealPath(in.Root), in.Files.RealPath(path))
	}
	if relative == "." {
		return nil
	}
	return strings.Split(relative, string(filepath.Separator))
}

// ignores is true only of files, since a later pattern can bring back what is in an excluded folder.
func (from source) ignores(path string, isFolder bool) bool {
	if from.excluded == nil || isFolder {
		return false
	}
	steps := stepsTo(from.Folder, path)
	return from.excluded.Match(steps, false) || !from.checksOut(steps)
}

func (from source) checksOut(file []string) bool {
	return len(from.sparse) == 0 || slices.ContainsFunc(from.sparse, func(start string) bool {
		return strings.HasPrefix(strings.Join(file, "/"), strings.TrimPrefix(start, "./"))
	})
}

func (from source) refuses(path string) string {
	if !from.Holds(path) {
		return gitops.Outside
	}
	switch info, err := from.Files.Stat(path); {
	case err != nil || !from.ignores(path, info.IsDir()):
		return ""
	case !from.checksOut(stepsTo(from.Folder, path)):
		return "is left out of what Flux gets, by the source's sparseCheckout"
	}
	return "is left out of what Flux gets, by .sourceignore, the source's ignore or Flux's own defaults"
}

// locate takes a path as Flux does, for which nothing is above the top.
func (from source) locate(s *gitops.Step, written string, field object.Path) (string, bool) {
	if !filepath.IsLocal(filepath.Join(".", written)) {
		written = "." + path.Join("/", written)
	}
	return s.Locate(from.Folder, written, field)
}
