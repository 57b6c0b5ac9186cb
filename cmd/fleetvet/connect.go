package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/fleetvet/fleetvet/schemas"
)

// clusterFlags choose a live cluster.
type clusterFlags struct{ kubeconfig, context string }

func (f *clusterFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file`, as in kubectl")
	cmd.Flags().StringVar(&f.context, "context", "", "the kubeconfig context of a live `cluster`")
}

// given reports whether the user asked for a live cluster.
func (f *clusterFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

func (f *clusterFlags) pull(ctx context.Context, cache schemas.Cache) (*schemas.Snapshot, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context}).ClientConfig()
	if err != nil {
		return nil, err
	}
	snapshot, err := schemas.Pull(ctx, config, cache)
	if err != nil {
		return nil, incompleteError{fmt.Errorf("cluster at %s: %w", config.Host, err)}
	}
	return snapshot, nil
}
