package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// An Amendment is what a controller writes into a folder's kustomization before it builds that.
type Amendment struct {
	// Spec has the resources too, if the folder has no kustomization.
	Spec types.Kustomization
	// By is where the settings are written, under the keys that a kustomization has for them.
	By manifest.Value
	// Original returns a file that those are written in.
	Original func(path string) *manifest.Original
	// MergesImages keeps those fields of an image's entry that the amendment does not set.
	MergesImages bool
	// DropsUnknownFields reads the folder's own kustomization as loosely as a controller that rewrites it.
	DropsUnknownFields bool
	// ReadsAnyFolder lifts Kustomize's own rule that a kustomization's files are in or below its folder.
	ReadsAnyFolder bool
	// Refuses says why the build may not read a file, or returns "".
	Refuses func(path string) string
}

// IsIn reports whether a folder has a kustomization.
func IsIn(files tree.FS, folder string) bool { return FileIn(files, folder) != folder }

// FileIn returns a folder's kustomization, or else the folder.
func FileIn(files tree.FS, folder string) string {
	path, _ := (&library{FS: files}).kustomizationIn(folder)
	return cmp.Or(path, folder)
}

// Mentioning returns the units that are made from some text that a test picks.
func (r *Renderer) Mentioning(picks func([]byte) bool) map[render.Unit]bool {
	var own memo.Map[*kustomization, bool]
	units := map[render.Unit]bool{}
	for unit, o := range r.overlays {
		units[unit] = slices.ContainsFunc(o.chain, func(k *kustomization) bool {
			return own.Get(k, func() bool {
				return slices.ContainsFunc(k.resourceFiles(), func(p *part) bool { return picks(p.text) })
			})
		})
	}
	return units
}

// Build builds a folder as a controller does that renders no charts. It is safe for concurrent use.
func (r *Renderer) Build(files tree.FS, folder string, a Amendment) render.Output {
	return r.outputOf(r.amended(files, folder, a))
}

// WithCharts is Build for a controller that renders helmCharts, which takes a target.
func (r *Renderer) WithCharts(files tree.FS, folder string, a Amendment,
) func(context.Context, render.Target) render.Output {
	o := r.amended(files, folder, a)
	return func(ctx context.Context, target render.Target) render.Output { return r.renderFor(ctx, o, target) }
}

func (r *Renderer) amended(files tree.FS, folder string, a Amendment) *overlay {
	l := r.library
	if copied, isCopied := files.(*tree.Copied); isCopied {
		l = r.libraries.Get(copied, func() *library { return newLibrary(l.ctx, files, l.fetcher) })
	}
	r.mu.Lock()
	k := l.amend(folder, a)
	r.mu.Unlock()
	return r.use(k)
}

// Patch returns rendered objects as a post-renderer leaves them.
func (r *Renderer) Patch(objects []render.Object, a Amendment) render.Output {
	k, untouched := r.patching(objects, a)
	output := r.outputOf(r.use(k))
	if slices.ContainsFunc(objects, isRandom) {
		others := slices.Clone(objects)
		for i, obj := range others {
			others[i] = otherDraw(obj)
		}
		k, _ = r.patching(others, a)
		takeRedrawn(output.Objects, newOverlay(k))
	}
	output.Objects, output.Files = append(output.Objects, untouched...), nil
	return output
}

// patching returns an amendment that has the objects as its resources, but for those that Kustomize cannot tell apart.
func (r *Renderer) patching(objects []render.Object, a Amendment) (_ *kustomization, untouched []render.Object) {
	given, seen := map[string]render.Object{}, map[object.Key]bool{}
	for _, each := range objects {
		var doc object.Document
		_ = json.Unmarshal(each.JSON, &doc) // what is no object has no name
		if key := object.RefOf(doc).Key(); seen[key] || object.Field[string](doc, "metadata", "name") == "" {
			untouched = append(untouched, each)
		} else {
			name := fmt.Sprintf("#rendered-%d#", len(given))
			given[name], seen[key], a.Spec.Resources = each, true, append(a.Spec.Resources, name)
		}
	}
	k := newLibrary(r.library.ctx, r.library.FS, nil).newAmendment(".", a)
	k.rendered = given
	return k, untouched
}

func (l *library) newAmendment(folder string, a Amendment) *kustomization {
	k := l.newKustomization()
	k.part = newPart(l, filepath.Join(folder, konfig.DefaultKustomizationFileName()), nil)
	k.amendment, k.spec, k.inlinePatches = &a, a.Spec, sync.OnceValue(k.findPatches)
	return k
}

