package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
)

// clusterFlags choose a live cluster.
type clusterFlags struct{ kubeconfig, context, requestTimeout string }

func (f *clusterFlags) register(cmd *cobra.Command) {
	f.registerConnection(cmd)
	cmd.Flags().StringVar(&f.context, "context", "", "the kubeconfig context of a live `cluster`")
}

func (f *clusterFlags) registerConnection(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file`, as in kubectl")
	cmd.Flags().StringVar(&f.requestTimeout, "request-timeout", "30s",
		"the longest `time` that one request to a cluster may take; 0 for no limit")
}

// given reports whether the user asked for a live cluster.
func (f *clusterFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

func (f *clusterFlags) finder() (cluster.Kubeconfig, error) {
	timeout, err := clientcmd.ParseTimeout(f.requestTimeout)
	if err != nil || timeout < 0 {
		return cluster.Kubeconfig{}, fmt.Errorf("--request-timeout %s: write a time like 30s or 2m", f.requestTimeout)
	}
	return cluster.Kubeconfig{Path: f.kubeconfig, RequestTimeout: timeout}, nil
}

func (f *clusterFlags) open() (*cluster.Cluster, error) {
	finder, err := f.finder()
	if err != nil {
		return nil, err
	}
	return finder.Open(f.context)
}

func (f *clusterFlags) connect(ctx context.Context, cache schemas.Cache) (*cluster.Connection, error) {
	chosen, err := f.open()
	if err != nil {
		return nil, err
	}
	connection, err := chosen.Connect(ctx, cache)
	if err != nil {
		return nil, incompleteError{fmt.Errorf("%s cannot be read: %w", chosen.Name, err)}
	}
	return connection, nil
}
