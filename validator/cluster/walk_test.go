package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// walked lists a line for each stored object, record and gap, in order.
func walked(t *testing.T, server *testenv.Server, filter Filter) (stored, applied, gaps []string) {
	t.Helper()
	opened, err := Kubeconfig{Path: server.Kubeconfig}.Open("")
	if err != nil {
		t.Fatal(err)
	}
	api, err := opened.discover(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	add := func(lines *[]string, line string) {
		mu.Lock()
		defer mu.Unlock()
		*lines = append(*lines, line)
		slices.Sort(*lines)
	}
	unread := api.Walk(t.Context(), filter, Visitor{
		Stored: func(obj *object.Object) { add(&stored, obj.Ref.String()) },
		Applied: func(obj *object.Object, origin finding.Provenance) {
			spec, _ := json.Marshal(obj.Content["spec"])
			add(&applied, fmt.Sprintf("%s %s: %s %s %s", origin.Type, origin.Name, obj.Ref.APIVersion, obj.Ref, spec))
		},
	})
	for _, gap := range unread.Incomplete {
		gaps = append(gaps, gap.Source)
	}
	return stored, applied, gaps
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\nwant:\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestFilters(t *testing.T) {
	server := testenv.Shared(t, "")
	server.Apply(t, testenv.Fixture(t, "filters.yaml"))
	const one, two, three, four = "ConfigMap team-a/one", "ConfigMap team-b/two", "Role team-b/three", "Event team-a/four"
	teams := Patterns{"TEAM-*"}
	for name, test := range map[string]struct {
		filter     Filter
		want, gaps []string
	}{
		"labels": {
			filter: Filter{Selector: "test in (filters)"}, want: []string{one, two, "Namespace team-a"},
		},
		"one namespace, named twice": {
			filter: Filter{SelectNamespaces: Patterns{"team-b", "Team-B"}}, want: []string{two, three},
		},
		"a pattern": {filter: Filter{SelectNamespaces: teams}, want: []string{one, two, three}},
		"ignoring beats selecting": {
			filter: Filter{SelectNamespaces: teams, IgnoreNamespaces: Patterns{"*-b"}}, want: []string{one},
		},
		"ignoring keeps the unnamespaced": {
			filter: Filter{Selector: "test=filters", IgnoreNamespaces: Patterns{"default", "team-a"}},
			want:   []string{two, "Namespace team-a"},
		},
		"a short name": {
			filter: Filter{SelectNamespaces: teams, SelectKinds: Patterns{"cm"}}, want: []string{one, two},
		},
		"a group": {filter: Filter{
			SelectNamespaces: teams, IgnoreKinds: Patterns{"*.rbac.authorization.k8s.io"},
		}, want: []string{one, two}},
		"events, once": {
			filter: Filter{SelectNamespaces: teams, SelectKinds: Patterns{"event"}}, want: []string{four},
		},
		"events, by an alias": {
			filter: Filter{SelectNamespaces: teams, SelectKinds: Patterns{"events.events.k8s.io"}}, want: []string{four},
		},
		"a misspelt kind": {
			filter: Filter{SelectNamespaces: teams, SelectKinds: Patterns{"Role", "Rolle"}}, want: []string{three},
			gaps: []string{"test: Rolle"},
		},
		"a misspelt namespace": {
			filter: Filter{SelectNamespaces: Patterns{"team-a", "taem-b"}}, want: []string{one},
			gaps: []string{"test: namespace taem-b"},
		},
	} {
		stored, _, gaps := walked(t, server, test.filter)
		expect(t, name, stored, test.want...)
		expect(t, name+", incomplete", gaps, test.gaps...)
	}
}

func TestRecordsOfWhatWasApplied(t *testing.T) {
	server := testenv.Shared(t, "")
	server.Apply(t, testenv.Fixture(t, "records.yaml"))
	ingress := func(name string) string {
		return testenv.Fixture(t, "helm-ingress.yaml", "$NAME", name)
	}
	for _, release := range []testenv.HelmRecord{
		{Release: "a", Number: 8, Status: "superseded", Payload: testenv.HelmPayload(t, ingress("superseded"))},
		{Release: "a", Number: 9, Status: "deployed", Payload: testenv.HelmPayload(t, ingress("stale"))},
		{Release: "a", Number: 10, Status: "deployed", Payload: testenv.HelmPayload(t, ingress("current"), ingress("hook"))},
		{Release: "a", Number: 11, Status: "failed", Payload: testenv.HelmPayload(t, ingress("failed"))},
		{Release: "b", Number: 1, Status: "deployed", Payload: testenv.HelmPayload(t, ingress("plain")), InConfigMap: true},
	} {
		release.Namespace = "shop"
		server.Apply(t, release.String())
	}
	const hook = "helm-release shop/a: extensions/v1beta1 Ingress shop/hook null"

	_, applied, _ := walked(t, server, Filter{SelectNamespaces: Patterns{"shop"}, SelectKinds: Patterns{"ing", "svc"}})
	expect(t, "records", applied,
		`field-manager testenv: v1 Service shop/web {"ports":[{"port":80}]}`,
		"helm-release shop/a: extensions/v1beta1 Ingress shop/current null",
		hook,
		"helm-release shop/b: extensions/v1beta1 Ingress shop/plain null",
		`last-applied : v1 Service shop/web {"as":"written"}`)

	_, applied, _ = walked(t, server, Filter{SelectNamespaces: Patterns{"shop"}, Selector: "name=hook"})
	expect(t, "records by label", applied, hook)

	_, applied, gaps := walked(t, server,
		Filter{SelectNamespaces: Patterns{"shop"}, SelectKinds: Patterns{"cm"}, Selector: "!owner"})
	expect(t, "records of ConfigMaps", applied,
		"field-manager testenv: v1 ConfigMap shop/copied null", "field-manager testenv: v1 ConfigMap shop/garbled null")
	expect(t, "incomplete", gaps, "test: ConfigMap shop/garbled")
}

func TestHelmReleasesOutOfTheUsual(t *testing.T) {
	server := testenv.Shared(t, "")
	storage, target := server.Namespace(t), server.Namespace(t)
	for name, status := range map[string]string{"stored-elsewhere": "deployed", "never-deployed": "failed"} {
		text := testenv.Fixture(t, "helm-account.yaml", "$NAME", name, "$NS", target)
		payload := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"name":%q,"namespace":%q,"manifest":%q}`, name,
			target, text))
		server.Apply(t, testenv.HelmRecord{
			Namespace: storage, Release: name, Number: 1, Status: status, Payload: payload,
		}.String())
		obj := testenv.Objects(t, text)[0]
		obj.SetNamespace(target)
		accounts, err := server.Resource(obj)
		if err == nil {
			_, err = accounts.Apply(t.Context(), name, obj, metav1.ApplyOptions{FieldManager: "helm"})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	_, applied, _ := walked(t, server, Filter{SelectNamespaces: Patterns{storage, target}, SelectKinds: Patterns{"sa"}})
	expect(t, "records", applied,
		"field-manager helm: v1 ServiceAccount "+target+"/never-deployed null",
		"helm-release "+storage+"/stored-elsewhere: v1 ServiceAccount "+target+"/stored-elsewhere null")
}
