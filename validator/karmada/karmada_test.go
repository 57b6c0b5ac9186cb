package karmada

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

//go:embed testdata/web.yaml
var webDeployment string

func parse(t testing.TB, text string) (doc object.Document) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &doc)
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func policyOf(t testing.TB, kind, name, spec string) *object.Object {
	return object.New(parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: shop}, spec: %s}",
		policyAPI, kind, name, spec)))
}

func clusters(t testing.TB, count int) (objects []*object.Object) {
	for i := range count {
		objects = append(objects, object.New(parse(t, fmt.Sprintf(
			"{apiVersion: %s, kind: Cluster, metadata: {name: m%02d, labels: {third: t%d}}}", clusterAPI, i, i%3))))
	}
	return objects
}

// replicasByMember gives "m00=2 m01=4".
func replicasByMember(f *Fleet, template Template) string {
	var shares []string
	deliveries, _ := f.Deliver(template, Options{})
	for _, delivery := range deliveries {
		for member := range f.In(delivery.Members) {
			shares = append(shares, fmt.Sprintf("%s=%d", member.Name, object.Field[int64](delivery.Content, "spec", "replicas")))
		}
	}
	slices.Sort(shares)
	return strings.Join(shares, " ")
}

func TestWithReplacesAPolicyAndLeavesTheOriginal(t *testing.T) {
	scale := func(replicas int) *object.Object {
		return policyOf(t, "OverridePolicy", "scale", fmt.Sprintf(`{
			resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: web}],
			overrideRules: [{targetCluster: {clusterNames: [m01]},
				overriders: {plaintext: [{operator: replace, path: /spec/replicas, value: %d}]}}]}`, replicas))
	}
	before, web := New(Newest, append(clusters(t, 2), scale(1)), nil), Template{Stored: parse(t, webDeployment)}
	after := before.With(scale(9))
	if got := replicasByMember(before, web) + ", " + replicasByMember(after, web); got != "m00=6 m01=1, m00=6 m01=9" {
		t.Errorf("before and after: %s", got)
	}
	if got := replicasByMember(after.Without(scale(9)), web); got != "m00=6 m01=6" || replicasByMember(after, web) == got {
		t.Errorf("without the policy: %s", got)
	}
	other := metadataPath.Child("name").Set(web.Stored, "other")
	if policy := after.Policy(scale(9)); !policy.Select(web.Stored) || policy.Select(other) {
		t.Error("the policy must select web and nothing else")
	}
}

func TestBindingDecidesThePlacement(t *testing.T) {
	binding := parse(t, `spec: {clusters: [{name: m02, replicas: 4}, {name: m00, replicas: 2}, {name: gone, replicas: 1}],
		requiredBy: [{clusters: [{name: m03}]}]}`)
	got := replicasByMember(New(Newest, clusters(t, 4), nil), Template{Stored: parse(t, webDeployment), Binding: binding})
	if got != "m00=2 m02=4 m03=6" {
		t.Errorf("got %s", got)
	}
}

func TestAClaimOutlastsABetterPolicy(t *testing.T) {
	place := func(name, member string, priority int) *object.Object {
		return policyOf(t, "PropagationPolicy", name, fmt.Sprintf(`{priority: %d,
			resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}],
			placement: {clusterAffinity: {clusterNames: [%s]}}}`, priority, member))
	}
	f, fresh := New(Newest, append(clusters(t, 2), place("first", "m00", 0), place("better", "m01", 5)), nil), parse(t,
		webDeployment)
	taken := claimed(fresh, place("first", "m00", 0).Ref)
	if got := replicasByMember(f, Template{Stored: fresh}) + " " +
		replicasByMember(f, Template{Stored: taken}); got != "m01=6 m00=6" {
		t.Errorf("fresh and claimed: %s", got)
	}
}

// Members that are served together must get just what each would get in a fleet of its own.
func TestGroupingChangesNoDelivery(t *testing.T) {
	random, web := rand.New(rand.NewPCG(4, 19)), Template{Stored: parse(t, webDeployment)}
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	members := clusters(t, 20)
	for range 40 {
		var rules []string
		for i := range 6 {
			target := pick("null", "{clusterNames: [m01, m09, m17]}", "{exclude: [m08]}",
				"{labelSelector: {matchLabels: {third: t1}}}")
			operation := pick("add, path: /spec/template/spec/containers/0/args/-",
				"remove, path: /spec/template/spec/containers/0/args/1", "replace, path: /spec/replicas")
			rules = append(rules,
				fmt.Sprintf("{targetCluster: %s, overriders: {plaintext: [{operator: %s, value: %d}]}}", target, operation, i))
		}
		policy := policyOf(t, "OverridePolicy", "random", "{overrideRules: ["+strings.Join(rules, ", ")+"]}")
		f, served := New(Newest, append(slices.Clip(members), policy), nil), 0
		deliveries, _ := f.Deliver(web, Options{})
		for _, delivery := range deliveries {
			for member := range f.In(delivery.Members) {
				served++
				alone, _ := New(Newest, []*object.Object{member.Cluster, policy}, nil).Deliver(web, Options{})
				if !reflect.DeepEqual(alone[0].Content, delivery.Content) {
					t.Fatalf("%s under %s:\nalone   %v\ngrouped %v", member.Name, rules, alone[0].Content, delivery.Content)
				}
			}
		}
		if served != len(members) || len(deliveries) > 6 {
			t.Fatalf("%d members in %d deliveries under %s", served, len(deliveries), rules)
		}
	}
}

func TestWebsterMatchesOneSeatAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		weights, total := []int64{1 + random.Int64N(50)}, random.Int64N(300)
		for range random.IntN(8) {
			weights = append(weights, random.Int64N(10))
		}
		want := make([]int64, len(weights))
		for range total {
			best := 0
			for i := range weights {
				if lead := weights[i]*(2*want[best]+1) - weights[best]*(2*want[i]+1); lead > 0 ||
					lead == 0 && want[i] < want[best] {
					best = i
				}
			}
			want[best]++
		}
		if got := webster(total, weights); !slices.Equal(got, want) {
			t.Fatalf("%d by %v: got %v, want %v", total, weights, got, want)
		}
	}
	if got := webster(2_000_000_001, []int64{1, 2}); !slices.Equal(got, []int64{666_666_667, 1_333_333_334}) {
		t.Errorf("a huge total: got %v", got)
	}
}

// FuzzOverridePath checks that a plaintext step does just what json-patch does to the whole
// object, and that no path makes any overrider panic or modify the template.
func FuzzOverridePath(f *testing.F) {
	const args = "/spec/template/spec/containers/0/args"
	for _, path := range []string{
		"", "/", "//spec", "spec", "spec/replicas", "/spec/", "/spec//replicas", "/spec/replicas/0", "/spec/strategy/type",
		"/kind",
		"/metadata/annotations/example.com~1team", "/metadata/annotations/example.com/team", "/metadata/labels/~",
		"/metadata/~01",
		args, args + "/", args + "/-", args + "/-/x", args + "/-1", args + "/-4", args + "/-0", args + "/+1", args + "/01",
		args + "/3", args + "/99999999999999999999",
		"/new/list/9999999999/key", "/spec/template/spec/containers/-1/image", "/spec/template/spec/containers/web/image",
		"/spec/template/spec/containers/0/env/1/name",
	} {
		for operator := range uint8(3) {
			f.Add(operator, path, `{"a": 1}`)
			f.Add(operator, path, "null")
		}
	}
	template, pristine := parse(f, webDeployment), parse(f, webDeployment)
	f.Fuzz(func(t *testing.T, operator uint8, path, valueText string) {
		patch := Patch{Operator: []Operator{Add, Replace, Remove}[operator%3], Path: strings.ToValidUTF8(path, "?")}
		if json.Unmarshal([]byte(valueText), &patch.Value) != nil {
			patch.Value = strings.ToValidUTF8(valueText, "?")
		}
		want, wantErr := patch.applyToValue(template)
		got, err := patch.applyAlong(follow(template, patch.Tokens()), template, &entries{})
		if fails := wantErr != nil || fields(want) == nil; fails != (err != nil) || !fails && !reflect.DeepEqual(got, want) {
			t.Errorf("%+v:\ngot  %v, %v\nwant %v, %v", patch, got, err, want, wantErr)
		}

		step := object.Document{"operator": string(patch.Operator), "path": patch.Path, "subPath": patch.Path,
			"value": patch.Value}
		for kind, overrider := range map[string]object.Document{
			"plaintext":      step,
			"imageOverrider": {"component": "Tag", "operator": "remove", "predicate": object.Document{"path": patch.Path}},
			"fieldOverrider": {"fieldPath": patch.Path, "yaml": []any{step}},
		} {
			later := parse(t, `overriders: {imageOverrider: [{component: Registry, operator: add, value: x.example}],
  argsOverrider: [{containerName: web, operator: remove, value: [a]}],
  labelsOverrider: [{operator: add, value: {k: v}}]}`)
			rules := []any{object.Document{"overriders": object.Document{kind: []any{overrider}}}, later}
			policy := object.New(specPath.Child("overrideRules").Set(policyOf(t, "OverridePolicy", "fuzz", "{}").Content, rules))
			for _, createParents := range []bool{false, true} {
				if deliveries, _ := New(Newest, []*object.Object{policy}, nil).Deliver(Template{Stored: template},
					Options{CreateMissingParents: createParents}); len(deliveries) != 1 {
					t.Errorf("%s %+v: %d deliveries", kind, patch, len(deliveries))
				}
			}
		}
		if !reflect.DeepEqual(template, pristine) {
			t.Fatalf("%+v modified the template", patch)
		}
	})
}
