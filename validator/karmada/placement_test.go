package karmada

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Each case follows Karmada v1.19's detector, scheduler or namespace controller.
func TestPlacementByStateThatFilesRarelyHave(t *testing.T) {
	var members []*object.Object
	for name, spec := range map[string]string{"a": "region: east", "b": "region: east", "c": "region: west",
		"tainted": "taints: [{key: down, effect: NoSchedule}]"} {
		members = append(members, object.New(parse(t,
			fmt.Sprintf("{apiVersion: %s, kind: Cluster, metadata: {name: %s}, spec: {%s}}", clusterAPI, name, spec))))
	}
	placing := func(kind, name, placement string) *object.Object {
		return policyOf(t, kind, name, "{resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], placement: {"+placement+"}}")
	}
	to := func(name string) *object.Object {
		return placing("PropagationPolicy", name, "clusterAffinity: {clusterNames: ["+name+"]}")
	}
	spreading := func(least int) *object.Object {
		return placing("PropagationPolicy", "spread",
			fmt.Sprintf("spreadConstraints: [{spreadByField: region, maxGroups: 1}, {minGroups: %d, maxGroups: 3}]", least))
	}
	settings := func(metadata string) object.Document {
		return parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, "+metadata+"}}")
	}
	deleted := object.New(metadataPath.Child("deletionTimestamp").Set(to("a").Content, "2026-01-01T00:00:00Z"))
	everywhere := placing("ClusterPropagationPolicy", "all", "")
	lackingAll := New(Newest, members, nil).all

	for name, test := range map[string]struct {
		policies []*object.Object
		template Template
		want     string
	}{
		"a policy that is being deleted claims nothing": {[]*object.Object{deleted, to("b")}, Template{Stored: settings("")},
			"b"},
		"of two claims, the namespaced one counts": {[]*object.Object{everywhere, to("a"), to("b")}, Template{
			Stored: claimed(claimed(settings(""), policyRef(everywhere)), to("b").Ref),
		}, "b"},
		"a taint keeps a new template out": {[]*object.Object{everywhere}, Template{Stored: settings("")}, "a b c"},
		"but neither it nor a lost API drives one out": {[]*object.Object{everywhere}, Template{
			Stored: settings(""), Lacking: lackingAll, Outdated: parse(t, "spec: {clusters: [{name: tainted}]}"),
		}, "tainted"},
		"one region has enough members": {[]*object.Object{spreading(2)}, Template{Stored: settings("")}, "a b c"},
		"no one region has":             {[]*object.Object{spreading(3)}, Template{Stored: settings("")}, ""},
		"a Namespace goes everywhere, whoever claims it": {nil, Template{
			ClusterScoped: true, Stored: parse(t, `{apiVersion: v1, kind: Namespace,
				metadata: {name: shop, labels: {resourcetemplate.karmada.io/claimed-by: other}}}`),
		}, "a b c tainted"},
	} {
		f := New(Newest, slices.Concat(members, test.policies), nil)
		if got := strings.Join(f.names(f.Placed(test.template)), " "); got != test.want {
			t.Errorf("%s: placed on %q, want %q", name, got, test.want)
		}
	}
}
