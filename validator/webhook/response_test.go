package webhook

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

const (
	mapAtEnv = `Deployment NS/web: env must be a list, but the override sets a map \[wrong-type\]`
	onBoth   = `; on: ap \(1.29\); dc \(1.34\)`
	before   = `^warned: broken before this change too: `
)

func onMembers(members, patch string) string {
	return policy("OverridePolicy", "edit", web,
		"overrideRules: [{targetCluster: {clusterNames: ["+members+"]}, overriders: {plaintext: ["+patch+"]}}]")
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	h := start(t, nil, nil).ready(t)
	const secrets, scalers = "{apiVersion: v1, kind: Secret}",
		"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}"
	const unwatched = `^warned: fleetvet did not check the stored Secret objects, since it may not watch secrets`
	const byLabel = "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchLabels: {%s}}}"
	binding := testenv.Fixture(t, "web-binding.yaml")

	const configMaps = "{apiVersion: v1, kind: ConfigMap}"
	const brokenSettings = `^warned: will not reach members: ConfigMap NS/settings: data must be a map.*; by: ` +
		`OverridePolicy NS/edit .*`
	settings := "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: settings}}" +
		override("edit", configMaps, "{operator: add, path: /data, value: []}")
	settingsOnDC := testenv.Fixture(t, "settings-binding.yaml")
	needy := strings.Replace(deployment("web", ""), "image: app",
		"image: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]", 1)
	withDependencies := strings.Replace(propagation(deployments, "ap, dc"), "placement:",
		"propagateDeps: true, placement:", 1)

	for name, test := range map[string]struct {
		stored, applied string
		want            []string
	}{
		"a sound override": {placedWeb, override("edit", web, envList), nil},
		"a map at env": {placedWeb, override("edit", web, envMap), []string{
			`^denied: ` + mapAtEnv + `; by: OverridePolicy NS/edit at spec.overrideRules\[0\].overriders.plaintext\[0\]; ` +
				`field: spec.template.spec.containers\[0\].env` +
				onBoth + `; hint: write it as: \[{name: bad, value: bad1}\]$`,
		}},
		"a cluster-wide one": {placedWeb, policy("ClusterOverridePolicy", "edit", web, rules(envMap)),
			[]string{`^denied: ` + mapAtEnv}},
		"one that fails on some templates": {
			placedWeb + deployment("api", "a: b") + deployment("cart", ""), override("edit", deployments, annotate),
			[]string{`^denied: Deployment NS/cart and 1 other: cannot add .*\[missing-parent\]`},
		},
		"one with no selectors": {placedWeb, override("edit", "", negative),
			[]string{`^denied: Deployment NS/web: .*\[invalid-value\]`}},
		"one that selects by label": {
			placedWeb + deployment("api", ""), override("edit", fmt.Sprintf(byLabel, "app: web"), envMap),
			[]string{`^denied: ` + mapAtEnv},
		},
		"or by a label that a cluster-wide one adds": {
			placedWeb + policy("ClusterOverridePolicy", "tier", web,
				"overrideRules: [{overriders: {labelsOverrider: [{operator: add, value: {tier: gold}}]}}]"),
			override("edit", fmt.Sprintf(byLabel, "tier: gold"), negative),
			[]string{`^denied: Deployment NS/web: .*\[invalid-value\]`},
		},
		"one that wipes annotations": {
			placedWeb + deployment("api", "scrape: a"), override("edit", deployments, wipe, annotate),
			[]string{`^warned: Deployment NS/api: add replaces the whole map .* loses "scrape" \[override-wipes\]`},
		},
		"the binding says where a template goes": {placedWeb + binding, override("edit", web, envMap),
			[]string{`^denied: .*; on: dc \(1.34\); hint`}},
		"a rule for a member that gets nothing": {placedWeb + binding, onMembers("ap", negative),
			[]string{`^warned: .* the rule never runs`}},
		"a misspelt template": {deployment("wab", ""), override("edit", web, envList),
			[]string{`^warned: .*matches no Deployment.*did you mean "wab"`}},

		"before its template, a sound override": {"", override("edit", web, annotate), nil},
		"and a map at env":                      {"", override("edit", web, envMap), []string{`^denied: ` + mapAtEnv}},
		"before any placement, a map at env": {deployment("web", ""), override("edit", web, envMap),
			[]string{`^denied: ` + mapAtEnv}},

		"a repair": {placedWeb + override("edit", web, envMap), override("edit", web, envList), nil},
		"a change of metadata": {
			placedWeb + override("edit", web, envMap),
			strings.Replace(override("edit", web, envMap), "name: edit", "name: edit, labels: {a: b}", 1), nil,
		},
		"a step before a broken one": {placedWeb + override("edit", web, envMap), override("edit", web, wipe, envMap),
			[]string{before + mapAtEnv}},
		"the same with no template": {override("edit", web, envMap), override("edit", web, wipe, envMap),
			[]string{before + mapAtEnv}},
		"a repair that uncovers the next fault": {
			placedWeb + override("edit", web, noField, envMap), override("edit", web, envMap), []string{before + mapAtEnv},
		},
		"or that of another policy": {
			placedWeb + override("edit", web, noField) + override("later", web, envMap), override("edit", web, wipe),
			[]string{before + mapAtEnv + `; by: OverridePolicy NS/later`},
		},
		"a change beside another's fault": {placedWeb + override("other", web, negative), override("edit", web, envList),
			nil},
		"a second fault beside it": {placedWeb + override("other", web, negative), override("edit", web, envMap),
			[]string{`^denied: ` + mapAtEnv}},
		"one fault in place of another": {placedWeb + override("edit", web, noField), override("edit", web, envMap),
			[]string{`^denied: ` + mapAtEnv}},
		"an old fault on a new member": {placedWeb + onMembers("ap", envMap), onMembers("ap, dc", envMap),
			[]string{`^denied: .*; on: dc \(1.34\); hint`}},
		"an old fault on a new template": {
			placedWeb + deployment("api", "") + override("edit", web, negative), override("edit", deployments, negative),
			[]string{`^denied: Deployment NS/api: `, before + `Deployment NS/web: `},
		},
		"a change that breaks another policy": {
			placedWeb + override("edit", web, wipe) + override("later", web, annotate), override("edit", web, envList),
			[]string{`^denied: Deployment NS/web: cannot add .*; by: OverridePolicy NS/later`},
		},
		"so does selecting something else": {
			placedWeb + deployment("api", "") + override("edit", web, wipe) + override("later", web, annotate),
			override("edit", strings.Replace(web, "web", "api", 1), wipe),
			[]string{`^denied: Deployment NS/web: cannot add .*; by: OverridePolicy NS/later`},
		},
		"behind a policy that fails": {
			placedWeb + override("aaa", web, noField), override("edit", web, envMap),
			[]string{`^denied: ` + mapAtEnv, `^warned: fleetvet did not check Deployment NS/web: another policy fails on it`},
		},

		"a template that suits the overrides": {propagation(deployments, "ap, dc") + override("edit", web, annotate),
			deployment("web", "a: b"), nil},
		"one that does not": {
			propagation(deployments, "ap, dc") + override("edit", web, annotate), deployment("web", ""),
			[]string{`^warned: will not reach members: Deployment NS/web: cannot add .*; by: OverridePolicy NS/edit .*` +
				onBoth},
		},
		"one in another version than Karmada sends": {
			propagation(scalers, "ap, dc") +
				override("edit", scalers, "{operator: add, path: /spec/metrics/0/resource/target/averageUtilization, value: -1}"),
			"{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {namespace: $NS, name: web}, spec: " +
				"{maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}",
			[]string{`^warned: will not reach members: HorizontalPodAutoscaler NS/web: averageUtilization .*\[invalid-value\]`},
		},
		"a placement that suits them": {deployment("web", "") + override("edit", web, envList),
			propagation(deployments, "ap"), nil},
		"one that meets a broken override": {
			deployment("web", "") + propagation(deployments, "ap") + onMembers("dc", envMap), propagation(deployments, "ap, dc"),
			[]string{`^warned: will not reach members: ` + mapAtEnv + `.*; on: dc \(1.34\); hint`},
		},

		"a placement that takes a broken dependency along": {needy + settings, withDependencies,
			[]string{brokenSettings + onBoth}},
		"a template that does": {withDependencies + settings, needy,
			[]string{brokenSettings + onBoth}},
		"to a member that lacked it": {withDependencies + settings + settingsOnDC, needy,
			[]string{brokenSettings + `; on: ap \(1.29\)(;|$)`}},
		"one that takes nothing along": {propagation(deployments, "ap, dc") + settings, needy, nil},
		"a dependency that cannot be watched": {
			withDependencies + override("edit", secrets, wipe), needy,
			[]string{`^warned: fleetvet did not check the Secret objects that propagateDeps takes along`},
		},

		"a kind that cannot be watched": {placedWeb, override("edit", web+","+secrets,
			"{operator: add, path: /metadata/labels/a, value: b}"), []string{unwatched + "; .* schema alone$"}},
		"is held to its schema": {
			"", override("edit", secrets, "{operator: add, path: /data/key, value: [hunter2]}"),
			[]string{`^denied: Secret \S+: key must be a string, but the override sets a list \[`, unwatched},
		},
		"and named when no selector does": {propagation(secrets+","+web, "ap") + deployment("web", ""),
			override("edit", "", envList), []string{unwatched + "$"}},
		"a kind that is not served": {"", override("edit", "{apiVersion: apps/v1, kind: Widget}", envList),
			[]string{`^warned: .*the selector can match nothing`}},

		// What comes only from the order of a first install is not told.
		"before its CRD":         {"", override("edit", "{apiVersion: none.example/v1, kind: Widget}", envList), nil},
		"after another template": {placedWeb, override("edit", strings.Replace(web, "web", "web2", 1), envList), nil},
		"before the placement":   {deployment("web", ""), override("edit", web, envList), nil},
		"a placement before the override that it waits for": {deployment("web", ""),
			strings.Replace(propagation(deployments, "ap"), "placement:", "dependentOverrides: [edit], placement:", 1), nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h.space(t, test.stored).try(test.applied).expect(test.want...).without("hunter2")
		})
	}

	t.Run("a kind that was not watched is read first", func(t *testing.T) {
		t.Parallel()
		s := h.space(t, "")
		const quotas = "{apiVersion: v1, kind: ResourceQuota}"
		s.plane.Apply(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: "+s.name+"}}")
		s.try(override("edit", strings.Replace(quotas, "}", ", name: quoda}", 1),
			"{operator: remove, path: /spec/hard}")).expect(`did you mean "quota"`)
	})

	t.Run("a subresource is not the template", func(t *testing.T) {
		t.Parallel()
		s := h.space(t, propagation(deployments, "ap")+override("edit", web, annotate))
		review := string(s.reviewOf(deployment("web", "")))
		s.send([]byte(review)).expect(`missing-parent`)
		s.send([]byte(strings.Replace(review, `"operation"`, `"subResource":"status","operation"`, 1))).expect()
	})

	t.Run("a line that is too long keeps its hint", func(t *testing.T) {
		t.Parallel()
		long := strings.Replace(annotate, "test", strings.Repeat("é", 2*longestLine), 1)
		h.space(t, placedWeb).try(override("edit", web,
			long)).expect(`^denied: Deployment NS/web: cannot add .{600,700}….*hint: give the template .*wherever it exists$`)
	})

	t.Run("a deletion goes through, and is heard of", func(t *testing.T) {
		t.Parallel()
		s := h.space(t, placedWeb+override("edit", web, wipe)+override("later", web, annotate))
		s.send([]byte(strings.Replace(string(s.reviewOf(override("edit", web, envMap))), `"UPDATE"`, `"DELETE"`, 1))).expect()
		s.try(deployment("web", "")).expect()
		policies, err := s.plane.Resource(testenv.Objects(t, strings.ReplaceAll(override("edit", web), "$NS", s.name))[0])
		must(t, err)
		must(t, policies.Delete(t.Context(), "edit", metav1.DeleteOptions{}))
		testenv.Eventually(t, func() error { return s.try(deployment("web", "")).fits(`missing-parent`) })
	})

	t.Run("a wide check stops once it has found errors", func(t *testing.T) {
		t.Parallel()
		s := h.space(t, propagation("{apiVersion: v1, kind: ConfigMap}", "ap"))
		const configMap = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: map-%03d}}\n"
		for n := range 67 {
			s.plane.Apply(t, fmt.Sprintf(configMap, s.name, n))
		}
		s.store(fmt.Sprintf(configMap, s.name, 67))
		s.try(override("edit", "{apiVersion: v1, kind: ConfigMap}", "{operator: add, path: /data, value: []}")).
			expect(`^denied: ConfigMap NS/map-000 and 63 others: data must be a map`, `The check stopped there`)
	})
}

func TestWarnOnly(t *testing.T) {
	t.Parallel()
	h := start(t, nil, func(o *Options) { o.WarnOnly = true }).ready(t)
	h.space(t, placedWeb).try(override("edit", web, envMap)).expect(`^warned: would be denied: ` + mapAtEnv + `.*` +
		onBoth + `; hint: write it as`)
	h.await(t, "/metrics", `reviews_total{outcome="would_deny"} 1\n`)
}
