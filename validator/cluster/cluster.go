// Package cluster reads the objects of a live cluster, and its records of what was applied.
// It sends nothing but GET requests.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth-provider entries that kubectl knows
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ErrNoCluster means that no kubeconfig names a cluster, and that this is not a pod in one.
var ErrNoCluster = errors.New("no cluster is configured: give --kubeconfig, or set KUBECONFIG")

// A Kubeconfig finds clusters by kubectl's rules.
type Kubeconfig struct {
	// Path is the only file to read. If it is empty, $KUBECONFIG applies, then ~/.kube/config,
	// then the pod's ServiceAccount.
	Path string
	// RequestTimeout limits each request, from its sending to its last byte. Zero is no limit.
	RequestTimeout time.Duration
}

// A Cluster is an API server to read from. It is safe for concurrent use.
type Cluster struct {
	// Name is what reports call the cluster.
	Name string
	// Namespace is the default namespace of the context, if it has one.
	Namespace string

	// config makes clients that send only GETs, retry, and share this cluster's bound on requests in flight.
	config, unguarded *rest.Config
	timeout           time.Duration
	client            *http.Client
	address           string
}

func (k Kubeconfig) loader(contextName string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.Path
	rules.MigrationRules = nil // they would write to the user's home
	rules.WarnIfAllMissing = false
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: contextName})
}

// Contexts returns the names of all contexts, sorted. It is an error if there is none.
func (k Kubeconfig) Contexts() ([]string, error) {
	file, err := k.loader("").RawConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	if len(file.Contexts) == 0 {
		return nil, ErrNoCluster
	}
	return contextsOf(file), nil
}

func contextsOf(file clientcmdapi.Config) []string { return slices.Sorted(maps.Keys(file.Contexts)) }

// Open returns the cluster of a context, or of the current one for "". It makes no connection.
func (k Kubeconfig) Open(contextName string) (*Cluster, error) {
	loader := k.loader(contextName)
	file, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	name, known := cmp.Or(contextName, file.CurrentContext), strings.Join(contextsOf(file), ", ")
	if name != "" && file.Contexts[name] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q; it has %s", name, cmp.Or(known, "none"))
	}
	config, err := loader.ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err) && name != "":
		return nil, fmt.Errorf("context %q names no cluster that the kubeconfig has", name)
	case clientcmd.IsEmptyConfig(err) && known != "":
		return nil, fmt.Errorf("the kubeconfig has no current context: give --context one of %s", known)
	case clientcmd.IsEmptyConfig(err):
		return nil, ErrNoCluster
	case err != nil:
		return nil, fmt.Errorf("context %q: %w", name, err)
	}
	opened, err := New(cmp.Or(name, "in-cluster"), config, k.RequestTimeout)
	if err == nil {
		opened.Namespace, _, err = loader.Namespace()
	}
	return opened, err
}

// New returns the cluster behind config, with a limit on each request's time unless that is zero.
func New(name string, config *rest.Config, requestTimeout time.Duration) (*Cluster, error) {
	guarded := rest.CopyConfig(config)
	guarded.QPS = -1 // the requests in flight are bounded instead
	guarded.UserAgent = "fleetvet"
	guarded.WarningHandler = rest.NoWarnings{} // they are about the versions that we list by
	slots := make(chan struct{}, requestsInFlight)
	guarded.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &reader{next: next, slots: slots, timeout: requestTimeout}
	})
	client, err := rest.HTTPClientFor(guarded)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	address, _, err := rest.DefaultServerUrlFor(guarded)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	return &Cluster{
		Name: name, config: guarded,
		unguarded: config, timeout: requestTimeout, client: client, address: strings.TrimSuffix(address.String(), "/"),
	}, nil
}

// Credentials returns a config with none of this package's limits, for a client that must watch or post.
func (c *Cluster) Credentials() *rest.Config {
	config := rest.CopyConfig(c.config)
	config.WrapTransport = c.unguarded.WrapTransport
	return config
}

// Member returns a member of this Karmada control plane, reached through its cluster proxy.
func (c *Cluster) Member(name string) (*Cluster, error) {
	config := rest.CopyConfig(c.unguarded)
	config.Host = c.address + "/apis/cluster.karmada.io/v1alpha1/clusters/" + name + "/proxy"
	return New(name, config, c.timeout)
}
