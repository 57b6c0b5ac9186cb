package flux

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

type kustomizationSpec struct {
	common
	patching
	SourceRef               reference  `json:"sourceRef"`
	Path                    string     `json:"path"`
	NamePrefix              string     `json:"namePrefix"`
	NameSuffix              string     `json:"nameSuffix"`
	Components              []string   `json:"components"`
	IgnoreMissingComponents bool       `json:"ignoreMissingComponents"`
	PostBuild               *postBuild `json:"postBuild"`
	Prune                   bool       `json:"prune"`
	Force                   bool       `json:"force"`
}

func (c *Controller) applyKustomization(s *gitops.Step) {
	spec, ok := gitops.Decode[kustomizationSpec](s, s.Object.Content["spec"])
	if !ok {
		return
	}
	s.Destination, s.Namespace, s.Syncs = spec.destination(), spec.TargetNamespace, true
	if from, ok := c.open(s, spec.SourceRef.key(sourceGroup, s.Object), spec.Path); ok {
		build(s, from, spec, specPath)
	}
}

// syncSpec is where a FluxInstance's cluster starts.
type syncSpec struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	URL  string `json:"url"`
	Ref  string `json:"ref"`
	Path string `json:"path"`
}

func (c *Controller) applyInstance(s *gitops.Step) {
	sync, ok := gitops.Decode[syncSpec](s, object.Field[any](s.Object.Content, "spec", "sync"))
	if !ok || sync.URL == "" {
		return
	}
	s.Syncs = true
	if from, ok := c.openSync(s, sync, sync.Path); ok {
		build(s, from, kustomizationSpec{Path: sync.Path, Prune: true}, specPath.Child("sync"))
	}
}

// build follows a spec that the applier has at a path.
func build(s *gitops.Step, from source, spec kustomizationSpec, at object.Path) {
	folder, ok := from.locate(s, spec.Path, at.Child("path"))
	if !ok {
		return
	}
	variables, ok := readVariables(s, spec.PostBuild)
	if !ok {
		return
	}
	amendment, err := from.amendment(s, spec, folder)
	if err != nil {
		s.Fail(finding.SyncFailed.At(at.Child("path"), "the path %s is not a folder that can be read",
			finding.Quote(spec.Path)))
		return
	}
	amendment.By, amendment.Original = s.Value(at), s.Original
	output := s.Kustomize.Build(from.Files, folder, amendment)
	output.Prunes = spec.Prune
	for i, obj := range output.Objects {
		obj.Way, obj.IsReplaced = scope.ServerSide, spec.Force
		obj.HasNoPlaceholders = !s.IsPartial && !bytes.Contains(obj.JSON, []byte(`"ENC[`))
		output.Objects[i] = obj
	}
	output = variables.substitute(output)
	for i, obj := range output.Objects {
		output.Objects[i] = spec.marked(obj, s.Object)
	}
	s.Add(s.Placed(output, gitops.Placement{Advice: "set its namespace, or the Kustomization's targetNamespace"}))
	_, isCopied := from.Files.(*tree.Copied)
	if s.AppliesItself() && !isCopied || s.Object.Ref.GroupKind() == instanceKind {
		s.HomeName = folder
	}
}

func (from source) amendment(s *gitops.Step, spec kustomizationSpec, folder string) (kustomize.Amendment, error) {
	a := kustomize.Amendment{MergesImages: true, ReadsAnyFolder: true, Refuses: from.refuses, Spec: types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Images: spec.Images,
		Patches: spec.all(),
		Components: slices.DeleteFunc(spec.Components, func(name string) bool {
			return spec.IgnoreMissingComponents && !tree.IsFolder(from.Files, filepath.Join(folder, name))
		}),
	}}
	if kustomize.IsIn(from.Files, folder) {
		return a, nil
	}
	// Flux lists the YAML files, and the folders that have a kustomization.
	err := tree.Walk(from.Files, folder, func(path string, entry fs.DirEntry) bool {
		isListed := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path))
		if entry.IsDir() {
			isListed = kustomize.IsIn(from.Files, path)
		}
		// An artifact holds no links.
		if entry.Type()&fs.ModeSymlink != 0 || from.ignores(path, entry.IsDir()) || s.Ignores(path) {
			return false
		}
		if name, _ := tree.Below(folder, path); isListed {
			a.Spec.Resources = append(a.Spec.Resources, "./"+filepath.ToSlash(name))
		}
		return !isListed
	})
	return a, err
}
