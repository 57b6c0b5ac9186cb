package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A build is what one run of Kustomize has made, and the files that it has read.
type build struct {
	objects []builtObject
	files   []string
	extent  buildExtent
}

type builtObject struct {
	identity
	text []byte
	// origin is the file that it came from, or the kustomization that generated it, if the build has traced that.
	origin string
}

// build builds the overlay or, if only its remote bases, charts and plugins stand in the way, the rest of it.
func (o *overlay) build() (built build, faults []error) {
	if faults = o.refusedEntries(); faults != nil {
		return build{}, faults
	}
	for _, k := range o.chain {
		faults = append(faults, k.faults...)
	}
	if o.inflation != nil {
		faults = append(faults, o.inflation.faults...)
	}
	if len(faults) == 0 {
		built, err := o.run(&overlayFiles{overlay: o})
		if err == nil {
			return built, nil
		}
		faults = []error{err}
	}
	if slices.ContainsFunc(faults, func(err error) bool { return !errors.As(err, new(omission)) }) {
		return build{}, faults
	}
	built, err := o.run(&overlayFiles{overlay: o, extent: localObjects})
	if kinds, areKnown := o.replacedKinds(); err != nil && areKnown {
		built, err = o.run(&overlayFiles{overlay: o, extent: withoutReplacements})
		isReplaced := func(obj builtObject) bool { return slices.Contains(kinds, obj.Kind) }
		built.objects = slices.DeleteFunc(built.objects, isReplaced)
	}
	if err != nil { // which may be for lack of what was left out
		faults = append(faults, errors.New("its local files are not checked either: they do not build alone"))
	}
	return built, faults
}

// builds bounds memory on a machine with many cores: a build of large CRDs takes hundreds of MiB.
var builds = make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))

func (o *overlay) run(files *overlayFiles) (build, error) {
	whole := *files
	built, err := o.runOnce(files)
	if whole.keepsSchemas = true; files.isHollow && (err != nil && files.probes.in == nil || files.namesSchemas) {
		return o.runOnce(&whole)
	}
	return built, err
}

func (o *overlay) runOnce(files *overlayFiles) (_ build, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its build crashes Kustomize: run `kustomize build` to see why")
		} else if err != nil && files.probes.in == nil { // a probe's failure is never shown
			err = files.explain(err)
		}
	}()
	builds <- struct{}{}
	defer func() { <-builds }()
	defer o.holdSchema()()
	options := krusty.MakeDefaultOptions() // which run no plugin but the built-in ones
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, o.library.RealPath(o.name))
	if err != nil {
		return build{}, err
	}
	var objects []builtObject
	for _, built := range resources.Resources() {
		obj, err := o.keep(built)
		if err == nil && files.isHollow {
			obj.text, err = o.library.refill(obj.text)
		}
		if err != nil {
			return build{}, err
		}
		obj.text = o.library.shared(obj.text)
		objects = append(objects, obj)
	}
	return build{objects, files.paths, files.extent}, nil
}

func (o *overlay) keep(built *resource.Resource) (obj builtObject, err error) {
	obj.identity = identity{built.CurId(), built.GetLabels(), built.GetAnnotations()}
	if origin, _ := built.GetOrigin(); origin != nil {
		obj.origin = o.library.pathFrom(o.name, origin.Path+origin.ConfiguredIn)
	}
	if obj.origin != "" {
		if err := built.SetOrigin(nil); err != nil {
			return obj, err
		}
	}
	obj.text, err = toJSON(&built.RNode)
	return obj, err
}

func toJSON(node *kyaml.RNode) ([]byte, error) {
	// Kustomize's own way prints the nodes as YAML and parses that, which takes as long as the build.
	var fields map[string]any
	if changesWhenPrinted(node.YNode()) || node.YNode().Decode(&fields) != nil {
		return node.MarshalJSON()
	}
	return json.Marshal(fields)
}

// misfolded matches the folded texts to which Kustomize's printer adds a line break, or from which it takes one.
var misfolded = regexp.MustCompile(`(?m)^[ \t]|\A\n|\n\n\z`)

// changesWhenPrinted also finds a scalar that is no string yet may be printed in quotes, as patches leave some.
func changesWhenPrinted(node *yamlv3.Node) bool {
	if node.Kind == yamlv3.ScalarNode {
		return node.Tag != "!!str" && (node.Style != 0 || node.Value == "") ||
			node.Style&yamlv3.FoldedStyle != 0 && misfolded.MatchString(node.Value)
	}
	return slices.ContainsFunc(node.Content, changesWhenPrinted)
}

// kustomizeSchema guards the OpenAPI schema that Kustomize keeps in global state, and loads on first use.
var kustomizeSchema sync.RWMutex

// holdSchema lets builds run side by side where they only read that schema.
func (o *overlay) holdSchema() (release func()) {
	switch {
	case slices.ContainsFunc(o.chain, func(k *kustomization) bool { return len(k.spec.OpenAPI) > 0 }):
		kustomizeSchema.Lock()
		openapi.ResetOpenAPI()
		return func() {
			openapi.ResetOpenAPI()
			kustomizeSchema.Unlock()
		}
	case o.isAlone: // and may not need the schema at all
		kustomizeSchema.Lock()
		return kustomizeSchema.Unlock
	}
	return shareSchema()
}

