package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

var (
	// remoteAddress matches whatever Kustomize would download or clone.
	remoteAddress = regexp.MustCompile(`(?i)://|^(git::|github\.com[/:]|[a-z][a-z0-9-]*@)`)
	userInAddress = regexp.MustCompile(`//[^/]*@`)
	builtinPlugin = regexp.MustCompile(`apiVersion"?:\s*["']?builtin`)
	pluginPath    = regexp.MustCompile(`(?m)^[ \t-]*(?:path:)?\s*([\w./-]+\.(?:ya?ml|json))\s*$`)
	// remoteInPlugin finds such an address among the files that the configuration of a built-in plugin names.
	remoteInPlugin = regexp.MustCompile(`(?i)(paths?"?:|files"?:|envs"?:|[-\[,])\s*\[?\s*["']?([\w.-]+=)?https?://`)
)

// A part is a manifest file that a kustomization uses.
type part struct {
	*file
	// text is UTF-8.
	text      []byte
	documents func() []*parsed
	objects   func() []written
	byKind    func() map[string][]*parsed
	// broken gives the fault of each document that cannot be decoded.
	broken func() map[*parsed]error
}

func newPart(path string, text []byte) *part {
	p := &part{file: textFile(path, text), text: text}
	p.documents = sync.OnceValue(func() (documents []*parsed) {
		_ = p.split(func(doc document) { documents = append(documents, &parsed{document: doc}) }) // it is in memory
		return documents
	})
	p.objects = sync.OnceValue(func() []written { return writtenIn(p.documents()) })
	p.byKind = sync.OnceValue(func() map[string][]*parsed { return byKindLine(p.documents()) })
	p.broken = sync.OnceValue(func() map[*parsed]error {
		faults := map[*parsed]error{}
		for _, doc := range p.documents() {
			if _, _, err := doc.decode(); err != nil {
				faults[doc] = err
			}
		}
		return faults
	})
	return p
}

// A kustomization is a folder's kustomization file, with all that it refers to.
type kustomization struct {
	*part
	spec types.Kustomization
	// includes are the kustomizations among its resources, components and plugins.
	includes []*kustomization
	// faults are why it cannot be built, as far as that shows before building.
	faults        []error
	included      bool
	inlinePatches func() map[string][]written
}

// A library holds each kustomization and part once, by real path.
type library struct {
	edited         map[string][]byte
	kustomizations map[string]*kustomization
	parts          map[string]*part
	// inputs are the real paths of all files that some kustomization uses.
	inputs map[string]bool
	// realPaths saves looking at every folder on the way each time that a file is named.
	realPaths sync.Map
}

func newLibrary(edited map[string][]byte) *library {
	return &library{edited: edited, kustomizations: map[string]*kustomization{}, parts: map[string]*part{}, inputs: map[string]bool{}}
}

func (l *library) realPath(path string) string {
	cached, _ := l.realPaths.Load(path)
	resolved, isKnown := cached.(string)
	if !isKnown {
		resolved = realPath(path)
		l.realPaths.Store(path, resolved)
	}
	return resolved
}

// partAt returns nil for a file that the library has not read.
func (l *library) partAt(path string) *part { return l.parts[l.realPath(path)] }

func isKustomizationName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

func kustomizationIn(folder string) (path string, found bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(folder, name), true
		}
	}
	return "", false
}

