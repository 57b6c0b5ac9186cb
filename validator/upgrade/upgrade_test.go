package upgrade

import (
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestLifecycleOf(t *testing.T) {
	for api, want := range map[object.Ref]Lifecycle{
		{APIVersion: "apps/v1", Kind: "Deployment"}:                          {},
		{APIVersion: "batch/v1beta1", Kind: "CronJob"}:                       {21, 25, "batch"},
		{APIVersion: "extensions/v1beta1", Kind: "Ingress"}:                  {14, 22, "networking.k8s.io"},
		{APIVersion: "autoscaling/v2beta2", Kind: "HorizontalPodAutoscaler"}: {23, 26, ""},
	} {
		if got := LifecycleOf(api.APIVersion, api.Kind); got != want {
			t.Errorf("%s: got %+v, want %+v", api, got, want)
		}
	}
}

func TestUnserved(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind string
		rule             *finding.Rule
		hint             string
	}{
		{"batch/v1beta1", "CronJob", finding.RemovedAPI, "use batch/v1"},
		{"extensions/v1beta1", "Ingress", finding.RemovedAPI, "use networking.k8s.io/v1"},
		{"v1", "Deployment", finding.UnknownKind, "did you mean apiVersion apps/v1?"},
		{"apps/v1", "Deploymnet", finding.UnknownKind, "did you mean apps/v1 Deployment?"},
		{"example.com/v1", "Service", nil, ""},
	} {
		api := schemas.API{APIVersion: test.apiVersion, Kind: test.kind}
		found, isWrong := Unserved(schemas.Catalog(30), api, nil)
		if isWrong != (test.rule != nil) || found.Rule != test.rule || found.Hint != test.hint {
			t.Errorf("%s: got %q, with the hint %q", api, found.Message, found.Hint)
		}
	}
}

func TestDeprecatedFromItsRelease(t *testing.T) {
	for release, want := range map[schemas.Release]bool{20: false, 21: true} {
		set := schemas.Catalog(release)
		kind, _ := set.Lookup("batch/v1beta1", "CronJob")
		if _, got := Deprecated(set, kind); got != want {
			t.Errorf("%s: got %v", release, got)
		}
	}
}

func TestMovedField(t *testing.T) {
	ingress, backend := object.Ref{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}, object.NewPath("spec", "backend")
	if got := MovedField(ingress, backend.Child("serviceName")).String(); got != "spec.backend.service.name" {
		t.Errorf("serviceName moved to %q", got)
	}
	if got := MovedField(object.Ref{APIVersion: "v1", Kind: "Service"}, backend); got != nil {
		t.Errorf("a field of another kind moved to %s", got)
	}
}

func TestFieldReleases(t *testing.T) {
	got := FieldReleases(schemas.API{APIVersion: "v1", Kind: "Service"}, []string{"spec", "topologyKeys"})
	if !slices.Equal(got, []schemas.Release{20, 21}) {
		t.Errorf("got %v", got)
	}
}
