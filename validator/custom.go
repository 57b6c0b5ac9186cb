package validator

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// inCRDCatalog returns nil for a kind that the catalog lacks, or that no CRD can define.
func (v *validation) inCRDCatalog(set *schemas.Set) (*schemas.Kind, error) {
	if v.CRDCatalog == nil || schemas.IsBuiltInGroup(v.ref.Group()) || set.Preferred(v.ref.Group(), v.ref.Kind) != nil {
		return nil, nil
	}
	return v.CRDCatalog.Lookup(v.ref.APIVersion, v.ref.Kind)
}

// byCRDCatalog keeps as errors only those that hold whatever the cluster's own CRD says.
func (v *validation) byCRDCatalog(set *schemas.Set, kind *schemas.Kind) Response {
	response, certain := v.served(set, kind), apiserver.MetadataFaults(v.doc)
	for i := range response.Findings {
		found := &response.Findings[i]
		found.Schema = "the CRDs catalog, which may be out of date (" + kind.Address + ")"
		if found.IsError() && !slices.ContainsFunc(certain, found.IsLike) {
			found.Severity, found.Fix = finding.Warning, nil
		}
	}
	return response
}

// schemaOrigin says where a target has the schema of a custom resource from. It is empty for a built-in kind.
func (v *validation) schemaOrigin(set *schemas.Set) string {
	if schemas.IsBuiltInGroup(v.ref.Group()) {
		return ""
	}
	kind, _ := set.Lookup(v.ref.APIVersion, v.ref.Kind)
	if kind == nil {
		kind = set.Preferred(v.ref.Group(), v.ref.Kind)
	}
	v.definitions.mu.RLock()
	defined := v.definitions.byKind[kind]
	v.definitions.mu.RUnlock()
	switch {
	case defined != nil && defined.crd.Source != nil:
		return "the CRD at " + defined.crd.Source.Start().String()
	case kind != nil && kind.Address != "":
		return kind.Address
	case kind != nil && kind.Custom != nil && !schemas.IsFromCatalog(kind):
		return "the cluster"
	}
	return ""
}

// appliers holds, by group, the kinds that lead to other objects. A typo in one would hide all of those.
var appliers = map[string][]string{
	"kustomize.toolkit.fluxcd.io": {"Kustomization"},
	"helm.toolkit.fluxcd.io":      {"HelmRelease"},
	"argoproj.io":                 {"Application", "ApplicationSet"},
}

// meantApplier returns the group and kind of one that the document misspells, or "".
func (v *validation) meantApplier() string {
	if slices.Contains(appliers[v.ref.Group()], v.ref.Kind) {
		return ""
	}
	for group, kinds := range appliers {
		for _, kind := range kinds {
			if finding.IsTypo(v.ref.Kind, kind) && finding.IsTypo(v.ref.Group(), group) {
				return kind + " of " + group
			}
		}
	}
	return ""
}
