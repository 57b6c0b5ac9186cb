package flux

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type generatorSpec struct {
	PathPattern string `json:"pathPattern"`
	Sources     []struct {
		reference
		Alias string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name string      `json:"name"`
		Copy []operation `json:"copy"`
	} `json:"artifacts"`
}

type operation struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// A layout holds, by their paths in an artifact, the files that are copied there.
type layout map[string]string

func (c *Controller) openArtifact(s *gitops.Step, key object.Key) (source, bool) {
	reason := "no ArtifactGenerator in the input makes its ExternalArtifact " + finding.Quote(key.Name) + ": add it"
	for _, generator := range s.List(generatorKind, func(obj *object.Object) bool {
		return obj.Ref.Namespace == key.Namespace || obj.Ref.Namespace == "" || key.Namespace == ""
	}) {
		spec, ok := gitops.Decode[generatorSpec](s, generator.Content["spec"])
		if !ok {
			return source{}, false
		}
		if spec.PathPattern != "" {
			reason = fmt.Sprintf("fleetvet does not expand the pathPattern of %s%s", generator.Ref, gitops.CheckOutput)
			continue
		}
		for i, artifact := range spec.Artifacts {
			if artifact.Name == key.Name {
				return c.generate(s, generator, spec, i)
			}
		}
	}
	if !s.Wait() {
		s.Incomplete(reason)
	}
	return source{}, false
}

func (c *Controller) generate(s *gitops.Step, generator *object.Object, spec generatorSpec, index int) (source, bool) {
	files, doubt := layout{}, ""
	for i, op := range spec.Artifacts[index].Copy {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(op.From, "@"), "/")
		var key object.Key
		for _, each := range spec.Sources {
			if each.Alias == alias {
				key = each.key(sourceGroup, generator)
			}
		}
		if op.Strategy != "" && op.Strategy != "Overwrite" ||
			!slices.Contains([]string{"GitRepository", "OCIRepository", "Bucket"}, key.Kind) {
			s.Incomplete(generator.Ref.String() + " does more than copy the files of a repository" + gitops.CheckOutput)
			return source{}, false
		}

		pattern = path.Clean(pattern)
		top := pattern
		for strings.ContainsAny(top, "*?[]") {
			top = path.Dir(top)
		}
		from, ok := c.open(s, key, top)
		if !ok {
			return source{}, false
		}
		if doubt = cmp.Or(doubt, from.Doubt); files.copy(from, op, pattern, top) {
			continue
		}
		if from.Doubt == "" {
			field := specPath.Child("artifacts").Item(index).Child("copy").Item(i).Child("from")
			s.ReportOn(generator, finding.SyncFailed.At(field, "%s matches no file", finding.Quote(op.From)))
		}
		s.Incomplete(fmt.Sprintf("%s finds nothing to copy at %s: correct that", generator.Ref, finding.Quote(op.From)))
		return source{}, false
	}
	generated := c.artifact(s, files, doubt)
	// Flux's defaults hold for it, whatever its sources have in their place.
	generated.excluded, generated.key = exclusions(nil, ""), "generated "+generated.key
	return generated, true
}

// copy reports whether its pattern matches anything. top is the part of that which has no wildcard.
// To source-watcher, ** is the same as *: it matches one name, and a folder that matches is copied whole.
func (l layout) copy(from source, op operation, pattern, top string) (hasMatch bool) {
	to, depth := strings.TrimPrefix(op.To, "@artifact/"), strings.Count(pattern, "/")+1
	from.each(top, func(name, origin string) {
		steps, below := strings.Split(name, "/"), strings.TrimPrefix(name, top+"/")
		match := path.Join(steps[:min(depth, len(steps))]...)
		if isMatch, _ := path.Match(pattern, match); pattern != top && (!isMatch || op.excludes(match, top)) {
			return
		}
		hasMatch = true
		for inner := name; inner != "." && (inner != top || name == top); inner = path.Dir(inner) {
			if op.excludes(inner, top) {
				return
			} else if inner == match {
				break
			}
		}
		switch {
		case name == top && (to == "" || strings.HasSuffix(to, "/") || l.hasFolder(to)):
			name = path.Base(name)
		case name == top:
			name = ""
		case pattern == top: // a folder, which is copied under its own name
			name = path.Join(path.Base(top), below)
		case pattern == top+"/**":
			name = below
		}
		l[path.Join("/", to, name)] = origin
	})
	return hasMatch
}

// excludes takes a file's or a folder's name from the top of its source.
func (op operation) excludes(name, top string) bool {
	return slices.ContainsFunc(op.Exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) ||
			doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, top+"/")) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}

func (l layout) hasFolder(name string) bool {
	for file := range l {
		if strings.HasPrefix(file, path.Join("/", name)+"/") {
			return true
		}
	}
	return false
}

// each visits the files at or below a path, with their names from the top of the source.
func (from source) each(top string, visit func(name, origin string)) {
	add := func(path string, entry fs.DirEntry) bool {
		if entry.Type().IsRegular() && !from.ignores(path, false) {
			visit(strings.Join(stepsTo(from.Folder, path), "/"), tree.Origin(from.Files, path))
		}
		return true
	}
	start := filepath.Join(from.Root, top)
	if info, err := from.Files.Stat(start); err == nil && from.Holds(start) {
		add(start, fs.FileInfoToDirEntry(info))
		_ = tree.Walk(from.Files, start, add) // it may be a file
	}
}

// artifact returns the same files for the same layout, so that those are read once.
func (c *Controller) artifact(s *gitops.Step, files layout, doubt string) source {
	key := fmt.Sprint(files)
	copied := c.artifacts.Get(key, func() *tree.Copied {
		return tree.NewCopied(s.Files, filepath.Join(s.Files.RealPath("."), "@artifact"), files)
	})
	return source{Folder: gitops.Folder{Files: copied, Root: copied.Root, Doubt: doubt}, key: key}
}

// withIncludes returns a GitRepository with the others that it includes.
func (c *Controller) withIncludes(s *gitops.Step, own source, obj *object.Object, spec sourceSpec) (source, bool) {
	files := layout{}
	own.each(".", func(name, origin string) { files["/"+name] = origin })
	for _, include := range spec.Include {
		include.Repository.Kind = "GitRepository"
		other := s.FindAnywhere(include.Repository.key(sourceGroup, obj))
		if other == nil {
			if !s.Wait() {
				s.Incomplete(fmt.Sprintf("%s includes one that is not in the input: add that", obj.Ref))
			}
			return source{}, false
		}
		top := path.Join(".", include.FromPath)
		otherSpec, ok := gitops.Decode[sourceSpec](s, other.Content["spec"])
		if !ok {
			return source{}, false
		}
		from, ok := c.openRemote(s, include.Repository.Kind, otherSpec, ".")
		if !ok {
			return source{}, false
		}
		from.each(top, func(name, origin string) {
			files[path.Join("/", cmp.Or(include.ToPath, include.Repository.Name), strings.TrimPrefix(name, top+"/"))] = origin
		})
	}
	return c.artifact(s, files, own.Doubt), true
}
