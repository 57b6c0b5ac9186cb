package karmada

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Each case follows the source of the two releases. The recordings in testdata/karmada/releases have the others.
func TestPlacementByRelease(t *testing.T) {
	everywhere := policyOf(t, "PropagationPolicy", "all", "{resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]}")
	settings := parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}")
	for name, test := range map[string]struct {
		last          Release
		cluster       string
		template      Template
		then, thereon string
	}{
		"a member that is being deleted": {last: 13, then: "a",
			cluster: "metadata: {name: a, deletionTimestamp: '2026-01-01T00:00:00Z'}"},
		"one that is not ready": {last: 14, then: "a",
			cluster: "metadata: {name: a}, spec: {taints: [{key: cluster.karmada.io/not-ready, effect: NoExecute}]}"},
		"one that has lost the API": {last: 14, thereon: "a", cluster: "metadata: {name: a}",
			template: Template{Lacking: "\x01", Outdated: parse(t, "spec: {clusters: [{name: a}]}")}},
	} {
		member := object.New(parse(t, "{apiVersion: "+clusterAPI+", kind: Cluster, "+test.cluster+"}"))
		test.template.Stored = settings
		for release, want := range map[Release]string{test.last: test.then, test.last + 1: test.thereon} {
			f := New(release, []*object.Object{member, everywhere}, nil)
			if got := strings.Join(f.names(f.Placed(test.template)), " "); got != want {
				t.Errorf("%s on %s: placed on %q, want %q", name, release, got, want)
			}
		}
	}
}

func TestOlderReleasesSettleTiesAtRandom(t *testing.T) {
	f := New(15, clusters(t, 5), nil)
	for total, want := range map[int64]string{
		2: "[2 0 0 0 0] []", 5: "[3 1 1 0 0] [m01 m02 m03]", 6: "[3 1 1 1 0] []", 7: "[4 1 1 1 0] []",
	} {
		if seats, tied := f.apportion(total, []int64{3, 1, 1, 1, 0}); fmt.Sprint(seats, f.names(tied)) != want {
			t.Errorf("%d: got %v with %v tied, want %s", total, seats, f.names(tied), want)
		}
	}
}
