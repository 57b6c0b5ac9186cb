package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

var (
	builtinPlugin = regexp.MustCompile(`apiVersion"?:\s*["']?builtin`)
	readingPlugin = regexp.MustCompile(`(Patch\w*|Replacement|ValueAdd)Transformer|Generator`)
	pluginPath    = regexp.MustCompile(`(?m)^[ \t-]*(?:path:)?\s*([\w./-]+\.(?:ya?ml|json))\s*$`)
	// remoteInPlugin finds such an address among the files that the configuration of a built-in plugin names.
	remoteInPlugin = regexp.MustCompile(`(?i)(paths?"?:|files"?:|envs"?:|[-\[,])\s*\[?\s*["']?([\w.-]+=)?https?://`)
)

// A part is a manifest file that a kustomization uses.
type part struct {
	*manifest.Original
	name string
	// raw is the file as it is saved, and text the same as UTF-8.
	raw, text []byte
}

func newPart(l *library, path string, raw []byte) *part {
	text := bytes.TrimPrefix(raw, []byte("\uFEFF"))
	if !utf8.Valid(text) {
		text = manifest.AsUTF8(raw)
	}
	original := manifest.NewOriginal(tree.Origin(l.FS, path), text, "items", "configMapGenerator", "secretGenerator")
	return &part{original, path, raw, text}
}

func (p *part) isUTF16() bool {
	return bytes.HasPrefix(p.raw, []byte("\xff\xfe")) || bytes.HasPrefix(p.raw, []byte("\xfe\xff"))
}

// A kustomization is a folder's kustomization file, with all that it refers to.
type kustomization struct {
	*part
	library *library
	spec    types.Kustomization
	// includes are the kustomizations among its resources, components and plugins.
	includes []*kustomization
	// faults are why it cannot be built, as far as that shows before building.
	faults []error
	// overlooked is one that its controller does not mind.
	overlooked *mistake
	// outside are the files that it names beyond its folder, and cutShort those that Kustomize reads only the start of.
	outside, cutShort []string
	included, isEmpty bool
	// mayBeTemplate says that it cannot be parsed, and has the braces of a template.
	mayBeTemplate bool
	// readsMore says that it has a plugin which may read files of its own, and those are not known.
	readsMore bool
	// unlisted are the files beside it that no kustomization uses.
	unlisted      []string
	written       func() []identity
	origins       func() map[kindAndName][]origin
	lists         func() map[*part]bool
	hasIgnores    func() bool
	words         func() map[string][]object.Path
	inlinePatches func() map[string][]manifest.Value
	// named are its entries that stand for files and folders, and copies the real paths of those that are remote.
	named  []string
	copies map[string]string
	// rendered holds, by made-up names among its resources, objects that are in no file.
	rendered map[string]render.Object
	// amendment is set if a controller has written it, into amends unless that is nil.
	amendment *Amendment
	amends    *kustomization
}

func (l *library) newKustomization() *kustomization {
	k := &kustomization{library: l, copies: map[string]string{}}
	k.inlinePatches = sync.OnceValue(func() map[string][]manifest.Value { return k.Embedded() })
	k.words, k.written = sync.OnceValue(k.indexWords), sync.OnceValue(k.identify)
	k.lists = sync.OnceValue(func() map[*part]bool {
		listed := map[*part]bool{}
		for _, p := range k.resourceFiles() {
			listed[p] = true
		}
		return listed
	})
	k.origins, k.hasIgnores = sync.OnceValue(k.findOrigins), sync.OnceValue(k.findIgnores)
	return k
}

// load reads a kustomization file and, once each, everything that it refers to.
func (l *library) load(path string) *kustomization {
	if known := l.kustomizations.at(l.RealPath(path)); known != nil {
		return known
	}
	k := l.newKustomization()
	l.kustomizations.set(l.RealPath(path), k)
	var err error
	if k.part, err = l.part(path); errors.Is(err, errNotUTF8) {
		k.part = newPart(l, path, nil)
		k.cannotRead(filepath.Base(path), path, err)
		return k
	} else if err != nil {
		k.part, k.faults = newPart(l, path, nil), []error{fmt.Errorf("%s %s", path, manifest.Unreadable(err))}
		return k
	}
	if k.spec, err = l.parse(k.text); err != nil {
		k.faults, k.mayBeTemplate = []error{mistakeIn(k, err.Error(), k.text)}, manifest.HasTemplate(k.text)
		return k
	}
	k.isEmpty = k.spec.CheckEmpty() != nil
	l.loadEntries(k)
	return k
}

func (l *library) loadEntries(k *kustomization) {
	for _, name := range slices.Concat(k.spec.Resources, k.spec.Generators) {
		if err := k.findCopy(name); err != nil {
			k.faults = append(k.faults, omission{err})
		} else {
			l.include(k, name)
		}
	}
	// What these would do to the local objects is not known if they are remote, so then none is built.
	for _, name := range slices.Concat(k.spec.Components, k.spec.Transformers, k.spec.Validators) {
		l.include(k, name)
	}
	for _, patch := range k.patches() {
		if patch.Path != "" {
			l.include(k, patch.Path)
		}
	}
	for _, name := range settingsFiles(k.spec) {
		l.refer(k, name, manifest.MaxYAMLSize)
	}
	for _, name := range generatorFiles(k.spec) {
		l.data.set(l.refer(k, name, manifest.MaxObjectSize), true)
	}
	l.loadCharts(k)
}

