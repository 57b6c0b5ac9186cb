package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fleetvet/fleetvet/schemas"
)

var crds = Resource{
	GroupVersionResource: schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	},
	Kind: "CustomResourceDefinition",
}

// Connect asks the cluster for its APIs and their schemas. A group version that cannot be
// read is listed in the snapshot's Unread; the error is for a cluster that tells nothing.
func (c *Cluster) Connect(ctx context.Context, cache schemas.Cache) (*Connection, error) {
	var info version.Info
	if err := schemas.Getter(c.getWhole).JSON(ctx, "/version", &info); err != nil {
		return nil, fmt.Errorf("ask for its version: %w", err)
	}
	release, err := schemas.ReleaseOf(&info)
	if err != nil {
		return nil, err
	}
	connection, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := connection.Snapshot
	snapshot.GitVersion = info.GitVersion
	snapshot.Release, snapshot.Definitions, snapshot.Unread = release, map[string]json.RawMessage{}, schemas.Unread{}
	for version, cause := range connection.unanswered {
		snapshot.Unread[version.String()] = fmt.Errorf("the cluster's %s API does not answer: %w", version, cause)
	}
	_, crdErr := c.list(ctx, listing{resource: crds, pageSize: smallPage}, seenObjects{}, func(crd item) {
		snapshot.AddCRD(crd.content)
	})
	if err := cmp.Or(ctx.Err(), snapshot.ReadOpenAPI(ctx, c.getWhole, cache)); err != nil {
		return nil, err
	}
	// For a user who may not read CRDs, OpenAPI stands in. It tells less, so a passing fault must not lead to that.
	if crdErr != nil && !apierrors.IsForbidden(crdErr) && !apierrors.IsNotFound(crdErr) {
		snapshot.DropCRDs(fmt.Errorf("the cluster's CRDs could not be listed: %w", crdErr))
	}
	connection.Schemas = snapshot.LiveSet()
	return connection, nil
}
