package check

import (
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestLossOf(t *testing.T) {
	for _, test := range []struct {
		kind, key, value string
		isLoss           bool
	}{
		{"Namespace", "team", "shop", true},
		{"ConfigMap", "team", "shop", false},
		{"Namespace", "helm.sh/resource-policy", "keep", false},
		{"Namespace", "kustomize.toolkit.fluxcd.io/prune", "disabled", false},
		{"Namespace", "kustomize.toolkit.fluxcd.io/prune", "enabled", true},
		{"Namespace", "argocd.argoproj.io/sync-options", "Replace=true, Prune=false", false},
		{"Namespace", "argocd.argoproj.io/sync-options", "PruneLast=false", true},
	} {
		metadata := object.Document{"name": "shop", "annotations": object.Document{test.key: test.value}}
		removed := object.New(object.Document{"apiVersion": "v1", "kind": test.kind, "metadata": metadata})
		if _, isLoss := lossOf(removed); isLoss != test.isLoss {
			t.Errorf("%+v: got %t", test, isLoss)
		}
	}
}