func shareSchema() (release func()) {
	kustomizeSchema.RLock()
	openapi.Schema()
	return kustomizeSchema.RUnlock
}

// overlayFiles gives Kustomize the texts that have been read and vetted.
type overlayFiles struct {
	// FileSystem is nil: a build calls only the methods below.
	filesys.FileSystem
	overlay *overlay
	extent  buildExtent
	probes  probes
	// traces asks for each object's origin.
	traces bool
	// keepsSchemas asks for files as they are. isHollow says that one was given without its schemas, and
	// namesSchemas that the build may have needed those.
	keepsSchemas, isHollow, namesSchemas bool
	// paths and texts are all that Kustomize has read.
	paths []string
	texts [][]byte
	// refusal is why a file was kept from Kustomize, whose own error would hide that.
	refusal error
}

// CleanedAbs splits a real path into its folder and, unless it is one, its name.
func (f *overlayFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	l := f.overlay.library
	if folder, stage := cutStage(path); stage > 0 { // beside the folder, so that ".." leads to the same place
		return filesys.ConfirmedDir(fmt.Sprintf("%s#stage-%d#", folder, stage)), "", nil
	}
	if _, isRendered := f.overlay.renderedAt(path); isRendered || f.isRoot(path) {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	info, err := l.Stat(path)
	if err != nil {
		return "", "", &fs.PathError{Op: "lstat", Path: path, Err: errors.Unwrap(err)} // as on Kustomize's own disk
	}
	if path = l.RealPath(path); info.IsDir() {
		return filesys.ConfirmedDir(path), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (f *overlayFiles) ReadFile(path string) (text []byte, err error) {
	l := f.overlay.library
	path, stage := cutStage(path)
	if obj, isRendered := f.overlay.renderedAt(path); isRendered {
		f.texts = append(f.texts, obj.JSON)
		return obj.JSON, nil
	}
	if root := f.overlay.root(); f.isRoot(path) && !root.isData() {
		text, err = yaml.Marshal(withoutDeprecated(f.rootSpec(root))[stage])
		f.texts = append(f.texts, text)
		return f.noted(text), err
	} else if root.rendered != nil && root.amendment != nil {
		return nil, fs.ErrNotExist
	}
	switch k, p := l.kustomizations.at(l.RealPath(path)), l.partAt(path); {
	case f.overlay.refuses(path) != "":
		err = errors.New("is outside what its controller has")
	case k != nil && !k.isData() && !k.isEmpty:
		text, err = yaml.Marshal(withoutDeprecated(f.specOf(k, false))[stage])
		f.noted(text)
	case p != nil:
		text = f.textOf(p)
	case l.data.at(l.RealPath(path)):
		text, err = l.ReadFile(path, manifest.MaxObjectSize)
	default:
		if p, err = l.read(path); err == nil {
			text = f.noted(p.raw)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !tree.IsFolder(l, path) {
		f.refusal = fmt.Errorf("%s %s", path, manifest.Unreadable(err))
	}
	if err == nil {
		f.paths, f.texts = append(f.paths, path), append(f.texts, text)
	}
	return text, err
}

// isRoot reports whether Kustomize asks for the overlay's own kustomization, for which there may be no file.
func (f *overlayFiles) isRoot(path string) bool {
	name := f.overlay.root().name
	return path == filepath.Join(f.overlay.library.RealPath(filepath.Dir(name)), filepath.Base(name))
}

func (f *overlayFiles) specOf(k *kustomization, isRoot bool) types.Kustomization {
	spec := f.overlay.inflation.swap(k, k.specToBuild(isRoot, f.extent))
	if isRoot && (f.traces || f.overlay.hasRendered()) {
		spec.BuildMetadata = append(spec.BuildMetadata, types.OriginAnnotations)
	}
	return f.probes.swap(k, spec)
}

func (f *overlayFiles) rootSpec(root *kustomization) types.Kustomization {
	if root.amends == nil {
		return f.specOf(root, true)
	}
	return root.amendment.amended(f.specOf(root.amends, true), f.specOf(root, true))
}

// isData reports whether a generator reads the kustomization's own text, and Kustomize may be given that.
func (k *kustomization) isData() bool {
	return k.library.data.at(k.library.RealPath(k.name)) && k.amendment == nil &&
		len(k.copies)+len(k.faults)+len(k.spec.HelmCharts) == 0
}

var encryptedKind = regexp.MustCompile(`kind"?: "?ENC\[`)

// explain tells the user's mistakes from the failures that are fleetvet's alone.
func (f *overlayFiles) explain(err error) error {
	switch cause := shortfall.FindString(err.Error()); {
	case f.refusal != nil:
		return f.refusal
	case cause != "":
		return omission{fmt.Errorf("fleetvet cannot build all of it (%s): pipe `kustomize build` in", cause)}
	case slices.ContainsFunc(f.texts, encryptedKind.Match):
		return errors.New("it does not build while its files are encrypted with SOPS")
	}
	k, failure := f.overlay.innermost(withoutStages(err.Error()))
	return mistakeIn(k, failure, f.texts...)
}
