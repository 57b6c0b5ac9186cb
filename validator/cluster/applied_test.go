package cluster

import (
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestCurrentWrites(t *testing.T) {
	const old, preferred, early, late = "batch/v1beta1", "batch/v1", "2021-01-01T00:00:00Z", "2022-01-01T00:00:00Z"
	by := func(manager, apiVersion, time string) write {
		return write{manager: manager, apiVersion: apiVersion, time: time}
	}
	for name, test := range map[string]struct {
		writes []write
		want   []string
	}{
		"a manager that moved on":   {[]write{by("ci", old, early), by("ci", preferred, late)}, []string{preferred}},
		"a manager that moved back": {[]write{by("ci", old, late), by("ci", preferred, early)}, []string{old}},
		"within one second":         {[]write{by("ci", preferred, late), by("ci", old, late)}, []string{preferred}},
		"another manager is no excuse": {
			[]write{by("ci", old, early), by("operator", preferred, late)}, []string{old, preferred},
		},
		"the control plane":   {[]write{by("kube-controller-manager", old, late)}, nil},
		"Karmada, on its own": {[]write{by("karmada-controller-manager", old, late)}, nil},
		"kubectl edit":        {[]write{by("kubectl-edit", old, late)}, nil},
		"a scaler":            {[]write{{manager: "keda", apiVersion: old, subresource: "scale"}}, nil},
	} {
		var got []string
		for _, entry := range currentWrites(test.writes, object.New(object.Document{"apiVersion": preferred})) {
			got = append(got, entry.apiVersion)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
