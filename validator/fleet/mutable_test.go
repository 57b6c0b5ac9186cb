package fleet

import (
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestOnlyWhatAnUpdateMayChangeSparesIt(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind, field string
		isMutable               bool
	}{
		{"apps/v1", "Deployment", "spec.template.spec.hostname", true},
		{"apps/v1", "StatefulSet", "spec.replicas", true},
		{"v1", "Service", "metadata.labels.tier", true},
		{"apps/v1", "Deployment", "spec.selector.matchLabels.app", false},
		{"apps/v1", "StatefulSet", "spec.serviceName", false},
		{"batch/v1", "Job", "spec.template.spec.hostname", false},
		{"v1", "PersistentVolumeClaim", "metadata.annotations.class", false},
		{"example.com/v1", "Deployment", "spec.template.spec.hostname", false},
	} {
		doc := object.Document{"apiVersion": test.apiVersion, "kind": test.kind}
		path := object.NewPath(strings.Split(test.field, ".")...)
		if got := differsOnlyInMutableFields(path.Set(doc, "a"), path.Set(doc, "b")); got != test.isMutable {
			t.Errorf("%s of %s %s: got %t", test.field, test.apiVersion, test.kind, got)
		}
	}
}
