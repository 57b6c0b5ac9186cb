package source

import (
	"cmp"
	"io/fs"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// The rest of a repository may say what its manifests do not. It is read only when a finding depends on that.
type surroundings struct {
	// mentions holds, by each path to a manifest that scripts and documents give, the folders of those.
	mentions memo.Lazy[map[string][]string]
	// enabled holds, by API version, a file that has a server turn it on.
	enabled memo.Lazy[map[string]string]
	// unrestricted holds the answers of liftsLoadRestrictor.
	unrestricted memo.Map[bool, bool]
}

const largestSurrounding = 1 << 20

var (
	scriptOrDocument = regexp.MustCompile(`(?i)(^(make|just|tilt)file|^taskfile\..*|\.(mk|just|sh|ps1|mdx?|adoc|rst))$`)
	manifestPath     = regexp.MustCompile(`(?:\$\w+/)?(([\w.-]+/)?[\w.-]+\.ya?ml)\b`)
	serverSettings   = regexp.MustCompile(`\.(ya?ml|j2|tf|tfvars|nix|sh|toml)$`)
	buildSettings    = regexp.MustCompile(scriptOrDocument.String() + `|\.(ya?ml|tf)$`)
	forReading       = regexp.MustCompile(`(?i)(^|/)((ex|s)amples?|demos?|docs?|e2e[\w-]*|templates)/`)
	turnsAPIOn       = regexp.MustCompile(`([a-z.0-9]+/v\d+(?:alpha|beta)\d+|api/(?:all|alpha|beta))"?(?:=|: *)"?true`)
)

// isMentioned reports whether a script or a document names a manifest: with its folder, or from one above it.
func (in *Input) isMentioned(realPath string) bool {
	mentions := in.mentions.Get(func() map[string][]string {
		found := map[string][]string{}
		for path, text := range in.surrounding(scriptOrDocument, ".y") {
			for _, match := range manifestPath.FindAllSubmatch(text, -1) {
				key := strings.TrimPrefix(string(match[1]), "./")
				found[key] = append(found[key], filepath.Dir(path))
			}
		}
		return found
	})
	name := filepath.Base(realPath)
	return mentions[filepath.Base(filepath.Dir(realPath))+"/"+name] != nil ||
		slices.ContainsFunc(mentions[name], func(folder string) bool {
			_, isBelow := tree.Below(folder, realPath)
			return isBelow
		})
}

// AreAlternatives reports whether two plain files that were found in one folder are applied one at a time:
// they are among examples, or scripts and documents name each.
func (in *Input) AreAlternatives(a, b string) bool {
	a, b = in.tree.RealPath(a), in.tree.RealPath(b)
	areExamples := false
	for _, path := range in.paths {
		given := in.tree.RealPath(path)
		if given == a || given == b || given == filepath.Dir(a) {
			return false // the user has put them together
		}
		below, isBelow := tree.Below(given, a)
		areExamples = areExamples || isBelow && forReading.MatchString(filepath.ToSlash(below))
	}
	return areExamples || in.isMentioned(a) && in.isMentioned(b)
}

// liftsLoadRestrictor reports whether the repository has Kustomize read files in any folder.
// Argo CD goes by its own buildOptions, whatever the scripts do.
func (in *Input) liftsLoadRestrictor(inArgoCD bool) bool {
	return in.unrestricted.Get(inArgoCD, func() bool {
		for _, text := range in.surrounding(buildSettings, "LoadRestrictionsNone") {
			if !inArgoCD || manifest.Mentions(text, "buildOptions") {
				return true
			}
		}
		return false
	})
}

// Enabling returns a file of the repository that turns an API version on with a server's --runtime-config, or "".
func (in *Input) Enabling(apiVersion string) string {
	enabled := in.enabled.Get(func() map[string]string {
		found := map[string]string{}
		for path, text := range in.surrounding(serverSettings, "runtime-config", "runtimeConfig") {
			name, _ := filepath.Rel(in.tree.RealPath("."), path) // both are absolute
			for _, match := range turnsAPIOn.FindAllSubmatch(text, -1) {
				found[string(match[1])] = cmp.Or(found[string(match[1])], name)
			}
		}
		return found
	})
	level := "api/beta"
	if strings.Contains(apiVersion, "alpha") {
		level = "api/alpha"
	}
	return cmp.Or(enabled[apiVersion], enabled[level], enabled["api/all"])
}

// surrounding yields, by real path, the files of the input's repositories that have such a name and one of the words.
func (in *Input) surrounding(names *regexp.Regexp, words ...string) iter.Seq2[string, []byte] {
	var roots, paths []string
	for _, path := range in.paths {
		if given := in.tree.RealPath(path); path != "-" {
			roots = append(roots, cmp.Or(git.Top(given), given))
		}
	}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		_ = tree.Walk(in.tree, root, func(path string, entry fs.DirEntry) bool { // what cannot be read says nothing
			if entry.Type().IsRegular() && names.MatchString(entry.Name()) {
				paths = append(paths, path)
			}
			return !isVendored(path)
		})
	}
	return func(yield func(string, []byte) bool) {
		for _, path := range paths {
			text, _ := in.tree.ReadFile(path, largestSurrounding)
			if manifest.Mentions(text, words...) && !yield(path, text) {
				return
			}
		}
	}
}
