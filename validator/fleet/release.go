package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Karmada 1.16 added nothing to the API of 1.15. Its CRDs differ only in the version of the tool that wrote them.
const (
	lookalike      karmada.Release = 15
	generatorKey                   = "controller-gen.kubebuilder.io/version"
	lookalikeWrote                 = "v0.18."
	successorWrote                 = "v0.19."
)

var bindingsCRD = object.Ref{
	APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "resourcebindings.work.karmada.io",
}

// ReleaseOf returns the chosen release of Karmada, or for zero that of a running control plane. Karmada publishes
// no version there, so this goes by what its API has. The report says if that leaves a doubt.
func ReleaseOf(ctx context.Context, plane *cluster.Connection, chosen karmada.Release) (
	_ karmada.Release, report Report,
) {
	if chosen != 0 {
		return chosen, report
	}
	release := karmada.Oldest
	for _, added := range karmada.Additions {
		if added.Value == "" && hasAddition(plane.Schemas, added) {
			release = max(release, added.Since)
		}
	}
	if release != lookalike {
		return release, report
	}
	if crd, _ := plane.Lister().Get(ctx, bindingsCRD); crd != nil {
		switch generator := object.Field[string](crd.Content, "metadata", "annotations", generatorKey); {
		case strings.HasPrefix(generator, lookalikeWrote):
			return lookalike, report
		case strings.HasPrefix(generator, successorWrote):
			return lookalike + 1, report
		}
	}
	report.skip(plane.Name+": Karmada's release", "it is "+lookalike.String()+" or "+(lookalike+1).String()+
		", and taken to be the later, since the CRD "+bindingsCRD.Name+" does not tell: name it with --karmada-version")
	return lookalike + 1, report
}

func hasAddition(set *schemas.Set, added karmada.Addition) bool {
	node := rootSchema(set, object.Ref{APIVersion: added.APIVersion, Kind: added.Kind})
	for _, key := range slices.DeleteFunc(strings.Split(added.Field, "."), func(key string) bool { return key == "" }) {
		key, isList := strings.CutSuffix(key, "[]")
		if node == nil || node.Properties[key] == nil {
			return false
		}
		if node = node.Field(key); isList {
			node = node.Item()
		}
	}
	return node != nil
}
