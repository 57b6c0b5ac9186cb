package flux

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// syncSpec is where a FluxInstance's cluster starts. The operator makes a source and a Kustomization of it.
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
	spec, ok := patchedSpec[kustomizationSpec](s, s.Object, kustomizationKind, object.Document{
		"path": sync.Path, "prune": true, "force": false, "interval": "10m",
		"sourceRef": object.Document{"kind": sync.Kind},
	})
	if !ok {
		return
	}
	if from, ok := c.openSync(s, s.Object, sync, spec.Path); ok {
		build(s, from, spec, specPath.Child("sync"))
	}
}

// openSync is open for the source that a FluxInstance makes.
func (c *Controller) openSync(s *gitops.Step, instance *object.Object, sync syncSpec, path string) (source, bool) {
	made := object.Document{"url": sync.URL, "ref": object.Document{"name": sync.Ref}}
	switch sync.Kind {
	case "OCIRepository":
		made["ref"] = object.Document{"tag": sync.Ref}
	case "Bucket":
		made = object.Document{"endpoint": sync.URL, "bucketName": sync.Ref}
	}
	made["interval"] = "1m"
	spec, ok := patchedSpec[sourceSpec](s, instance, schema.GroupKind{Group: sourceGroup, Kind: sync.Kind}, made)
	if !ok {
		return source{}, false
	}
	return c.openSpec(s, sync.Kind, instance, spec, path)
}

// patchedSpec returns the spec of an object that a FluxInstance makes, after those of its patches that are for it.
// If it reports false, the step has to stop.
func patchedSpec[T any](s *gitops.Step, instance *object.Object, kind schema.GroupKind, spec object.Document) (
	patched T, ok bool,
) {
	by := manifest.Value{
		Content: object.Field[any](instance.Content, "spec", "kustomize"),
		Source:  render.Within(instance.Source, specPath.Child("kustomize")),
	}
	patching, ok := gitops.Decode[patching](s, by.Content)
	if !ok {
		return patched, false
	}
	patches := slices.DeleteFunc(patching.all(), func(patch types.Patch) bool {
		if patch.Target == nil {
			return !strings.Contains(patch.Patch, kind.Group+"/") || !strings.Contains(patch.Patch, "kind: "+kind.Kind)
		}
		return !strings.Contains(patch.Target.Kind, kind.Kind) // it is a regular expression
	})
	if len(patches) == 0 || kind.Kind == "" {
		return gitops.Decode[T](s, spec)
	}
	namespace := cmp.Or(instance.Ref.Namespace, "flux-system")
	name := cmp.Or(object.Field[string](instance.Content, "spec", "sync", "name"), namespace)
	text, _ := json.Marshal(object.Document{ // which holds only what JSON can
		"apiVersion": kind.Group + "/v1", "kind": kind.Kind,
		"metadata": object.Document{"name": name, "namespace": namespace}, "spec": spec,
	})
	made := render.Object{JSON: text, Source: func(*object.Object) object.Source { return by.Source }}
	output := s.Kustomize.Patch([]render.Object{made},
		kustomize.Amendment{Spec: types.Kustomization{Patches: patches}, By: by, Original: s.Original})
	if len(output.Objects) != 1 {
		s.Incomplete("the FluxInstance's patches for the " + kind.Kind + " that it makes fail: mend them")
		return patched, false
	}
	return gitops.Decode[T](s, output.Objects[0].Decode().Content["spec"])
}
