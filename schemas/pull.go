package schemas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
)

const crdsPerPage = 100

// Pull reads the kinds that a cluster serves and their schemas, with GET requests only. A group
// version that cannot be read is listed in Unread; the error is for a cluster that tells nothing.
func Pull(ctx context.Context, config *rest.Config, cache Cache) (*Snapshot, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the requests in flight are bounded instead
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	p := &puller{client: client, http: httpClient, cache: cache}
	p.snapshot = Snapshot{Definitions: map[string]json.RawMessage{}, Unread: Unread{}}
	for _, step := range []func(context.Context) error{p.release, p.discover, p.crds, p.openAPI} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.dropUnreadCRDs()
	return &p.snapshot, nil
}

// LiveSet returns the kinds of a snapshot that was just pulled, and so is known to be whole.
func (s *Snapshot) LiveSet() *Set {
	set := s.Set()
	set.Live = true
	return set
}

type puller struct {
	client *discovery.DiscoveryClient
	http   *http.Client
	cache  Cache
	// crdFailure is why the CRDs could not be listed, unless that is for lack of rights.
	crdFailure error

	mu       sync.Mutex
	snapshot Snapshot
}

func (p *puller) request(path string) *rest.Request {
	return p.client.RESTClient().Get().SetHeader("Accept", "application/json").AbsPath(path)
}

// isCut is for a connection that broke within an answer, after which client-go does not try again.
func isCut(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsConnectionReset(err)
}

func getJSON(ctx context.Context, request *rest.Request, into any) error {
	return retry.OnError(retry.DefaultBackoff, isCut, func() error {
		answer := request.Do(ctx)
		if err := answer.Error(); err != nil {
			return err
		}
		text, _ := answer.Raw()
		return utiljson.Unmarshal(text, into)
	})
}

func (p *puller) release(ctx context.Context) (err error) {
	var info version.Info
	if err := getJSON(ctx, p.request("/version"), &info); err != nil {
		return fmt.Errorf("ask for its version: %w", err)
	}
	p.snapshot.Release, err = releaseOf(&info)
	return err
}

func (p *puller) discover(ctx context.Context) error {
	_, lists, err := p.client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for groupVersion, cause := range partial.Groups {
			p.snapshot.Unread[groupVersion.String()] = fmt.Errorf("the cluster's %s API does not answer: %w", groupVersion, cause)
		}
	} else if err != nil {
		return fmt.Errorf("discover its APIs: %w", err)
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				p.snapshot.APIs = append(p.snapshot.APIs, API{
					APIVersion: list.GroupVersion, Kind: resource.Kind, Resource: resource.Name,
					Namespaced: resource.Namespaced, Verbs: slices.Sorted(slices.Values(resource.Verbs)),
				})
			}
		}
	}
	return nil
}

// crds reads the CRDs. For a user who may not, the OpenAPI documents stand in for them.
func (p *puller) crds(ctx context.Context) error {
	pages := pager.New(p.crdPage)
	pages.PageSize = crdsPerPage
	list, _, err := pages.List(ctx, metav1.ListOptions{})
	if err == nil {
		return meta.EachListItem(list, func(crd runtime.Object) error {
			p.snapshot.CRDs = append(p.snapshot.CRDs, crd.(runtime.Unstructured).UnstructuredContent())
			return nil
		})
	}
	if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		p.crdFailure = fmt.Errorf("the cluster's CRDs could not be listed: %w", err)
	}
	return ctx.Err()
}

// crdPage trims each CRD at once, since the pager keeps every page.
func (p *puller) crdPage(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	var page struct {
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []map[string]any `json:"items"`
	}
	request := p.request("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").Param("limit", fmt.Sprint(options.Limit))
	if options.Continue != "" {
		request.Param("continue", options.Continue)
	}
	err := getJSON(ctx, request, &page)
	list := &unstructured.UnstructuredList{}
	list.SetContinue(page.Metadata.Continue)
	for _, crd := range page.Items {
		list.Items = append(list.Items, unstructured.Unstructured{Object: trimCRD(crd)})
	}
	return list, err
}

// dropUnreadCRDs keeps a passing fault from changing a verdict, as OpenAPI tells less than a CRD does.
func (p *puller) dropUnreadCRDs() {
	if p.crdFailure == nil {
		return
	}
	p.snapshot.CRDs = nil
	p.snapshot.APIs = slices.DeleteFunc(p.snapshot.APIs, func(api API) bool {
		if api.isFromCRD() {
			p.snapshot.Unread[api.APIVersion] = p.crdFailure
		}
		return api.isFromCRD()
	})
}
