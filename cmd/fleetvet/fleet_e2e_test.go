//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

func liveDeployment(t testing.TB, name, podSpec string) string {
	return liveFixture(t, "deployment", "$NAME", name, "$POD", podSpec)
}

func livePlacement(t testing.TB, name, selector, placement string) string {
	return liveFixture(t, "propagation", "$NAME", name, "$SELECTOR", selector, "$PLACEMENT", placement)
}

func liveOverride(t testing.TB, name, deployment, patch string) string {
	return liveFixture(t, "override", "$NAME", name, "$DEPLOYMENT", deployment, "$PATCH", patch)
}

// awaitText returns the answer to a GET once it holds text.
func awaitText(t *testing.T, client *testenv.Client, path, text string) (body []byte) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		if body, err = client.Get(t.Context(), path); err == nil && !strings.Contains(string(body), text) {
			return fmt.Errorf("%s lacks %s: %s", path, text, body)
		}
		return err
	})
	return body
}

// The steps build on one another, and share one Karmada with the members "new" (1.37) and "old" (1.21).
func TestE2EFleet(t *testing.T) {
	t.Parallel()
	plane := testenv.StartKarmada(t, testenv.Options{})
	t.Run("a fresh control plane is clean", func(t *testing.T) { runScan(t, plane.Client, "--fail-on=warning").expect(0) })

	newer, older := testenv.Start(t, testenv.Options{}), testenv.Start(t, testenv.Options{Release: "1.21"})
	// Each member has its own idea of a Widget, and the control plane takes any.
	for server, crd := range map[*testenv.Server]string{
		plane.Server: widgetCRD(t, "fleet.example", "true"),
		newer:        widgetCRD(t, "fleet.example", "self.size < 10"),
		older: strings.NewReplacer(`x-kubernetes-validations: [{rule: "", message: too large}]`, "", "type: integer",
			"type: integer, maximum: 50").Replace(widgetCRD(t, "fleet.example", "")),
	} {
		server.Apply(t, crd)
		awaitText(t, server.Client, "/apis/fleet.example/v1/widgets", "items")
	}
	plane.Join(t, "new", newer.Client, nil)
	plane.Join(t, "old", older.Client, nil)

	t.Run("so is a fresh fleet, with the documented rights", func(t *testing.T) {
		plane.Apply(t, scanExample(t, "cluster-rbac.yaml"))
		account := plane.As(t, "fleetvet", "scan")
		closed := `^skipped karmada: member %s: the cluster proxy is closed, so .* the catalog's schemas`
		runScan(t, account).expect(0, fmt.Sprintf(closed, "new"), fmt.Sprintf(closed, "old"))

		plane.Apply(t, scanExample(t, "proxy-rbac.yaml"))
		for name, member := range map[string]*testenv.Server{"new": newer, "old": older} {
			member.Apply(t, scanExample(t, "member-rbac.yaml"))
			awaitText(t, account, "/apis/cluster.karmada.io/v1alpha1/clusters/"+name+"/proxy/version", "gitVersion")
		}
		alone := runScan(t, account, "--fail-on=warning").expect(0).report().Summary.Objects

		newer.Apply(t, scanExample(t, "cluster-rbac.yaml"))
		older.Apply(t, scanExample(t, "cluster-rbac.yaml"))
		if all := runScan(t, account, "--include-members").expect(0).report().Summary.Objects; all < alone+200 {
			t.Errorf("%d objects with the members and %d without, but each member has over 100", all, alone)
		}
	})

	const deployments, widgets = "{apiVersion: apps/v1, kind: Deployment}", "{apiVersion: fleet.example/v1, kind: Widget}"
	const envMap = "operator: add, path: /spec/template/spec/containers/0/env, value: {bad: bad1}"
	const goodEnv = "operator: add, path: /spec/template/spec/containers/0/env, value: [{name: a, value: b}]"
	namespace := inNewNamespace(t, plane.Client, livePlacement(t, "everywhere", deployments+","+widgets, "")+
		livePlacement(t, "either", "{apiVersion: apps/v1, kind: Deployment, name: single}",
			"spreadConstraints: [{spreadByField: cluster, maxGroups: 1}]")+
		livePlacement(t, "nowhere", "{apiVersion: apps/v1, kind: Deployment, name: stuck}",
			"spreadConstraints: [{spreadByField: cluster, minGroups: 3, maxGroups: 3}]")+
		liveOverride(t, "broken", "single", envMap)+liveOverride(t, "env", "web", goodEnv)+
		liveOverride(t, "failing", "api", "operator: add, path: /spec/template/metadata/annotations/a, value: b")+
		liveDeployment(t, "web", "")+liveDeployment(t, "api", "")+liveDeployment(t, "single", "")+
		liveDeployment(t, "stuck", "")+liveDeployment(t, "linux", "os: {name: linux}")+
		widget(t, "fleet.example/v1", "medium", 20)+widget(t, "fleet.example/v1", "large", 99))
	bindings := "/apis/work.karmada.io/v1alpha2/namespaces/" + namespace + "/resourcebindings/"
	for _, name := range []string{
		"web-deployment", "api-deployment", "linux-deployment", "stuck-deployment", "medium-widget", "large-widget",
	} {
		awaitText(t, plane.Client, bindings+name, `"type":"Scheduled"`)
	}
	var binding struct {
		Spec struct{ Clusters []struct{ Name string } }
	}
	must(t, json.Unmarshal(awaitText(t, plane.Client, bindings+"single-deployment", `"type":"Scheduled"`), &binding))
	everyRun := []string{
		// Only the binding tells which member was picked.
		`^error wrong-type Deployment single spec.template.spec.containers\[0\].env broken \[{` +
			binding.Spec.Clusters[0].Name + ` 1\.\d+}\] `,
		`^error missing-parent Deployment api \S+ failing \[{new 1.37} {old 1.21}\]`,
		`^warning dropped-field Deployment linux spec.template.spec.os \[{old 1.21}\]`,
		`^error not-placed Deployment stuck .*Karmada cannot schedule it`,
	}
	onNew := []string{
		`^error \S+ Widget medium spec \[{new 1.37}\] .*too large`, `^error \S+ Widget large spec \[{new 1.37}\] .*too large`,
	}
	const onOld = `^error \S+ Widget large spec.size \[{old 1.21}\] .*50`
	all := append(append([]string{onOld}, onNew...), everyRun...)

	t.Run("each delivery meets its member's own schemas", func(t *testing.T) {
		readOnly := plane.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodGet {
				t.Errorf("%s %s", r.Method, r.URL)
			}
			next.ServeHTTP(w, r)
		})
		runScan(t, readOnly).expect(1, all...)
		runScan(t, readOnly, "-n", namespace).expect(1, all...)
		runScan(t, readOnly, "--select-kinds=widgets").expect(1, append(onNew, onOld)...)
		// The members themselves agree.
		awaitText(t, plane.Client, bindings+"medium-widget", "too large")
		awaitText(t, plane.Client, bindings+"large-widget", "less than or equal to 50")
		awaitText(t, older.Client, "/apis/fleet.example/v1/namespaces/"+namespace+"/widgets/medium", "size")
	})

	t.Run("a member that hangs is named, and the rest is checked", func(t *testing.T) {
		client := plane.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/clusters/old/proxy/") {
				next = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hang(w, r, nil) })
			}
			next.ServeHTTP(w, r)
		})
		refused := `^error not-applied Widget large .*\[{old 1.21}\] .*less than or equal to 50`
		hung := `^incomplete karmada: member old: it does not answer .* catalog's schemas.*no full answer in time`
		runScan(t, client, "-n", namespace, "--request-timeout=5s").
			expect(1, append(append(onNew, hung, refused), everyRun...)...)
	})

	t.Run("the members' own objects", func(t *testing.T) {
		older.Apply(t, liveFixture(t, "member-budget"))
		runScan(t, plane.Client, "--select-kinds=pdb", "--include-members", "-t", "1.37").expect(1,
			`^error removed-api PodDisruptionBudget local apiVersion field-manager testenv upgrade \[{old 1.37}\] .*use `+
				`policy/v1`,
			`^warning removed-api-requested upgrade \[{old 1.37}\] .*policy/v1beta1 PodDisruptionBudget`)
	})

	withFiles := func(t *testing.T, manifests string, args ...string) liveRun {
		file := writeTemp(t, "edit.yaml", strings.ReplaceAll(manifests, "$NS", namespace))
		return runLive(t, plane.Kubeconfig, append(args, "--context=karmada", "-o", "json", file)...)
	}
	t.Run("files are laid over what is stored", func(t *testing.T) {
		for name, test := range map[string]struct {
			files string
			code  int
			want  []string
		}{
			"a policy as it is stored": {files: liveOverride(t, "env", "web", goodEnv)},
			"a policy that is mended":  {files: liveOverride(t, "broken", "single", goodEnv)},
			"a policy that is broken": {files: liveOverride(t, "env", "web", envMap), code: 1, want: []string{
				`^error wrong-type Deployment web \S+env \S+edit.yaml env \[{new 1.37} {old 1.21}\]`,
			}},
			"a policy beside a fault that is there already": {files: liveOverride(t, "more", "linux", goodEnv)},
			"a policy behind one that fails": {files: liveOverride(t, "later", "api", goodEnv), code: 3, want: []string{
				`^incomplete Deployment \S+/api: the stored OverridePolicy \S+/failing fails on it already`,
				`^skipped Deployment \S+/api: the errors that it has without the files`,
			}},
			"a policy for a misspelt template": {files: liveOverride(t, "typo", "wob", goodEnv), want: []string{
				`^warning unmatched-selector .*edit.yaml .*did you mean "web"`,
			}},
			"a placement that is widened": {files: livePlacement(t, "either",
				"{apiVersion: apps/v1, kind: Deployment, name: single}", ""), code: 1, want: []string{
				`^error wrong-type Deployment single \S+env broken \[{` +
					map[string]string{"new": "old", "old": "new"}[binding.Spec.Clusters[0].Name] + ` 1\.\d+}\]`,
			}},
			"a template that meets stored policies": {files: widget(t, "fleet.example/v1", "large", 30), code: 1, want: []string{
				`^error \S+ Widget large spec \S+edit.yaml \[{new 1.37}\] .*too large`,
			}},
			"a policy for every kind": {
				files: strings.Replace(liveOverride(t, "all", "-", "operator: add, path: /metadata/labels/a, value: -b"),
					"resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: -}]", "", 1) +
					liveOverride(t, "failing", "api", goodEnv) + liveOverride(t, "broken", "single", goodEnv),
				code: 1, want: append(slices.Repeat([]string{`^error invalid-value (Deployment|Widget) \S+ metadata.labels.* ` +
					`\S+edit.yaml all `}, 6),
					`^skipped Widget \S+/medium: the errors`, `^skipped Widget \S+/large: the errors`),
			},
			"a new member": {
				files: liveFixture(t, "new-member") +
					liveOverride(t, "failing", "api", goodEnv) + liveOverride(t, "broken", "single", goodEnv),
				want: []string{
					`^warning dropped-field Deployment linux spec.template.spec.os \[{next 1.22}\]`,
					`^skipped Widget \S+/medium: the errors`, `^skipped Widget \S+/large: the errors`,
				},
			},
			"a CRD that is sent to one member": {
				files: widgetCRD(t, "new.example", "true") + widget(t, "new.example/v1", "first", 1) +
					livePlacement(t, "first", "{apiVersion: new.example/v1, kind: Widget}", "") + liveFixture(t, "crd-to-one-member"),
				want: []string{`^warning \S+ Widget first .*\[{old 1.21}\]`},
			},
			"a template that replaces the stored one": {
				files: liveOverride(t, "failing", "api", "operator: add, path: /spec/template/metadata/annotations/a, value: b") +
					strings.Replace(liveDeployment(t, "api", ""), "metadata: {labels:", "metadata: {annotations: {c: d}, labels:", 1),
			},
		} {
			t.Run(name, func(t *testing.T) { withFiles(t, test.files, "check").expect(test.code, test.want...) })
		}
	})

	t.Run("render gives what Karmada then delivers", func(t *testing.T) {
		edited := strings.ReplaceAll(liveOverride(t, "env", "web", strings.Replace(goodEnv, "value: b", "value: edited", 1)),
			"$NS", namespace)
		run := withFiles(t, edited, "render", "--member=new")
		var rendered struct{ Items []object.Document }
		if err := json.Unmarshal([]byte(run.stdout), &rendered); err != nil || run.code != 0 || len(rendered.Items) != 1 {
			t.Fatalf("exit code %d, want 0 and one object:\n%s%s", run.code, run.stdout, run.stderr)
		}
		plane.Apply(t, edited)
		var delivered object.Document
		must(t, json.Unmarshal(awaitText(t, newer.Client, "/apis/apps/v1/namespaces/"+namespace+"/deployments/web", "edited"),
			&delivered))
		if !reflect.DeepEqual(rendered.Items[0]["spec"], delivered["spec"]) {
			t.Errorf("rendered:\n%v\ndelivered:\n%v", rendered.Items[0]["spec"], delivered["spec"])
		}
	})

	kubectlApply := func(t *testing.T, file string, flags ...string) {
		runPeer(t, plane.Client, nil, testenv.Kubectl(t), append([]string{"apply", "-f", file}, flags...)...)
	}
	t.Run("a Namespace has annotations to add to only if it is applied client-side", func(t *testing.T) {
		file := writeTemp(t, "client.yaml", liveFixture(t, "annotated-namespace", "$NAME", "client"))
		runLive(t, plane.Kubeconfig, "check", "--context=karmada", "--apply=client-side", "-o", "json", file).expect(0)
		kubectlApply(t, file)
		awaitText(t, newer.Client, "/api/v1/namespaces/client", `"team":"shop"`)

		file = writeTemp(t, "server.yaml", liveFixture(t, "annotated-namespace", "$NAME", "server"))
		runLive(t, plane.Kubeconfig, "check", "--context=karmada", "--apply=server-side", "-o", "json", file).
			expect(1, `^error missing-parent Namespace server `)
		kubectlApply(t, file, "--server-side")
		awaitText(t, plane.Client, "/api/v1/events?fieldSelector=involvedObject.name=server", "ApplyOverridePolicyFailed")
	})

	t.Run("a ServiceExport needs no CRD of the user's", func(t *testing.T) {
		file := writeTemp(t, "export.yaml", liveFixture(t, "service-export", "$NS", namespace))
		runLive(t, plane.Kubeconfig, "check", "-o", "json", file).expect(0).expectObjects(1)
		kubectlApply(t, file)
	})

	t.Run("with no list of members, deliveries are not passed", func(t *testing.T) {
		plane.Apply(t, liveFixture(t, "dead-cluster-api"))
		awaitText(t, plane.Client, "/apis/apiregistration.k8s.io/v1/apiservices/v1alpha1.cluster.karmada.io",
			"ServiceNotFound")
		runScan(t, plane.Client, "-n", namespace, "--select-kinds=deploy").
			expect(3, `^incomplete karmada: deliveries to members: `)
		withFiles(t, liveOverride(t, "env", "web", goodEnv), "check").
			expect(3, `^incomplete karmada: deliveries to members: `)
		withFiles(t, liveOverride(t, "env", "web", goodEnv), "render", "--member=new").expectText(3, "deliveries to members")
	})
}
