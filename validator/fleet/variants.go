package fleet

import (
	"math"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A variant is one document, with what is said of it in some settings.
type variant struct {
	doc      object.Document
	findings map[setting][]finding.Finding
	// common, if set, is a variant of which a bare server says the same in a create.
	common *variant
}

func newVariant(doc object.Document) *variant {
	return &variant{doc: doc, findings: map[setting][]finding.Finding{}}
}

// variantOf returns the one variant of all revisions that send this document.
func (d *dispatch) variantOf(sent object.Document, last *karmada.Revision) *variant {
	var hash uint64
	for revision := last; revision.Step != nil && d.hasMany; revision = revision.Previous {
		if wrote, isSent := revision.Wrote.Get(sent); isSent {
			hash += digest(object.PathStep{}, wrote)
		}
	}
	for _, earlier := range d.variants[hash] {
		if object.Equal(earlier.doc, sent) {
			return earlier
		}
	}
	fresh := newVariant(sent)
	if d.variants[hash] = append(d.variants[hash], fresh); d.hasMany {
		if common, isLess := withoutLabelsAndReplicas(sent); isLess {
			fresh.common = d.variantOf(common, last)
		}
	}
	return fresh
}

func digest(_ object.PathStep, value any) uint64 { return object.Digest(value, digest) }

var labelsPath, replicasPath = object.NewPath("metadata", "labels"), object.NewPath("spec", "replicas")

// withoutLabelsAndReplicas leaves out of a workload what members most often have of their own, as far as it is valid.
// No other rule of a create reads those fields, so deliveries that differ in nothing else are validated once.
func withoutLabelsAndReplicas(doc object.Document) (_ object.Document, isLess bool) {
	ref := object.RefOf(doc)
	if !isAppsWorkload(ref) {
		return doc, false
	}
	if labels, _ := labelsPath.Get(doc); areValidLabels(labels) {
		doc, isLess = labelsPath.Delete(doc), true
	}
	value, _ := replicasPath.Get(doc)
	if replicas, is := value.(int64); is && replicas >= 0 && replicas <= math.MaxInt32 && ref.Kind != "DaemonSet" {
		doc, isLess = replicasPath.Delete(doc), true
	}
	return doc, isLess
}

func isAppsWorkload(ref object.Ref) bool {
	return ref.APIVersion == "apps/v1" && object.PodSpecPath(ref.Kind) != nil
}

func areValidLabels(value any) bool {
	labels, isMap := value.(object.Document)
	for key, label := range labels {
		if text, isText := label.(string); !isText || content.IsLabelKey(key) != nil || content.IsLabelValue(text) != nil {
			return false
		}
	}
	return isMap
}
