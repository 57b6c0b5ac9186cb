package structure

import (
	"reflect"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestCheck(t *testing.T) {
	const release = schemas.Release(29)
	kind, _ := schemas.Catalog(release).Lookup("v1", "Service")
	for _, test := range []struct {
		key       string
		value     any
		options   Options
		rule      *finding.Rule
		corrected object.Document
	}{
		{"type", "NodePort", Options{}, nil, object.Document{"type": "NodePort"}},
		{"Type", "NodePort", Options{}, finding.UnknownField, object.Document{"type": "NodePort"}},
		{"Type", "NodePort", Options{Ignores: finding.Finding.IsError}, finding.UnknownField, object.Document{}},
		{"healthCheckNodePort", "30080", Options{}, finding.WrongType, object.Document{"healthCheckNodePort": int64(30080)}},
		{"trafficDistribution", "PreferClose", Options{}, finding.UnknownField, object.Document{}},
		{"trafficDistribution", "PreferClose", Options{FromServer: true}, finding.DroppedField, object.Document{}},
		{"topologyKeys", []any{"*"}, Options{RemovalsOnly: true}, finding.RemovedField, object.Document{}},
		{"colour", "blue", Options{RemovalsOnly: true}, nil, object.Document{"colour": "blue"}},
	} {
		doc := object.Document{"apiVersion": "v1", "kind": "Service", "spec": object.Document{test.key: test.value}}
		shape, err := new(Checker).Check(&schemas.Subject{Doc: doc}, release, kind, test.options)
		if err != nil {
			t.Fatal(err)
		}
		var rule *finding.Rule
		if len(shape.Findings) > 0 {
			rule = shape.Findings[0].Rule
		}
		if rule != test.rule || !reflect.DeepEqual(shape.Corrected["spec"], test.corrected) {
			t.Errorf("%s with %+v: got %+v and %v", test.key, test.options, shape.Findings, shape.Corrected["spec"])
		}
	}
}
