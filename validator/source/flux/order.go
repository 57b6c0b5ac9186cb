package flux

import (
	"encoding/json"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm"
)

// A valuesOrder puts a HelmRelease's layers in order. helm-controller takes its valuesFrom in turn, and merges its
// inline values before each targetPath and again at the end. So those win, unless the targetPath writes into a list or
// a map that the merge has shared with them and not copied. Only the same merges can tell where that is.
type valuesOrder struct {
	layers, inlineLayers []helm.Layer
	merged, inline       object.Document
}

func newValuesOrder(inline helm.Layer) *valuesOrder {
	return &valuesOrder{inlineLayers: []helm.Layer{inline}, inline: copyOf(inline.Values)}
}

// merge takes a reference without a targetPath.
func (o *valuesOrder) merge(layer helm.Layer) {
	o.layers, o.merged = append(o.layers, layer), loader.MergeMaps(o.merged, copyOf(layer.Values))
}

// set takes a reference with a targetPath.
func (o *valuesOrder) set(targetPath string, layer helm.Layer) {
	o.layers, o.merged = append(o.all(), layer), loader.MergeMaps(o.merged, o.inline)
	before := fmt.Sprint(o.inline)
	// Any value will do that is not there yet. Rendering reports a path that does not fit.
	_ = strvals.ParseInto(fmt.Sprintf("%s=layer %d", targetPath, len(o.layers)), o.merged)
	if fmt.Sprint(o.inline) != before {
		o.inlineLayers = append(o.inlineLayers, layer)
	}
}

func (o *valuesOrder) all() []helm.Layer { return slices.Concat(o.layers, o.inlineLayers) }

func copyOf(values object.Document) (copied object.Document) {
	text, _ := json.Marshal(values) // a document holds only what JSON can
	_ = json.Unmarshal(text, &copied)
	return copied
}
