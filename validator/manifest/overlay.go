package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// An overlay is a kustomization that no other includes, and so one that is applied.
type overlay struct {
	name    string
	library *library
	// chain ends with the overlay's own kustomization.
	chain []*kustomization
	build func() ([]builtObject, error)
}

// A builtObject is kept as JSON, which takes far less room than Kustomize's nodes.
type builtObject struct {
	text []byte
	// origin is the file that it came from, or the kustomization that generated it.
	origin string
}

func newOverlay(library *library, root *kustomization) *overlay {
	o := &overlay{name: filepath.Dir(root.name), library: library, chain: root.chain()}
	o.build = sync.OnceValues(o.kustomize)
	return o
}

func (o *overlay) root() *kustomization { return o.chain[len(o.chain)-1] }

// kustomizing is held during a build, since Kustomize keeps global state.
var kustomizing sync.Mutex

func (o *overlay) kustomize() (objects []builtObject, err error) {
	for _, k := range o.chain {
		if len(k.faults) > 0 {
			return nil, k.faults[0]
		}
	}
	kustomizing.Lock()
	defer kustomizing.Unlock()
	defer silenceKustomize()()
	if slices.ContainsFunc(o.chain, func(k *kustomization) bool { return len(k.spec.OpenAPI) > 0 }) {
		defer openapi.ResetOpenAPI()
	}
	files := &overlayFiles{FileSystem: filesys.MakeFsOnDisk(), overlay: o}
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("%v", recovered)
		}
		if err != nil {
			err = errors.New("Kustomize cannot build it: " + buildFailure(err, files.readSecret))
		}
	}()
	options := krusty.MakeDefaultOptions() // which run no plugin but the built-in ones
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, realPath(o.name))
	if err != nil {
		return nil, err
	}
	for _, built := range resources.Resources() {
		object, err := o.keep(built)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (o *overlay) keep(built *resource.Resource) (object builtObject, err error) {
	if origin, _ := built.GetOrigin(); origin != nil {
		object.origin = pathFrom(o.name, origin.Path+origin.ConfiguredIn)
	}
	if err := built.SetOrigin(nil); err != nil {
		return object, err
	}
	object.text, err = built.MarshalJSON()
	return object, err
}

// silenceKustomize stops the notes on deprecated fields that Kustomize prints, until the function that it returns is called.
func silenceKustomize() (restore func()) {
	stderr, logs := os.Stderr, log.Writer()
	os.Stderr = nil // writing to it fails, which Kustomize ignores
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logs)
	}
}

// overlayFiles gives Kustomize the texts that have been read and vetted, and asks it for each object's origin.
type overlayFiles struct {
	filesys.FileSystem
	overlay    *overlay
	readSecret bool
}

func (f *overlayFiles) ReadFile(path string) (text []byte, err error) {
	root := f.overlay.root()
	switch p := f.overlay.library.parts[realPath(path)]; {
	case p == root.part:
		spec := root.spec
		spec.BuildMetadata = append(slices.Clone(spec.BuildMetadata), types.OriginAnnotations)
		text, err = yaml.Marshal(spec)
	case p != nil:
		text = p.text
	default:
		text, err = f.FileSystem.ReadFile(path)
	}
	f.readSecret = f.readSecret || bytes.Contains(text, []byte("Secret")) || bytes.Contains(text, []byte("secretGenerator"))
	return text, err
}

// plainFailure matches the usual causes of a failed build, in words that quote no value.
var plainFailure = regexp.MustCompile(`no resource matches strategic merge patch "[^"\s]+"|no matches for Id \S+[^;]|already registered id: [^'\s]+|` +
	`must specify --enable-helm|external plugins disabled|cycle detected|unknown field "[\w.-]+"|lstat \S+: no such file or directory|` +
	`mapping key "[^"\s]+" already defined at line \d+|yaml: line \d+: [a-z ]+? in File: \S+|kustomization.yaml is empty|unable to find field "[^"\s]+" in replacement target|` +
	`nothing selected by \S+[^:]|var '[\w.-]+' cannot be mapped to a field|missing (metadata.name|kind) in object|operation does not apply: doc is missing (path|key)|does not exist; cannot merge or replace`)

// buildFailure words one of Kustomize's errors. They may quote any text that it has read, so with a Secret about only known words are kept.
func buildFailure(err error, hasSecret bool) string {
	const longest = 300
	if causes := plainFailure.FindAllString(err.Error(), -1); causes != nil {
		return causes[len(causes)-1]
	}
	if hasSecret {
		return "run `kustomize build` to see why; its message may quote a Secret"
	}
	message := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(message) > longest {
		return "…" + string(message[len(message)-longest:])
	}
	return string(message)
}

// readOverlay visits what an overlay builds.
func (r *reader) readOverlay(o *overlay, workers *pool) {
	objects, err := o.build()
	if err != nil {
		r.to.Incomplete(o.name, err.Error())
		r.checkSyntax(o)
	}
	for batch := range slices.Chunk(objects, 32) {
		workers.run(func() {
			for _, built := range batch {
				if r.wants(built.text) {
					r.readBuilt(o, built)
				}
			}
		})
	}
}

func (r *reader) readBuilt(o *overlay, built builtObject) {
	value, _, err := (&parsed{document: document{text: built.text, isJSON: true}}).decode()
	if err != nil {
		r.to.Incomplete(o.name, err.Error())
		return
	}
	object := NewObject(finding.Field[finding.Document](value))
	object.Overlay, object.Source = o.name, newOverlaySource(o, built.origin, object)
	if reason := whySkipped(object, true); reason != "" {
		r.to.Skip(object.Source.Start().File, reason)
	} else if r.isIdentified(object, false) {
		r.visit(object)
	}
}

// checkSyntax names the line where a broken file is the cause of a failed build.
func (r *reader) checkSyntax(o *overlay) {
	for _, k := range o.chain {
		parts := []*part{k.part}
		for _, name := range k.spec.Resources {
			parts = append(parts, o.part(k, name))
		}
		for _, patch := range k.patches() {
			parts = append(parts, o.part(k, patch.Path))
		}
		for _, p := range parts {
			if p == nil {
				continue
			}
			for _, doc := range p.documents() {
				if _, _, err := doc.decode(); err != nil {
					r.refuse(&textSource{doc: doc}, err)
				}
			}
		}
	}
}

// part returns the file that a kustomization names, or nil.
func (o *overlay) part(k *kustomization, name string) *part {
	return o.library.parts[realPath(pathFrom(filepath.Dir(k.name), name))]
}
