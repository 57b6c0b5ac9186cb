package kustomize

import (
	"github.com/fleetvet/fleetvet/validator/finding"
)

// reportPortability reports what only Flux builds, unless Flux does, and what Kustomize silently drops.
func (o *overlay) reportPortability(to *finding.Collector, isUnrestricted func(inArgoCD bool) bool) {
	a := o.root().amendment
	for _, k := range o.chain {
		if k.download() != "" {
			continue
		}
		for _, name := range k.cutShort {
			o.report(to, k, k.pathOf(name), finding.UnreadText.At(nil,
				"%s is UTF-16, of which Kustomize reads only the first document", finding.Quote(name)).
				WithHint("save it as UTF-8"))
		}
		if a != nil && a.ReadsAnyFolder {
			continue
		}
		if k.isEmpty && (k == o.root() || k == o.root().amends) {
			o.report(to, k, nil, finding.BuildFailed.At(nil, "Kustomize cannot build this: the kustomization is empty").
				WithHint("list its resources, or write resources: []"))
		}
		if k.outside != nil && isUnrestricted != nil && isUnrestricted(a != nil) {
			continue
		}
		for _, name := range k.outside {
			o.report(to, k, k.pathOf(name), finding.FileOutsideKustomization.At(nil,
				"%s is outside the kustomization's folder, so kubectl and kustomize refuse to read it", finding.Quote(name)).
				WithHint("move the file into the folder, or into a base with a kustomization of its own"))
		}
	}
}
