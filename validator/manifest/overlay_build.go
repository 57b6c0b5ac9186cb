package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"
)

func (o *overlay) kustomize() (objects []builtObject, err error) {
	for _, k := range o.chain {
		if len(k.faults) > 0 {
			return nil, k.faults[0]
		}
	}
	defer o.holdSchema()()
	defer silenceKustomize()()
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
	// Kustomize's own way prints the nodes as YAML and parses that, which takes as long as the build.
	var fields map[string]any
	if changesWhenPrinted(built.YNode()) || built.YNode().Decode(&fields) != nil {
		object.text, err = built.MarshalJSON()
	} else {
		object.text, err = json.Marshal(fields)
	}
	return object, err
}

// changesWhenPrinted finds a scalar that is no string and may be printed in quotes, as patches and replacements leave some.
func changesWhenPrinted(node *yamlv3.Node) bool {
	if node.Kind == yamlv3.ScalarNode {
		return node.Tag != "!!str" && (node.Style != 0 || node.Value == "")
	}
	return slices.ContainsFunc(node.Content, changesWhenPrinted)
}

// kustomizeSchema guards the OpenAPI schema that Kustomize keeps in global state, and loads when a patch first needs it.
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
	case len(o.library.kustomizations) == len(o.chain): // the only overlay, which may not need the schema at all
		kustomizeSchema.Lock()
		return kustomizeSchema.Unlock
	}
	kustomizeSchema.RLock()
	openapi.Schema()
	return kustomizeSchema.RUnlock
}

// silence counts the builds under way, and holds what the first of them has set aside.
var silence struct {
	sync.Mutex
	builds int
	stderr *os.File
	logs   io.Writer
}

// silenceKustomize stops the notes on deprecated fields that Kustomize prints, until the function that it returns is called.
func silenceKustomize() (restore func()) {
	silence.Lock()
	defer silence.Unlock()
	if silence.builds++; silence.builds == 1 {
		silence.stderr, silence.logs = os.Stderr, log.Writer()
		os.Stderr = nil // writing to it fails, which Kustomize ignores
		log.SetOutput(io.Discard)
	}
	return func() {
		silence.Lock()
		defer silence.Unlock()
		if silence.builds--; silence.builds == 0 {
			os.Stderr = silence.stderr
			log.SetOutput(silence.logs)
		}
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
	switch p := f.overlay.library.partAt(path); {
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
