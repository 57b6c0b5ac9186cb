package apiserver

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestNoLaterReleaseHasNewsOfASettledObject(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/accuracy/history/*.yaml")
	valid, _ := filepath.Glob("../../testdata/accuracy/valid/*.yaml")
	settled := 0
	for _, file := range append(files, valid...) {
		for _, doc := range documents(t, file) {
			ref := object.RefOf(doc)
			rules := BuiltIn(ref.APIVersion, ref.Kind)
			if rules == nil || !rules.IsSettled(doc) {
				continue
			}
			settled++
			var known []string
			for release, isStored := 20, false; release <= Release; release++ {
				findings, outcome := create(t, rules, doc, release)
				if !isStored && (finding.HasError(findings) || rules.Gated(doc, release) != nil) {
					continue
				}
				for _, found := range findings {
					if text := fmt.Sprint(found.Rule.ID, found.Path); !isStored {
						known = append(known, text)
					} else if !slices.Contains(known, text) {
						t.Errorf("%s: 1.%d has news of %s: %s", file, release, ref, found.Message)
					}
				}
				if isStored = true; !outcome.IsFaultless() {
					t.Errorf("%s: 1.%d stores %s, which has a fault", file, release, ref)
				}
			}
		}
	}
	if settled < 30 {
		t.Errorf("only %d objects are settled", settled)
	}
}
