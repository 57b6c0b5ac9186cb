package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// revision returns the number that Helm would give the release: 1 for an install.
func (r *rendering) revision(ctx context.Context) int {
	switch {
	case !r.IsStored || r.target.Live == nil && !r.target.IsUpgrade:
		return 1
	case r.target.Live == nil:
		return 2
	}
	secrets, err := r.target.Live.List(ctx, secretKind, cmp.Or(r.StorageNamespace, r.Namespace))
	if err != nil { // few may read Secrets, and most rollouts are upgrades
		return 2
	}
	last := 0
	for _, secret := range secrets {
		if text, isOwn := strings.CutPrefix(secret.Ref.Name, "sh.helm.release.v1."+r.Name+".v"); isOwn {
			number, _ := strconv.Atoi(text)
			last = max(last, number)
		}
	}
	return last + 1
}

// lookup answers a template from the cluster, and a schema from the cache.
func (r *rendering) lookup(ctx context.Context, query worker.Query, draw int) ([]byte, error) {
	if query.URL != "" {
		path, err := r.charts.fetcher.File(ctx, query.URL)
		if err != nil {
			return nil, err
		}
		return r.charts.files.ReadFile(path, manifest.MaxObjectSize)
	}
	ref := query.Ref
	if ref.Name != "" {
		found, err := r.target.Live.Get(ctx, ref)
		if found == nil {
			return []byte("{}"), err
		}
		return json.Marshal(withStandIns(found, draw))
	}
	all, err := r.target.Live.List(ctx, ref.GroupKind(), ref.Namespace)
	if err != nil {
		return nil, err
	}
	items := []any{}
	for _, found := range all {
		items = append(items, withStandIns(found, draw))
	}
	return json.Marshal(object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind + "List", "items": items})
}

// withStandIns leaves a Secret nothing but its identity and its keys, since a chart could print the rest.
func withStandIns(obj *object.Object, draw int) object.Document {
	if obj.Ref.GroupKind() != secretKind {
		return obj.Content
	}
	doc := obj.Content
	for key := range object.Field[object.Document](doc, "data") {
		doc = object.NewPath("data", key).Set(doc, base64.StdEncoding.EncodeToString([]byte(worker.StandIn(key, draw))))
	}
	for key := range object.Field[object.Document](doc, "metadata", "annotations") {
		if !strings.Contains(key, "helm.sh/") {
			doc = object.NewPath("metadata", "annotations", key).Set(doc, worker.StandIn("", draw))
		}
	}
	return doc
}
