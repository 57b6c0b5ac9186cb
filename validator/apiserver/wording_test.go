package apiserver

import (
	"slices"
	"testing"
)

func TestOneMistakeGivesOneFinding(t *testing.T) {
	const (
		pod         = "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec: "
		service     = "apiVersion: v1\nkind: Service\nmetadata: {name: app}\nspec: "
		statefulSet = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: app}\n"
	)
	for name, test := range map[string]struct {
		manifest string
		want     []string
	}{
		"an absent map is named once": {
			statefulSet, []string{"spec: spec is missing or empty"},
		},
		"a default made from a bad value": {
			service + "{ports: [{port: -80}]}", []string{"spec.ports[0].port: port must be between 1 and 65535, inclusive, but is -80"},
		},
		"an absent number": {
			service + "{ports: [{name: http}]}", []string{"spec.ports[0].port: port is required: must be between 1 and 65535, inclusive"},
		},
		"a bad type makes other fields look wrong": {
			service + "{type: Externalname, externalName: example.com}",
			[]string{`spec.type: type must be one of "ClusterIP", "ExternalName", "LoadBalancer", "NodePort", but is "Externalname"`},
		},
		"an item twice": {
			service + "{type: NodePort, ports: [{name: http, port: 80}, {name: http, port: 80}]}",
			[]string{`spec.ports[1].name: name "http" is already used by an earlier entry`},
		},
		"a rule that compares with a bad value": {
			pod + "{hostNetwork: true, containers: [{name: app, image: app, ports: [{containerPort: 80000, hostPort: 80}]}]}",
			[]string{"spec.containers[0].ports[0].containerPort: containerPort must be between 1 and 65535, inclusive, but is 80000"},
		},
		"an unreadable limit is not zero": {
			pod + "{containers: [{name: app, image: app, resources: {requests: {memory: 1Gi}, limits: {memory: 2GB}}}]}",
			[]string{`spec.containers[0].resources.limits.memory: memory must be a quantity, but is the string "2GB"`},
		},
		"a reference to a faulty entry": {
			pod + "{resourceClaims: [{name: GPU, resourceClaimName: gpu}], containers: [{name: app, image: app, resources: {claims: [{name: gpu}]}}]}",
			[]string{`spec.resourceClaims[0].name: name must be lower-case letters, digits and '-', with a letter or digit at each end, but is "GPU"`},
		},
		"an item that the server does not number": {
			pod + "{volumes: [{name: a}], containers: [{name: app, image: app, volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /b, subPath: /b}]}]}",
			[]string{`spec.containers[0].volumeMounts[1].subPath: subPath must be a relative path, but is "/b"`},
		},
		"a StatefulSet's volumes keep their numbers": {
			statefulSet + `spec:
  selector: {matchLabels: {app: app}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: app}], volumes: [{name: host, hostPath: {type: File}}]}}`,
			[]string{"spec.template.spec.volumes[0].hostPath.path: path is required"},
		},
		"two mistakes stay two": {
			pod + "{containers: [{name: app}, {name: proxy}]}",
			[]string{"spec.containers[0].image: image is required", "spec.containers[1].image: image is required"},
		},
		"admission gives a pod the default account": {
			pod + "{containers: [{name: app, image: app}], volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}]}", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := documents(t, test.manifest)[0]
			findings, _ := judge(t, rulesFor(t, doc, nil), doc, Release)
			var got []string
			for _, found := range findings {
				got = append(got, found.Path.String()+": "+found.Message)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}
