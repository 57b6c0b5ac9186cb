package worker

import (
	"bytes"
	"maps"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Helm 3 runs templates as Helm 4 does, but gives them other values. A test holds this file to the real one.

const helm3Version = "v3.19.0"

// keepFirstDocuments leaves each chart the values that Helm 3 reads of its values.yaml.
func keepFirstDocuments(c *chart.Chart) {
	for _, file := range c.Raw {
		if file.Name == chartutil.ValuesfileName && bytes.Contains(file.Data, []byte("\n---")) {
			c.Values = map[string]any{}
			_ = yaml.Unmarshal(file.Data, &c.Values) // all of it has been loaded
		}
	}
	for _, sub := range c.Dependencies() {
		keepFirstDocuments(sub)
	}
}

// coalesceAsHelm3 keeps the nulls among a chart's defaults, which Helm 4 drops. So it has Helm 4 only merge, one
// chart at a time, and deletes in between.
func coalesceAsHelm3(c *chart.Chart, given map[string]any) (common.Values, error) {
	values, err := util.MergeValues(&chart.Chart{Metadata: c.Metadata, Values: c.Values}, given)
	if err != nil {
		return nil, err
	}
	defaults, bare := maps.Clone(c.Values), &chart.Chart{Metadata: c.Metadata}
	for _, sub := range c.Dependencies() {
		if bare.AddDependency(&chart.Chart{Metadata: sub.Metadata}); defaults[sub.Name()] != nil {
			defaults[sub.Name()] = nil // the nulls below it are for the subchart
		}
	}
	dropNulls(values, defaults, given)
	if values, err = util.MergeValues(bare, values); err != nil { // which hands down the globals
		return nil, err
	}
	for _, sub := range c.Dependencies() {
		own, err := coalesceAsHelm3(sub, object.Field[map[string]any](values[sub.Name()]))
		if values[sub.Name()] = map[string]any(own); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// dropNulls deletes each null that is given in place of a default.
func dropNulls(values, defaults, given map[string]any) {
	for key, value := range given {
		if own, has := defaults[key]; has && value == nil {
			delete(values, key)
		} else if fields, isMap := value.(map[string]any); isMap {
			dropNulls(object.Field[map[string]any](values[key]), object.Field[map[string]any](own), fields)
		}
	}
}
