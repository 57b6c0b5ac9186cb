package flux

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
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
	Decryption              *struct{}  `json:"decryption"`
	Prune                   bool       `json:"prune"`
	Force                   bool       `json:"force"`
}

func (c *Controller) applyKustomization(s *gitops.Step) {
	spec, ok := gitops.Decode[kustomizationSpec](s, s.Object.Content["spec"])
	if !ok {
		return
	}
	spec.setDestination(s)
	s.Namespace, s.Syncs = spec.TargetNamespace, true
	if from, ok := c.open(s, spec.SourceRef.key(sourceGroup, s.Object), spec.Path); ok {
		build(s, from, spec, specPath)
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
	for i, name := range spec.Components {
		if filepath.IsAbs(name) || strings.Contains(name, "://") {
			s.Fail(finding.SyncFailed.At(at.Child("components").Item(i), "Flux takes only a relative path for a component"))
			return
		}
	}
	amendment, err := from.amendment(s, spec, folder)
	if err != nil {
		s.Fail(finding.SyncFailed.At(at.Child("path"), "the path %s is not a folder that can be read",
			finding.Quote(spec.Path)))
		return
	}
	amendment.By, amendment.Original = s.Value(at), s.Original
	key := fmt.Sprintf("%q %q %q %q", from.key, folder, amendment.Spec.Resources, amendment.Spec.Components)
	s.Add(key, gitops.Lazily(func() gitops.RenderFunc {
		output := spec.applied(s, s.Kustomize.Build(from.Files, folder, amendment), variables, at)
		return s.Placed(output, gitops.Placement{Advice: "set its namespace, or the Kustomization's targetNamespace"})
	}))
	_, isCopied := from.Files.(*tree.Copied)
	if s.AppliesItself() && !isCopied || s.Object.Ref.GroupKind() == instanceKind {
		s.HomeName = folder
	}
}

// applied returns a build as kustomize-controller applies it.
func (k kustomizationSpec) applied(s *gitops.Step, output render.Output, v *variables, at object.Path) render.Output {
	var findings []finding.Finding
	for i, obj := range output.Objects {
		obj.Way, obj.IsReplaced = scope.ServerSide, k.Force
		obj.HasNoPlaceholders = !s.IsPartial && !bytes.Contains(obj.JSON, []byte(`"ENC[`))
		marks := marksOf(obj)
		obj.IsLeftAlone = object.HasFluxMark(marks, "reconcile", "disabled") || object.HasFluxMark(marks, "ssa", "Ignore")
		if output.Objects[i] = obj; k.Decryption == nil && !s.IsPartial {
			findings = append(findings, undecrypted(s, obj, at)...)
		}
	}
	output = v.substitute(output.Reporting(func(to *finding.Collector) { to.Add(findings...) }))
	for i, obj := range output.Objects {
		output.Objects[i] = k.marked(obj, s.Object)
	}
	output.Prunes = k.Prune
	return output
}

// marksOf decodes as much of an object as holds kustomize-controller's switches, which for most is nothing.
func marksOf(obj render.Object) object.Document {
	if !bytes.Contains(obj.JSON, []byte(kustomizationKind.Group+"/")) {
		return nil
	}
	return object.Document{"metadata": gitops.HeaderOf(obj).Metadata}
}

// undecrypted takes an object of a Kustomization that decrypts nothing.
func undecrypted(s *gitops.Step, obj render.Object, at object.Path) []finding.Finding {
	if !bytes.Contains(obj.JSON, []byte(`"sops":`)) || object.DisablesDecryption(marksOf(obj)) {
		return nil
	}
	secret := obj.Decode()
	if secret.Ref.Kind != "Secret" || secret.Content["sops"] == nil {
		return nil
	}
	found := finding.SyncFailed.At(at, "%s is encrypted with SOPS, and without decryption Flux applies nothing",
		secret.Ref).WithHint("add decryption: {provider: sops} to the Kustomization, with its key")
	if found.Object = s.Object.Ref; !s.IsApplied { // what puts it on the cluster may add that
		found.Severity = finding.Warning
	}
	return []finding.Finding{found.At(s.Object, at)}
}

func (from source) amendment(s *gitops.Step, spec kustomizationSpec, folder string) (kustomize.Amendment, error) {
	a := kustomize.Amendment{MergesImages: true, DropsUnknownFields: true, ReadsAnyFolder: true, Refuses: from.refuses}
	a.Spec = types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Images: spec.Images,
		Patches: spec.all(),
		Components: slices.DeleteFunc(spec.Components, func(name string) bool {
			return spec.IgnoreMissingComponents && !tree.IsFolder(from.Files, filepath.Join(folder, name))
		}),
	}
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
