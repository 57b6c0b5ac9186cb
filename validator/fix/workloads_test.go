package fix

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/apps"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// No server that can be had serves the workloads of before 1.16, but Kubernetes still has their defaults.
func TestOldWorkloadsKeepTheirDefaults(t *testing.T) {
	text, err := os.ReadFile("../../testdata/migrations/removed-in-1.16.yaml")
	must(t, err)
	sameSpec := []cmp.Option{cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(apps.StatefulSetStatus{})}
	for _, obj := range manifest.Parse("old", text, nil) {
		successor := "apps/v1"
		if obj.Ref.Kind == "NetworkPolicy" {
			successor = "networking.k8s.io/v1"
		}
		moved := editor{doc: obj.Content}
		migrate(&moved, successor)
		must(t, moved.err)
		if diff := cmp.Diff(defaulted(t, obj.Content), defaulted(t, moved.doc), sameSpec...); diff != "" {
			t.Errorf("%s %s (-old +new):\n%s", obj.Ref.APIVersion, obj.Ref.Kind, diff)
		}
	}
}

// defaulted returns a document in the server's internal form, which all versions share.
func defaulted(t *testing.T, doc object.Document) runtime.Object {
	text, err := json.Marshal(doc)
	must(t, err)
	obj, err := runtime.Decode(legacyscheme.Codecs.UniversalDecoder(), text)
	must(t, err)
	return obj
}
