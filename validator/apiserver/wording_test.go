package apiserver

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestOneMistakeGivesOneFinding(t *testing.T) {
	text, err := os.ReadFile("testdata/one-finding.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for manifest := range strings.SplitSeq(string(text), "---\n") {
		var got, want []string
		for line := range strings.SplitSeq(manifest, "\n") {
			if expected, found := strings.CutPrefix(line, "# want "); found {
				want = append(want, expected)
			}
		}
		doc := testenv.Objects(t, manifest)[0].Object
		findings, _ := create(t, rulesFor(t, doc, nil), doc, Release)
		for _, found := range findings {
			got = append(got, found.Path.String()+": "+found.Message)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\ngives %q", manifest, got)
		}
	}
}