func (l *library) part(path string) (*part, error) {
	resolved := l.realPath(path)
	if known := l.parts[resolved]; known != nil {
		return known, nil
	}
	l.inputs[resolved] = true
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	raw, err := editedOrDiskFile(path, info.Size(), l.edited).open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = raw.Close() }()
	text, err := io.ReadAll(io.LimitReader(Decode(raw), maxYAMLSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxYAMLSize {
		return nil, errYAMLSize
	}
	p := newPart(path, text)
	if hasAliases(text) && slices.ContainsFunc(p.documents(), (*parsed).expandsTooFar) {
		return nil, errAliases
	}
	l.parts[resolved] = p
	return p, nil
}

// load reads a kustomization file and, once each, everything that it refers to.
func (l *library) load(path string) *kustomization {
	if known := l.kustomizations[l.realPath(path)]; known != nil {
		return known
	}
	k := &kustomization{}
	k.inlinePatches = sync.OnceValue(k.readInlinePatches)
	l.kustomizations[l.realPath(path)] = k
	var err error
	if k.part, err = l.part(path); err != nil {
		k.part, k.faults = newPart(path, nil), []error{fmt.Errorf("%s %s", path, unreadable(err))}
		return k
	}
	if err := k.spec.Unmarshal(k.text); err != nil {
		k.faults = []error{fmt.Errorf("%s: %s", path, buildFailure(err, bytes.Contains(k.text, []byte("secretGenerator"))))}
		return k
	}
	k.spec.FixKustomization()
	plugins := slices.Concat(k.spec.Generators, k.spec.Transformers, k.spec.Validators)
	for _, name := range slices.Concat(k.spec.Resources, k.spec.Components, plugins) {
		l.include(k, name)
	}
	for _, patch := range k.patches() {
		if patch.Path != "" {
			l.include(k, patch.Path)
		}
	}
	for _, name := range dataFiles(k.spec) {
		if path, isLocal := k.resolve(name); isLocal {
			l.inputs[l.realPath(path)] = true
		}
	}
	return k
}

func (l *library) include(k *kustomization, name string) {
	if strings.Contains(name, "\n") { // a plugin's configuration, written in place
		l.readPlugin(k, []byte(name))
		return
	}
	path, isLocal := k.resolve(name)
	if !isLocal {
		return
	}
	if inner, found := kustomizationIn(path); found {
		included := l.load(inner)
		included.included = included.included || included != k
		k.includes = append(k.includes, included)
	} else if p, err := l.part(path); err != nil {
		k.faults = append(k.faults, fmt.Errorf("%s, which %s lists, %s", path, k.name, unreadable(err)))
	} else if bytes.Contains(p.text, []byte("builtin")) {
		l.readPlugin(k, p.text)
	}
}

// readPlugin looks in the configuration of built-in plugins for the files that they read.
func (l *library) readPlugin(k *kustomization, text []byte) {
	if !builtinPlugin.Match(text) {
		return
	}
	if remoteInPlugin.Match(text) {
		k.faults = append(k.faults, fmt.Errorf("a plugin in %s may read a remote file, which fleetvet does not fetch: pipe `kustomize build` in", k.name))
	}
	for _, match := range pluginPath.FindAllSubmatch(text, -1) {
		l.inputs[l.realPath(filepath.Join(filepath.Dir(k.name), string(match[1])))] = true
	}
}

// resolve returns the path that a name in the kustomization stands for. A remote one is a fault.
func (k *kustomization) resolve(name string) (path string, isLocal bool) {
	if remoteAddress.MatchString(name) {
		name = userInAddress.ReplaceAllString(name, "//") // it may hold a password
		name, _, _ = strings.Cut(name, "?")
		k.faults = append(k.faults, fmt.Errorf("%s lists the remote %s, which fleetvet does not fetch: pipe `kustomize build` in", k.name, name))
		return "", false
	}
	return pathFrom(filepath.Dir(k.name), name), true
}

// pathFrom joins a name to a folder as Kustomize does, which goes up from where a link leads.
func pathFrom(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	path := filepath.Join(folder, name)
	if strings.Contains(name, "..") {
		if resolved := realPath(filepath.Join(realPath(folder), name)); resolved != realPath(path) {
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

// dataFiles returns the files that a kustomization reads as something other than objects or patches.
func dataFiles(spec types.Kustomization) []string {
	names := slices.Concat(spec.Crds, spec.Configurations, []string{spec.OpenAPI["path"]})
	for _, replacement := range spec.Replacements {
		names = append(names, replacement.Path)
	}
	for _, chart := range spec.HelmCharts {
		names = append(append(names, chart.ValuesFile), chart.AdditionalValuesFiles...)
	}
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
