//go:build e2e

package validator

import (
	"flag"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

var allReleases = flag.Bool("all-releases", false, "also ask the releases whose servers take minutes to build")

// slowToBuild are the releases that conda-forge does not have.
var slowToBuild = []string{"1.26", "1.27", "1.28", "1.35", "1.36"}

// TestE2EHistory puts every example of the history, and a share of the slips, to the server of each release.
func TestE2EHistory(t *testing.T) {
	examples, valid := readDocuments(t, historyExamples), readDocuments(t, *slipManifests)
	for _, name := range testenv.Releases() {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(slowToBuild, name) && !*allReleases {
				t.Skip("needs -all-releases")
			}
			t.Parallel()
			c := newComparison(t, testenv.Start(t, testenv.Options{Release: name}), must(schemas.ParseRelease(name))(t),
				slices.Concat(examples, valid))
			c.compareExamples(examples)
			c.compareSlips(valid, *slipCount/4)
		})
	}
}
