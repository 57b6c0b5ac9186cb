package kustomize

import (
	"encoding/json"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A buildExtent is how much of an overlay is built.
type buildExtent int

const (
	wholeOverlay buildExtent = iota
	localObjects
	// withoutReplacements is localObjects, for when a replacement needs one of the others.
	withoutReplacements
)

// replacedKinds returns the kinds that the overlay's replacements write to, if it has some and they all say.
func (o *overlay) replacedKinds() (kinds []string, areKnown bool) {
	for _, k := range o.chain {
		for _, replacement := range k.spec.Replacements {
			if replacement.Path != "" {
				return nil, false
			}
			for _, target := range replacement.Targets {
				if target == nil || target.Select == nil || target.Select.Kind == "" {
					return nil, false
				}
				kinds = append(kinds, target.Select.Kind)
			}
		}
	}
	return kinds, kinds != nil
}

// specToBuild returns the kustomization as fleetvet hands it to Kustomize.
func (k *kustomization) specToBuild(isRoot bool, extent buildExtent) types.Kustomization {
	spec := k.spec
	if extent != wholeOverlay {
		spec = k.localSpec()
	}
	if extent == withoutReplacements {
		spec.Replacements = nil
	}
	spec = k.withCopies(spec)
	// Kustomize would try to clone a broken file whose name looks like a repository's.
	for _, names := range []*[]string{&spec.Resources, &spec.Generators, &spec.Transformers, &spec.Validators} {
		*names = slices.Clone(*names)
		for i, name := range *names {
			if repositoryAddress.MatchString(name) {
				(*names)[i] = "./" + name
			}
		}
	}
	// The label holds the program's version, which for Kustomize as a library is no valid value.
	if isRoot && slices.Contains(spec.BuildMetadata, types.ManagedByLabelOption) {
		label := types.Label{Pairs: map[string]string{konfig.ManagedbyLabelKey: "kustomize"}}
		spec.Labels = append(slices.Clone(spec.Labels), label)
	}
	spec.BuildMetadata = slices.DeleteFunc(slices.Clone(spec.BuildMetadata), func(option string) bool {
		return option == types.ManagedByLabelOption || option == types.OriginAnnotations
	})
	if len(spec.Resources) == 0 { // it may now be empty, which Kustomize would refuse
		spec.BuildMetadata = []string{types.OriginAnnotations}
	}
	return spec
}

// localSpec returns the kustomization without remote bases, charts and generator plugins,
// and without what would fail for lack of their objects.
func (k *kustomization) localSpec() types.Kustomization {
	spec := k.spec
	spec.Resources = slices.DeleteFunc(slices.Clone(spec.Resources), k.isMissing)
	spec.HelmCharts, spec.Generators, spec.Replicas = nil, nil, nil
	amends := func(generator types.GeneratorArgs) bool {
		return generator.Behavior == "merge" || generator.Behavior == "replace"
	}
	spec.ConfigMapGenerator = slices.DeleteFunc(slices.Clone(spec.ConfigMapGenerator),
		func(generator types.ConfigMapArgs) bool { return amends(generator.GeneratorArgs) })
	spec.SecretGenerator = slices.DeleteFunc(slices.Clone(spec.SecretGenerator),
		func(generator types.SecretArgs) bool { return amends(generator.GeneratorArgs) })
	spec.Patches, spec.PatchesStrategicMerge = nil, nil //nolint:staticcheck // Kustomize still applies them.
	patches := k.patches()
	for _, patch := range patches[:len(patches)-len(spec.PatchesJson6902)] { //nolint:staticcheck // Likewise.
		spec.Patches = append(spec.Patches, k.withTargets(patch)...)
	}
	return spec
}

// withTargets gives each document of a patch a target, with which it may match nothing.
func (k *kustomization) withTargets(patch types.Patch) (patches []types.Patch) {
	if patch.Target != nil {
		return []types.Patch{patch}
	}
	for _, each := range k.patchDocuments(patch) {
		ref := object.RefOf(object.Field[object.Document](each.Content))
		text, err := json.Marshal(each.Content)
		if err != nil || ref.Name == "" {
			continue
		}
		id := resid.ResId{Gvk: resid.Gvk{Kind: ref.Kind}, Name: regexp.QuoteMeta(ref.Name), Namespace: ref.Namespace}
		target := &types.Selector{ResId: id}
		patches = append(patches, types.Patch{Patch: string(text), Target: target, Options: patch.Options})
	}
	return patches
}
