package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
)

const (
	deprecatedAPIsMetric = "apiserver_requested_deprecated_apis"
	longestMetricLine    = 1 << 20
)

var errNoMetrics = errors.New("the answer is not an API server's metrics")

// RequestedAPIs returns the deprecated APIs, of the kinds that a filter picks, that the server which answers has
// been asked for since it started. It leaves out each resource's preferred version: controllers and scans ask for that.
func (a *Connection) RequestedAPIs(ctx context.Context, filter Filter) (requested []schemas.API, err error) {
	var resources []schema.GroupVersionResource
	if err := a.getWhole(ctx, "/metrics", func(answer *http.Response) (err error) {
		resources, err = requestedResources(bufio.NewScanner(answer.Body))
		return err
	}); err != nil {
		return nil, err
	}
	for kind := range a.Schemas.Kinds() {
		api := kind.API
		resource := api.GroupVersionKind().GroupVersion().WithResource(api.Resource)
		isPreferred := slices.ContainsFunc(a.Resources, func(r Resource) bool { return r.GroupVersionResource == resource })
		if !slices.Contains(resources, resource) || isPreferred {
			continue
		}
		named, isListable := a.versions[api.GroupVersionKind()]
		if !isListable {
			named = Resource{GroupVersionResource: resource, Kind: api.Kind}
		}
		if len(filter.SelectKinds)+len(filter.IgnoreKinds) == 0 || filter.wantsKind(named) {
			requested = append(requested, api)
		}
	}
	return requested, nil
}

// requestedResources parses only the lines of the one metric, out of megabytes.
func requestedResources(lines *bufio.Scanner) (resources []schema.GroupVersionResource, _ error) {
	var wanted bytes.Buffer
	isAPIServers := false
	lines.Buffer(nil, longestMetricLine)
	for lines.Scan() {
		isAPIServers = isAPIServers || bytes.HasPrefix(lines.Bytes(), []byte("apiserver_"))
		if bytes.HasPrefix(lines.Bytes(), []byte(deprecatedAPIsMetric+"{")) {
			wanted.WriteString(lines.Text() + "\n")
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	if err != nil || !isAPIServers {
		return nil, errNoMetrics
	}
	for _, sample := range families[deprecatedAPIsMetric].GetMetric() {
		labels := map[string]string{}
		for _, label := range sample.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		resources = append(resources,
			schema.GroupVersionResource{Group: labels["group"], Version: labels["version"], Resource: labels["resource"]})
	}
	return resources, nil
}