// amend returns an amendment as a kustomization that includes the folder's own.
func (l *library) amend(folder string, a Amendment) *kustomization {
	k := l.newAmendment(folder, a)
	if file, found := l.kustomizationIn(folder); found {
		if k.amends = l.load(file); a.DropsUnknownFields {
			k.amends = l.loosely(k.amends)
		}
		k.name, k.includes = file, []*kustomization{k.amends}
	}
	l.loadEntries(k)
	return k
}

// loosely returns a kustomization without the unknown and repeated keys for which Kustomize refuses it.
func (l *library) loosely(strict *kustomization) *kustomization {
	k := l.newKustomization()
	if len(strict.faults) == 0 || !errors.As(strict.faults[0], &k.overlooked) ||
		new(types.Kustomization).Unmarshal(strict.text) == nil || yaml.Unmarshal(strict.text, &k.spec) != nil {
		return strict
	}
	k.part = strict.part
	k.spec.FixKustomization()
	l.loadEntries(k)
	return k
}

// reportOverlooked warns of what loosely has passed over.
func (k *kustomization) reportOverlooked(to *finding.Collector) {
	if fault := k.overlooked; fault != nil {
		found := finding.BuildFailed.At(nil, "%s, which Flux passes over",
			strings.TrimPrefix(fault.message, "Kustomize cannot build this: "))
		found.Severity, found.Location = finding.Warning, new(k.top().Source.Locate(fault.at))
		to.Add(found)
	}
}

// findPatches returns the amendment's patches by their texts, each with its own lines if a file has it as it is.
func (k *kustomization) findPatches() map[string][]manifest.Value {
	patches, by := map[string][]manifest.Value{}, k.amendment.By.Source
	for i, patch := range k.spec.Patches {
		at := object.NewPath("patches").Item(i).Child("patch")
		patches[patch.Patch] = k.amendment.Original(by.Locate(at).File).Embedded()[patch.Patch]
		if patches[patch.Patch] == nil {
			for _, each := range manifest.NewOriginal("", []byte(patch.Patch)).Values() {
				each.Source = render.Pinned(by, at)
				patches[patch.Patch] = append(patches[patch.Patch], each)
			}
		}
	}
	return patches
}

// amended returns a folder's kustomization with an amendment's settings.
func (a *Amendment) amended(spec, by types.Kustomization) types.Kustomization {
	for setting, value := range map[*string]string{
		&spec.Namespace: by.Namespace, &spec.NamePrefix: by.NamePrefix, &spec.NameSuffix: by.NameSuffix,
	} {
		if value != "" {
			*setting = value
		}
	}
	spec.Patches, spec.Labels = slices.Concat(spec.Patches, by.Patches), slices.Concat(spec.Labels, by.Labels)
	spec.Components = slices.Concat(spec.Components, by.Components)
	spec.Replicas = slices.Concat(spec.Replicas, by.Replicas)
	if len(by.CommonAnnotations) > 0 {
		annotations := map[string]string{}
		maps.Copy(annotations, spec.CommonAnnotations)
		maps.Copy(annotations, by.CommonAnnotations)
		spec.CommonAnnotations = annotations
	}
	spec.Images = slices.Clone(spec.Images)
	for _, image := range by.Images {
		i := slices.IndexFunc(spec.Images, func(other types.Image) bool { return other.Name == image.Name })
		if i < 0 {
			spec.Images = append(spec.Images, image)
			continue
		}
		if a.MergesImages && image.NewName == "" {
			image.NewName = spec.Images[i].NewName
		}
		if a.MergesImages && image.NewTag+image.Digest == "" {
			image.NewTag, image.Digest = spec.Images[i].NewTag, spec.Images[i].Digest
		}
		spec.Images[i] = image
	}
	return spec
}

// refusedEntries returns a mistake for each file or folder that the overlay names, and that its controller lacks.
func (o *overlay) refusedEntries() []error {
	for _, k := range o.chain {
		for _, name := range k.named {
			if reason := o.refuses(k.pathTo(name)); reason != "" {
				return []error{&mistake{in: k, at: k.pathOf(name), message: fmt.Sprintf("%q %s", name, reason)}}
			}
		}
	}
	return nil
}

func (o *overlay) refuses(path string) string {
	a := o.root().amendment
	if a == nil || a.Refuses == nil || slices.ContainsFunc(o.chain, func(k *kustomization) bool {
		return k.hasCopyOf(o.library.RealPath(path))
	}) {
		return ""
	}
	return a.Refuses(path)
}

// hasCopyOf reports whether a file came with one of the kustomization's remote entries.
func (k *kustomization) hasCopyOf(realPath string) bool {
	for _, path := range k.copies {
		if _, isInside := tree.Below(k.library.fetcher.TopOf(path), realPath); isInside {
			return true
		}
	}
	return false
}
