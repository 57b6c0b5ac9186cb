package admission

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestOverLiveKeepsOnlyWhatOthersHaveSet(t *testing.T) {
	parse := func(text string) (doc object.Document) {
		if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
			t.Fatal(err)
		}
		return doc
	}
	const spec = `spec: {paused: true, replicas: 5, containers: [{name: a, image: old, tty: true, stdin: true}]}`
	for name, record := range map[string]string{
		"client-side": `annotations: {kubectl.kubernetes.io/last-applied-configuration:
			'{"spec": {"paused": true, "containers": [{"name": "a", "tty": true}]}}'}`,
		"server-side": `managedFields: [{operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}},
			{operation: Apply, fieldsV1: {"f:spec": {"f:paused": {}, "f:containers": {'k:{"name":"a"}': {"f:tty": {}}}}}}]`,
	} {
		got := overLive(parse(`spec: {containers: [{name: a, image: new}]}`), parse("{metadata: {"+record+"}, "+spec+"}"))
		want := parse(`{replicas: 5, containers: [{name: a, image: new, stdin: true}]}`)
		if diff := cmp.Diff(want, got["spec"]); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
