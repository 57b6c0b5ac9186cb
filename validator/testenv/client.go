package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A Client is one user's access to a server. It is safe for concurrent use.
type Client struct {
	// Config is shared: copy it before changing it.
	Config *rest.Config
	// Kubeconfig is the path of a file whose only context is Context.
	Kubeconfig, Context string

	discovery *discovery.DiscoveryClient
	dynamic   *dynamic.DynamicClient
	resources sync.Map
}

func newClient(t testing.TB, dir, contextName string, config *rest.Config) *Client {
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client := &Client{
		Config: config, Context: contextName,
		discovery: discovery.NewDiscoveryClientForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config),
	}
	client.Kubeconfig = writeKubeconfig(t, dir, contextName, map[string]*Client{contextName: client})
	return client
}

// Kubeconfig writes a file with a context for each client, none of them current, and returns its path.
func Kubeconfig(t testing.TB, contexts map[string]*Client) string {
	t.Helper()
	return writeKubeconfig(t, t.TempDir(), "", contexts)
}

func writeKubeconfig(t testing.TB, dir, current string, contexts map[string]*Client) string {
	file := clientcmdapi.NewConfig()
	file.CurrentContext = current
	for name, client := range contexts {
		file.Clusters[name] = &clientcmdapi.Cluster{
			Server: client.Config.Host, CertificateAuthorityData: client.Config.CAData,
		}
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: client.Config.BearerToken}
		file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	path := filepath.Join(dir, "kubeconfig")
	must(t, clientcmd.WriteToFile(*file, path))
	return path
}

// Get returns the body of the answer to a GET of path, which may have a query.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	return c.discovery.RESTClient().Get().RequestURI(path).DoRaw(ctx)
}

func (c *Client) answers(t testing.TB, paths ...string) func() error {
	return func() error {
		for _, path := range paths {
			if _, err := c.Get(t.Context(), path); err != nil {
				return fmt.Errorf("GET %s: %w", path, err)
			}
		}
		return nil
	}
}

// Resource returns the endpoint for objects like this one, in its namespace or else in "default".
// The error is a NotFound if the server lacks the kind.
func (c *Client) Resource(obj *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	kind := obj.GroupVersionKind()
	resource, err := c.discover(kind)
	if err != nil {
		return nil, err
	}
	endpoint := c.dynamic.Resource(kind.GroupVersion().WithResource(resource.Name))
	if !resource.Namespaced {
		return endpoint, nil
	}
	return endpoint.Namespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)), nil
}

func (c *Client) discover(kind schema.GroupVersionKind) (metav1.APIResource, error) {
	if known, found := c.resources.Load(kind); found {
		return known.(metav1.APIResource), nil
	}
	list, err := c.discovery.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return metav1.APIResource{}, fmt.Errorf("discover %s: %w", kind, err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			c.resources.Store(kind, resource)
			return resource, nil
		}
	}
	return metav1.APIResource{}, apierrors.NewNotFound(schema.GroupResource{Resource: "kind"}, kind.String())
}

// Fixture returns a file of the package's testdata folder, with each old text replaced by the new one after it.
func Fixture(t testing.TB, name string, oldNew ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(insideModule, "testdata", name))
	must(t, err)
	return filled(string(text), oldNew...)
}

func filled(text string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(text)
}

// Objects parses YAML or JSON documents.
func Objects(t testing.TB, manifests string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var obj *unstructured.Unstructured
		err := decoder.Decode(&obj)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if obj != nil {
			objects = append(objects, obj)
		}
	}
}

// Apply creates or updates the objects in manifests, in order, as the field manager "testenv".
// It waits for the kind of a new CRD to be served.
func (c *Client) Apply(t testing.TB, manifests string) {
	t.Helper()
	for _, obj := range Objects(t, manifests) {
		var applyErr error
		Eventually(t, func() error {
			endpoint, err := c.Resource(obj)
			if err == nil {
				_, applyErr = endpoint.Apply(t.Context(), obj.GetName(), obj,
					metav1.ApplyOptions{FieldManager: "testenv", Force: true})
			}
			return err
		})
		if applyErr != nil {
			t.Fatalf("apply %s %s: %v", obj.GetKind(), obj.GetName(), applyErr)
		}
	}
}

// Namespace creates a namespace with a fresh name, and returns that.
func (c *Client) Namespace(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:8])
	c.createNamespace(t, name)
	return name
}

func (c *Client) createNamespace(t testing.TB, name string) {
	c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
}

// As returns a client that acts as a ServiceAccount, which it creates if need be. The account has
// only the rights that the test binds to it.
func (c *Client) As(t testing.TB, namespace, account string) *Client {
	t.Helper()
	c.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %s, name: %s}}", namespace,
		account))
	request := Objects(t, "{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, metadata: {name: "+account+
		"}, spec: {}}")[0]
	accounts := c.dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"})
	granted, err := accounts.Namespace(namespace).Create(t.Context(), request, metav1.CreateOptions{}, "token")
	must(t, err)
	config := rest.CopyConfig(c.Config)
	config.BearerToken, _, err = unstructured.NestedString(granted.Object, "status", "token")
	must(t, err)
	return newClient(t, t.TempDir(), c.Context, config)
}
