package admission

import (
	_ "embed"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

//go:embed testdata/over-live.yaml
var overLiveFixture []byte

func TestOverLiveKeepsOnlyWhatOthersHaveSet(t *testing.T) {
	var fixture struct{ Written, LiveSpec, LiveMetadata, WantSpec object.Document }
	if err := yaml.UnmarshalStrict(overLiveFixture, &fixture); err != nil {
		t.Fatal(err)
	}
	for way, metadata := range fixture.LiveMetadata {
		got := overLive(fixture.Written, object.Document{"metadata": metadata, "spec": fixture.LiveSpec})
		if diff := cmp.Diff(fixture.WantSpec, got["spec"]); diff != "" {
			t.Errorf("%s:\n%s", way, diff)
		}
	}
}