// refer notes a file that holds neither objects nor patches, and returns its real path.
func (l *library) refer(k *kustomization, name string, limit int64) string {
	path, isLocal := k.resolve(name)
	if !isLocal {
		return name
	}
	l.inputs.set(l.RealPath(path), true)
	_, err := l.ReadFile(path, limit)
	k.noteFile(name, path, err)
	return l.RealPath(path)
}

// noteFile records what is wrong with a file that the kustomization names, given the error of reading it.
func (k *kustomization) noteFile(name, path string, err error) {
	if err != nil {
		k.cannotRead(name, path, err)
	}
	_, isInside := tree.Below(k.library.RealPath(filepath.Dir(k.name)), k.library.RealPath(path))
	if !isInside && k.copies[name] == "" && (err == nil || manifest.IsFileName(name)) {
		k.outside = append(k.outside, name)
	}
}

func (l *library) include(k *kustomization, name string) {
	if strings.Contains(name, "\n") || strings.HasPrefix(name, "{") { // a plugin's configuration, written in place
		l.readPlugin(k, []byte(name))
		return
	}
	path, isLocal := k.resolve(name)
	if !isLocal {
		return
	}
	if inner, found := l.kustomizationIn(path); found {
		included := l.load(inner)
		included.included = included.included || included != k
		k.includes = append(k.includes, included)
		return
	}
	p, err := l.part(path)
	if k.noteFile(name, path, err); err != nil {
		return
	}
	if p.isUTF16() && p.Len() > 1 {
		k.cutShort = append(k.cutShort, name)
	}
	if bytes.Contains(p.text, []byte("builtin")) {
		l.readPlugin(k, p.text)
	}
}

// partNamed returns the file that the kustomization names, or nil.
func (k *kustomization) partNamed(name string) *part {
	return k.library.partAt(k.pathTo(name))
}

// readPlugin looks in the configuration of built-in plugins for the files that they read.
func (l *library) readPlugin(k *kustomization, text []byte) {
	if !builtinPlugin.Match(text) {
		return
	}
	if k.readsMore = k.readsMore || readingPlugin.Match(text); remoteInPlugin.Match(text) {
		k.faults = append(k.faults, fmt.Errorf(
			"a plugin in %s may read a remote file, which fleetvet does not fetch: pipe `kustomize build` in", k.name))
	}
	for _, match := range pluginPath.FindAllSubmatch(text, -1) {
		l.inputs.set(l.RealPath(filepath.Join(filepath.Dir(k.name), string(match[1]))), true)
	}
}

// resolve returns the path that a name in the kustomization stands for. A remote one that has no copy is a fault.
func (k *kustomization) resolve(name string) (path string, isLocal bool) {
	err := k.findCopy(name)
	if path = k.pathTo(name); err == nil && k.copies[name] == "" && !k.staysInDownload(path) {
		err = fmt.Errorf("a remote kustomization names %s, which is outside its repository", finding.Quote(name))
	}
	if err != nil {
		k.faults = append(k.faults, err)
		return "", false
	}
	k.named = append(k.named, name)
	return path, true
}

func (k *kustomization) pathTo(name string) string {
	if path := k.copies[name]; path != "" {
		return path
	}
	return k.library.pathFrom(filepath.Dir(k.name), name)
}

// pathFrom joins a name to a folder as Kustomize does, which goes up from where a link leads.
func (l *library) pathFrom(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	path := filepath.Join(folder, name)
	if strings.Contains(name, "..") {
		if resolved := l.RealPath(filepath.Join(l.RealPath(folder), name)); resolved != l.RealPath(path) {
			return resolved
		}
	}
	return path
}

// patches returns the patches of all three fields, in the order in which they are applied.
func (k *kustomization) patches() (patches []types.Patch) {
	for _, merge := range k.spec.PatchesStrategicMerge { //nolint:staticcheck // Kustomize still applies them.
		if strings.ContainsAny(string(merge), "\n{") {
			patches = append(patches, types.Patch{Patch: string(merge)})
		} else {
			patches = append(patches, types.Patch{Path: string(merge)})
		}
	}
	return slices.Concat(patches, k.spec.Patches, k.spec.PatchesJson6902) //nolint:staticcheck // Likewise.
}

// settingsFiles returns the files that a kustomization parses as something other than objects or patches.
func settingsFiles(spec types.Kustomization) []string {
	names := slices.Concat(spec.Crds, spec.Configurations, []string{spec.OpenAPI["path"]})
	for _, replacement := range spec.Replacements {
		names = append(names, replacement.Path)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// generatorFiles returns the files whose content goes into ConfigMaps and Secrets.
func generatorFiles(spec types.Kustomization) (names []string) {
	var sources []types.KvPairSources
	for _, generator := range spec.ConfigMapGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, generator := range spec.SecretGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, source := range sources {
		names = append(names, source.EnvSources...)
		for _, name := range source.FileSources {
			names = append(names, name[strings.IndexByte(name, '=')+1:])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// chain returns k and all that it includes, each before whatever includes it.
func (k *kustomization) chain() (chain []*kustomization) {
	seen := map[*kustomization]bool{}
	var add func(*kustomization)
	add = func(k *kustomization) {
		if !seen[k] {
			seen[k] = true
			for _, included := range k.includes {
				add(included)
			}
			chain = append(chain, k)
		}
	}
	add(k)
	return chain
}
