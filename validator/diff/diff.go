// Package diff shows how two versions of an object differ in what they mean to a cluster.
package diff

import (
	"reflect"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Between returns the hunks of a unified diff of two documents as YAML, either of which may be nil.
// Secrets are masked, and marked where they changed. What the server keeps for itself is left out,
// and lists whose order means nothing are sorted. The text is not yet safe for a terminal.
func Between(before, after object.Document) (text string, differs bool) {
	if reflect.DeepEqual(before, after) {
		return "", false
	}
	if before, after = normalized(before), normalized(after); reflect.DeepEqual(before, after) {
		return "", false
	}
	shownBefore, shownAfter := finding.MaskBoth(before, after)
	const header = "--- a\n+++ b\n"
	if text = udiff.Unified("a", "b", toYAML(shownBefore), toYAML(shownAfter)); text != "" {
		return strings.TrimPrefix(text, header), true
	}
	if toYAML(before) == toYAML(after) {
		return "", false // such as 1 and 1.0
	}
	return "@@ only hidden keys differ @@\n", true
}

func toYAML(doc object.Document) string {
	if doc == nil {
		return ""
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(doc) // every value of a document can be written
	_ = encoder.Close()
	return text.String()
}
