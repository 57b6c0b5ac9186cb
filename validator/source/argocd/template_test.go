package argocd

import (
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func TestTemplatesAreFilledIn(t *testing.T) {
	var fixture struct {
		Parameters object.Document
		Cases      []struct {
			setSpec
			Text, Want, Error string
		}
	}
	if err := yaml.UnmarshalStrict(sourcetest.Must(os.ReadFile("testdata/templates.yaml"))(t), &fixture); err != nil {
		t.Fatal(err)
	}
	for _, c := range fixture.Cases {
		got, err := newTemplates(c.setSpec).fillText(c.Text, fixture.Parameters, templatePath)
		if got != c.Want || (err != nil) != (c.Error != "") || err != nil && !strings.Contains(err.Error(), c.Error) {
			t.Errorf("%s gives %q and the error %v, want %q and %q", c.Text, got, err, c.Want, c.Error)
		}
	}
}

func TestSelectorsReadNestedParameters(t *testing.T) {
	pairs := flattened(object.Document{"server": "https://eu.example", "values": object.Document{"replicas": int64(2)}})
	for written, want := range map[string]bool{
		"values.replicas=2": true, "values.replicas=3": false, "values.replicas in (1,2)": true,
		"values.replicas notin (2)": false, "tier notin (edge)": true, "server": true, "!server": false, "tier": false,
	} {
		selector := sourcetest.Must(metav1.ParseToLabelSelector(written))(t)
		for i, test := range selector.MatchExpressions {
			if len(test.Values) == 0 {
				selector.MatchExpressions[i].Values = nil // as when it is decoded
			}
		}
		if got := selects(*selector, pairs); got != want {
			t.Errorf("%s selects = %t, want %t", written, got, want)
		}
	}
}
