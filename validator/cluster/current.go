package cluster

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A HelmRevision is the revision that helm upgrade starts from.
type HelmRevision struct {
	Chart string
	// Objects are those of its manifest. Each has a namespace, whatever its kind.
	Objects []object.Ref
}

// CurrentRelease returns the last revision that is deployed or else the last, or nil if the release is not installed.
func CurrentRelease(ctx context.Context, live scope.Lister, namespace, name string) (*HelmRevision, error) {
	secrets, err := live.List(ctx, schema.GroupKind{Kind: "Secret"}, namespace)
	var deployed, last revision
	for _, secret := range secrets {
		found, _ := revisionOf(secret.Content)
		labels := object.Field[object.Document](secret.Content, "metadata", "labels")
		if found.release != name || labels["owner"] != "helm" || labels["status"] == "uninstalled" {
			continue
		}
		if found.number > last.number {
			last = found
		}
		if found.number > deployed.number && labels["status"] == "deployed" {
			deployed = found
		}
	}
	if err != nil || last.number == 0 {
		return nil, err
	}
	stored, err := cmp.Or(deployed, last).decode()
	if err != nil {
		return nil, err
	}
	release := &HelmRevision{Chart: stored.Chart.Metadata.Name}
	for _, obj := range manifest.Parse("manifest", []byte(stored.Manifest), nil) {
		obj.Ref.Namespace = cmp.Or(obj.Ref.Namespace, stored.Namespace)
		release.Objects = append(release.Objects, obj.Ref)
	}
	return release, nil
}
