package kustomize

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Kustomize can note the file that each object comes from, but that doubles the time of a build, and makes it grow
// with the cube of its patches. Mostly the kind and the name tell. It is asked only where they do not, and then only
// for an object that has a finding.

// An origin is an object of a file, or a kustomization's generator.
type origin struct {
	*part
	// head is zero for a generator.
	head manifest.Head
}

func (o origin) isGenerator() bool { return o.head.Source == nil }

type kindAndName struct{ kind, name string }

// findOrigins returns what the kustomization itself lists or generates.
func (k *kustomization) findOrigins() map[kindAndName][]origin {
	origins := map[kindAndName][]origin{}
	for _, p := range k.resourceFiles() {
		for _, head := range p.Heads() {
			key := kindAndName{head.Kind, head.Name}
			origins[key] = append(origins[key], origin{p, head})
		}
	}
	for _, id := range k.generators() {
		key := kindAndName{id.Kind, id.Name}
		origins[key] = append(origins[key], origin{part: k.part})
	}
	return origins
}

// originsOf returns all that a built object may have come from, unless a patch has renamed it.
func (o *overlay) originsOf(id resid.ResId) (origins []origin) {
	names := []string{id.Name}
	if id.Kind == "ConfigMap" || id.Kind == "Secret" {
		names = slices.Compact(append(names, object.WithoutHash(id.Name)))
	}
	for _, k := range slices.Backward(o.chain) {
		for _, name := range names {
			bare := strings.TrimSuffix(strings.TrimPrefix(name, k.spec.NamePrefix), k.spec.NameSuffix)
			if !slices.Contains(names, bare) {
				names = append(names, bare)
			}
		}
	}
	for _, name := range names {
		origins = append(origins, o.origins()[kindAndName{id.Kind, name}]...)
	}
	return origins
}

func (o *overlay) findOrigins() map[kindAndName][]origin {
	all := map[kindAndName][]origin{}
	for _, k := range o.chain {
		for key, origins := range k.origins() {
			for _, each := range origins {
				if !slices.Contains(all[key], each) {
					all[key] = append(all[key], each)
				}
			}
		}
	}
	return all
}

// baseOf returns a built object as it is written, or else the generator that makes it.
func (o *overlay) baseOf(id resid.ResId, built *object.Object) manifest.Value {
	origins := o.originsOf(id)
	switch {
	case len(origins) == 1 && !origins[0].isGenerator():
		return origins[0].head.Value()
	case origins != nil && !slices.ContainsFunc(origins, func(other origin) bool { return other.part != origins[0].part }):
		return bestIn(origins[0].part, built)
	}
	return bestIn(cmp.Or(o.library.partAt(o.traced()[id]), o.root().part), built)
}

// trace has Kustomize tell the file of each object.
func (o *overlay) trace() map[resid.ResId]string {
	built, _ := o.built()
	if !o.hasRendered() {
		built, _ = o.run(&overlayFiles{overlay: o, extent: built.extent, traces: true}) // it has built before
	}
	files := map[resid.ResId]string{}
	for _, obj := range built.objects {
		files[obj.ResId] = obj.origin
	}
	return files
}

// hasRendered reports whether some of the overlay's objects are in no file. Those always need their origins.
func (o *overlay) hasRendered() bool {
	return len(o.root().rendered) > 0 || o.inflation != nil && len(o.inflation.objects) > 0
}

// mayIgnore reports whether any of the overlay's own texts has a comment that ignores a finding.
func (o *overlay) mayIgnore() bool {
	return slices.ContainsFunc(o.chain, func(k *kustomization) bool { return k.hasIgnores() })
}

func (k *kustomization) findIgnores() bool {
	hasOne := func(p *part) bool { return p != nil && p.Mentions("fleetvet:ignore") }
	if k.amendment != nil && k.amendment.Original(k.top().Source.Start().File).Mentions("fleetvet:ignore") {
		return true
	}
	return hasOne(k.part) || slices.ContainsFunc(k.named, func(name string) bool { return hasOne(k.partNamed(name)) })
}
