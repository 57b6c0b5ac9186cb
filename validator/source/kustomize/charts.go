package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source/helm"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// Kustomize would run the helm program on helmCharts. It is given their objects as resources instead.

// An inflation is the charts of an overlay, rendered for one target.
type inflation struct {
	// objects are by made-up names, which names lists for each kustomization.
	objects map[string]render.Object
	names   map[*kustomization][]string
	outputs []render.Output
	faults  []error
}

func hasCharts(k *kustomization) bool { return len(k.spec.HelmCharts) > 0 }

// swap returns a spec with the objects in place of the charts.
func (in *inflation) swap(k *kustomization, spec types.Kustomization) types.Kustomization {
	if in != nil && hasCharts(k) {
		spec.HelmCharts, spec.Resources = nil, slices.Concat(spec.Resources, in.names[k])
	}
	return spec
}

// renderFor builds an overlay, with its charts if it has any.
func (r *Renderer) renderFor(ctx context.Context, o *overlay, target render.Target) render.Output {
	if !slices.ContainsFunc(o.chain, hasCharts) {
		return r.outputOf(o)
	}
	in := &inflation{objects: map[string]render.Object{}, names: map[*kustomization][]string{}}
	namespaces := map[*kustomization]string{}
	if !o.root().noteNamespaces(o.root().spec.Namespace, namespaces) {
		in.faults = []error{omission{errors.New("it has one chart in several namespaces: pipe `kustomize build` in")}}
	}
	for _, k := range o.chain {
		for i := 0; i < len(k.spec.HelmCharts) && len(namespaces) > 0; i++ {
			in.add(ctx, r.charts, chartEntry{k.spec.HelmCharts[i], k, i, o}, namespaces[k], target)
		}
	}
	output := r.outputOf(o.with(in))
	if slices.ContainsFunc(output.Objects, isRandom) {
		redrawn := *in
		redrawn.objects = map[string]render.Object{}
		for name, obj := range in.objects {
			redrawn.objects[name] = otherDraw(obj)
		}
		takeRedrawn(output.Objects, o.with(&redrawn))
	}
	return in.joinTo(output)
}

func (o *overlay) with(in *inflation) *overlay {
	inflated := newOverlay(o.root())
	inflated.inflation, inflated.isAlone = in, o.isAlone
	return inflated
}

func isRandom(obj render.Object) bool { return obj.Redrawn != nil }

func otherDraw(obj render.Object) render.Object {
	if isRandom(obj) {
		obj.JSON = obj.Redrawn
	}
	return obj
}

// takeRedrawn gives built objects what the same build makes of their other draws.
func takeRedrawn(objects []render.Object, other *overlay) {
	redrawn, _ := other.built() // which fails only if the first has
	for i := range objects {
		if objects[i].Redrawn != nil && len(redrawn.objects) == len(objects) {
			objects[i].Redrawn = redrawn.objects[i].text
		}
	}
}

func (in *inflation) joinTo(output render.Output) render.Output {
	for _, each := range in.outputs {
		output.Files, output.Folders = append(output.Files, each.Files...), append(output.Folders, each.Folders...)
	}
	output.Suits = func(target render.Target) bool {
		return !slices.ContainsFunc(in.outputs, func(each render.Output) bool { return !each.Suits(target) })
	}
	report := output.Report
	output.Report = func(to *finding.Collector) {
		report(to)
		for _, each := range in.outputs {
			each.Report(to)
		}
	}
	return output
}

// noteNamespaces records the namespace that each kustomization's charts inherit, which is the nearest one above them.
// If some would get two, it leaves none and reports false.
func (k *kustomization) noteNamespaces(own string, namespaces map[*kustomization]string) bool {
	if known, isKnown := namespaces[k]; isKnown {
		if known != own && slices.ContainsFunc(k.chain(), hasCharts) {
			clear(namespaces)
		}
		return len(namespaces) > 0
	}
	namespaces[k] = own
	for _, included := range k.includes {
		inner := cmp.Or(included.spec.Namespace, own)
		if included == k.amends { // whose own is written over
			inner = cmp.Or(own, inner)
		}
		if !included.noteNamespaces(inner, namespaces) {
			return false
		}
	}
	return true
}

func (in *inflation) add(ctx context.Context, charts *helm.Charts, e chartEntry, namespace string, to render.Target) {
	release, err := e.release(ctx, charts)
	if err != nil {
		in.faults = append(in.faults, err)
		return
	}
	// helm template tells the templates of the namespace, and writes it into no object.
	to.Namespace = cmp.Or(e.Namespace, namespace)
	output := charts.Render(ctx, release, to)
	suits := output.Suits
	output.Suits = func(other render.Target) bool {
		other.Namespace = to.Namespace
		return suits(other)
	}
	if in.outputs = append(in.outputs, output); output.Err != nil {
		in.faults = append(in.faults, omission{fmt.Errorf("its chart %s does not render in full", e.Name)})
	}
	for _, obj := range output.Objects {
		name := fmt.Sprintf("#chart-%d#", len(in.objects))
		if marked, isKept := e.marked(obj.JSON); isKept {
			if obj.JSON = marked; obj.Redrawn != nil {
				obj.Redrawn, _ = e.marked(obj.Redrawn)
			}
			in.objects[name], in.names[e.in] = obj, append(in.names[e.in], name)
		}
	}
}
