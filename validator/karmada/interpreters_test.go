package karmada

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestRetain(t *testing.T) {
	retaining := func(kind, body string) *object.Object {
		return object.New(parse(t, `{apiVersion: `+configAPI+`, kind: ResourceInterpreterCustomization,
			metadata: {name: `+kind+`}, spec: {target: {apiVersion: example.com/v1, kind: `+kind+`},
			customizations: {retention: {luaScript: "function Retain(desired, observed) `+body+` end"}}}}`))
	}
	f := New(Newest, []*object.Object{
		retaining("Widget", "desired.spec.paused = observed.spec.paused return desired"), retaining("Gadget", "error('no')"),
	}, nil)
	for name, test := range map[string]struct{ head, desired, observed, want, note string }{
		"metadata that Karmada does not manage": {head: "apiVersion: v1, kind: ConfigMap",
			desired: "metadata: {labels: {a: new}}",
			observed: `metadata: {resourceVersion: "7", finalizers: [keep], labels: {a: old, gone: x, own: x}, annotations: {
				resourcetemplate.karmada.io/managed-labels: "a,gone",
				resourcetemplate.karmada.io/managed-annotations: "resourcetemplate.karmada.io/managed-labels,` +
				`resourcetemplate.karmada.io/managed-annotations"}}`,
			want: `metadata: {resourceVersion: "7", finalizers: [keep], labels: {a: new, own: x}}`},
		"native code": {head: "apiVersion: v1, kind: Service", desired: "spec: {type: ClusterIP}",
			observed: "spec: {type: NodePort, clusterIP: 10.0.0.7}", want: "spec: {type: ClusterIP, clusterIP: 10.0.0.7}"},
		"a bundled script": {head: "apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository",
			desired: "spec: {url: new}", observed: "spec: {url: old, suspend: true}", want: "spec: {url: new, suspend: true}"},
		"a script of the input": {head: "apiVersion: example.com/v1, kind: Widget",
			desired: "spec: {size: 2}", observed: "spec: {size: 1, paused: true}", want: "spec: {size: 2, paused: true}"},
		"one that fails": {head: "apiVersion: example.com/v1, kind: Gadget",
			desired: "spec: {size: 2}", observed: "spec: {size: 1}", want: "spec: {size: 2}",
			note: "Karmada cannot update it: line 1: no"},
	} {
		of := func(body string) object.Document { return parse(t, "{"+test.head+", "+body+"}") }
		desired, observed := of(test.desired), of(test.observed)
		got, note := f.Retain(desired, observed)
		if !reflect.DeepEqual(got, of(test.want)) {
			t.Errorf("%s: got %v", name, got)
		}
		if (note == nil) != (test.note == "") || note != nil && !strings.HasSuffix(note.Message, test.note) {
			t.Errorf("%s: the note is %+v", name, note)
		}
		if !reflect.DeepEqual(desired, of(test.desired)) || !reflect.DeepEqual(observed, of(test.observed)) {
			t.Errorf("%s: a document was modified", name)
		}
	}
}

func TestPruningLeavesTheTemplate(t *testing.T) {
	const metadata = "metadata: {name: a, uid: x, annotations: {deployment.kubernetes.io/revision: '1', " +
		"volume.kubernetes.io/selected-node: node, kubernetes.io/service-account.uid: x}}, status: {}"
	for _, rest := range []string{
		"kind: Deployment", "kind: PersistentVolumeClaim", "kind: Service, spec: {clusterIP: 10.0.0.7}",
		"kind: Secret, type: kubernetes.io/service-account-token, data: {a: Yg==}",
		"kind: ServiceAccount, secrets: [{name: a-token-x}, {name: b}]",
		`kind: Job, spec: {ttlSecondsAfterFinished: 1, selector: {matchLabels: {controller-uid: x}},
			template: {metadata: {labels: {job-name: a}}}}`,
	} {
		written := "{" + metadata + ", " + rest + "}"
		template := parse(t, written)
		if sent, err := finished(template); err != nil || reflect.DeepEqual(sent, template) ||
			!reflect.DeepEqual(template, parse(t, written)) {
			t.Errorf("%s: sent %v, %v of %v", rest, sent, err, template)
		}
	}
}
