package scan

import (
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

func routeFrom(release schemas.Release) *route {
	s := &scan{Options{}, &validator.Validator{}, &finding.Collector{}}
	today := scope.Target{Schemas: schemas.Catalog(release)}
	return s.newRoute(today, []scope.Target{today}, true)
}

func TestRouteStopsAtTheFirstReleaseThatBreaksAnything(t *testing.T) {
	r := routeFrom(21)
	for _, applied := range []struct{ apiVersion, kind, newest string }{
		{"apps/v1", "Deployment", schemas.Newest.String()},
		{"batch/v1beta1", "CronJob", "1.24"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.24"},
		{"extensions/v1beta1", "Ingress", "1.21"},
	} {
		record := object.New(object.Document{"apiVersion": applied.apiVersion, "kind": applied.kind})
		request := validator.Request{Object: record, Options: structure.Options{RemovalsOnly: true}}
		r.validate(t.Context(), scope.Scope{}, request, nil)
		if got := r.upgrade(); got.Newest != applied.newest {
			t.Errorf("with a %s: got %+v, want %s", applied.kind, got, applied.newest)
		}
	}
}

func TestRouteFollowsAStoredWorkloadIntoItsNextVersion(t *testing.T) {
	doc := object.Document{
		"apiVersion": "batch/v1beta1", "kind": "CronJob", "metadata": object.Document{"name": "nightly"},
	}
	doc = object.PodSpecPath("CronJob").Child("volumes").
		Set(doc, []any{object.Document{"name": "data", "rbd": object.Document{}}})
	r := routeFrom(20)
	request := validator.Request{Object: object.New(doc), Options: structure.Options{FromServer: true}, Stored: true}
	if r.validate(t.Context(), scope.Scope{}, request, nil); r.upgrade().Newest != "1.30" {
		t.Errorf("got %+v, want 1.30, the last release with the rbd plugin", r.upgrade())
	}
}
