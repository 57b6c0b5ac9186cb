package argocd

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type gitSpec struct {
	RepoURL         string    `json:"repoURL"`
	Revision        string    `json:"revision"`
	Directories     []pattern `json:"directories"`
	Files           []pattern `json:"files"`
	PathParamPrefix string    `json:"pathParamPrefix"`
}

type pattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (s *set) fromGit(written object.Document, at object.Path) (all []parameters, _ error) {
	spec, ok := gitops.Decode[gitSpec](s.Step, written)
	patterns, wantsFolders := spec.Directories, len(spec.Directories) > 0
	if !wantsFolders {
		patterns = spec.Files
	}
	if !ok {
		return nil, errStopped
	} else if len(patterns) == 0 {
		return nil, &mistake{at, "a git generator takes directories or files"}
	}
	top, _ := doublestar.SplitPattern(patterns[0].Path)
	in, ok := open(s.Step, sourceSpec{RepoURL: spec.RepoURL, TargetRevision: spec.Revision}, top)
	if !ok {
		return nil, errStopped
	}
	for _, name := range pick(in, patterns, wantsFolders, !wantsFolders && s.hasNewGlobbing()) {
		found := []parameters{{values: object.Document{}}}
		if !wantsFolders {
			var err error
			if found, err = s.fromFile(filepath.Join(in.Root, name), at.Child("files")); err != nil {
				return nil, err
			}
		}
		for _, p := range found {
			maps.Copy(p.values, s.pathParameters(spec.PathParamPrefix, name, wantsFolders))
			p, err := s.withValues(p, written, at)
			if all = append(all, p); err != nil {
				return nil, err
			}
		}
	}
	if all == nil && in.Doubt != "" {
		return nil, fmt.Errorf("its generator finds no %s here, but %s", finding.Quote(patterns[0].Path), in.Doubt)
	}
	return all, nil
}

func (s *set) hasNewGlobbing() bool {
	const setting = "applicationsetcontroller.enable.new.git.file.globbing"
	return len(s.List(schema.GroupKind{Kind: "ConfigMap"}, func(obj *object.Object) bool {
		return obj.Ref.Name == "argocd-cmd-params-cm" && object.Field[string](obj.Content, "data", setting) == "true"
	})) > 0
}

// pick returns the names of the folders or files that patterns take. Without the new globbing, a file's pattern is
// git's: a * also stands for a /, and a folder for all that is in it.
func pick(in gitops.Folder, patterns []pattern, wantsFolders, hasNewGlobbing bool) (names []string) {
	matchers := make([]func(string) bool, len(patterns))
	for i, p := range patterns {
		matchers[i] = func(name string) bool {
			matches, _ := path.Match(p.Path, name) // a bad pattern matches nothing
			return matches
		}
		if pattern := path.Clean(p.Path); hasNewGlobbing {
			matchers[i] = func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
		} else if compiled, err := glob.Compile(pattern); err == nil && !wantsFolders {
			matchers[i] = func(name string) bool { return compiled.Match(name) || strings.HasPrefix(name, pattern+"/") }
		}
	}
	_ = tree.Walk(in.Files, in.Root, func(file string, entry fs.DirEntry) bool { // what cannot be read is not in git
		name, _ := tree.Below(in.Root, file)
		name = filepath.ToSlash(name)
		isHidden := wantsFolders && strings.HasPrefix(entry.Name(), ".")
		isPicked, isExcluded, leadsToOne := false, false, false
		for i, p := range patterns {
			top, _ := doublestar.SplitPattern(path.Clean(p.Path))
			leadsToOne = leadsToOne || top == "." || strings.HasPrefix(top+"/", name+"/") || strings.HasPrefix(name, top+"/")
			if entry.IsDir() == wantsFolders && !isHidden && matchers[i](name) {
				isPicked, isExcluded = isPicked || !p.Exclude, isExcluded || p.Exclude
			}
		}
		if isPicked && !isExcluded && in.Holds(file) {
			names = append(names, name)
		}
		return leadsToOne && !isHidden
	})
	return names
}

func (s *set) fromFile(path string, at object.Path) (all []parameters, _ error) {
	s.Take(path)
	file := s.Original(path)
	if file.IsBroken() {
		return nil, &mistake{at, finding.Quote(filepath.Base(path)) + ", which these match, is neither YAML nor JSON"}
	}
	doc := append(file.Values(), file.Start())[0]
	if s.Fetcher.DownloadOf(path) != "" {
		doc.Source = render.Pinned(s.Object.Source, at)
	}
	items, isList := doc.Content.([]any)
	if !isList {
		return []parameters{{
			values: s.shaped(object.Field[object.Document](doc.Content)), origins: []manifest.Value{doc},
		}}, nil
	}
	for i, item := range items {
		origin := manifest.Value{Content: item, Source: render.Within(doc.Source, object.Path{}.Item(i))}
		all = append(all, parameters{
			values: s.shaped(object.Field[object.Document](item)), origins: []manifest.Value{origin},
		})
	}
	return all, nil
}

func (s *set) pathParameters(prefix, name string, isFolder bool) object.Document {
	folder, fields := name, object.Document{}
	if !isFolder {
		folder = path.Dir(name)
		fields["filename"], fields["filenameNormalized"] = path.Base(name), normalize(path.Base(name))
	}
	fields["basename"], fields["basenameNormalized"] = path.Base(folder), normalize(path.Base(folder))
	segments := strings.Split(folder, "/")
	if s.GoTemplate {
		fields["path"], fields["segments"] = folder, segments
		if prefix != "" {
			return object.Document{prefix: object.Document{"path": fields}}
		}
		return object.Document{"path": fields}
	}
	key := strings.TrimPrefix(prefix+".path", ".")
	values := s.shaped(object.Document{key: fields})
	values[key] = folder
	for i, segment := range segments {
		values[fmt.Sprintf("%s[%d]", key, i)] = segment
	}
	return values
}
