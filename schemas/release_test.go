package schemas

import (
	"testing"

	"k8s.io/apimachinery/pkg/version"
)

func TestReleaseOf(t *testing.T) {
	for _, test := range []struct {
		info version.Info
		want Release
	}{
		{version.Info{GitVersion: "v1.34.3", Minor: "34", EmulationMinor: "32"}, 32},
		{version.Info{GitVersion: "v0.0.0-master", Minor: "29+"}, 29},
		{version.Info{GitVersion: "v1.22.16-gke.2000"}, 22},
		{version.Info{GitVersion: "v0.0.0-master"}, 0},
	} {
		if got, err := ReleaseOf(&test.info); got != test.want || (err != nil) != (test.want == 0) {
			t.Errorf("ReleaseOf(%+v) = %s, %v; want %s", test.info, got, err, test.want)
		}
	}
}
