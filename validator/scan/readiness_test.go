package scan

import (
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

func TestReadinessStopsAtTheFirstReleaseThatBreaksAnything(t *testing.T) {
	s := &scan{Options{Releases: scope.Releases{Store: &schemas.Store{}}}, &validator.Validator{}, &finding.Collector{}}
	r := s.newReadiness(t.Context(), &cluster.Connection{Cluster: &cluster.Cluster{}, Schemas: schemas.Catalog(21)})
	for _, applied := range []struct{ apiVersion, kind, newest string }{
		{"apps/v1", "Deployment", schemas.Newest.String()},
		{"batch/v1beta1", "CronJob", "1.24"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.24"},
		{"extensions/v1beta1", "Ingress", "1.21"},
	} {
		record := object.New(object.Document{"apiVersion": applied.apiVersion, "kind": applied.kind})
		r.consider(t.Context(), validator.Request{Object: record, Options: structure.Options{RemovalsOnly: true}}, nil)
		if got := r.upgrade(true); got.Newest != applied.newest {
			t.Errorf("with a %s: got %+v, want %s", applied.kind, got, applied.newest)
		}
	}
}
