package apiserver

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// The default of the server's --service-node-port-range.
const (
	lowestNodePort  = 30000
	highestNodePort = 32767
)

// A serviceStore is the server's storage layer for Services, which fills in addresses
// and ports before validation. It stands for an empty dual-stack cluster with any range.
type serviceStore struct {
	mu    sync.Mutex
	rest  *servicestorage.REST
	ports nodePorts
}

var services = sync.OnceValues(func() (store *serviceStore, err error) {
	store = &serviceStore{}
	noStorage := generic.RESTOptions{
		StorageConfig: &storagebackend.ConfigForResource{}, ResourcePrefix: "services",
		Decorator: func(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error),
			func() runtime.Object, func() runtime.Object, storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return nil, func() {}, nil
		},
	}
	store.rest, _, _, err = servicestorage.NewREST(noStorage, core.IPv4Protocol, map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: anyAddress{next: net.ParseIP(standInIPv4)},
		core.IPv6Protocol: anyAddress{next: net.ParseIP(standInIPv6)},
	}, &store.ports, nil, nil, nil)
	return store, err
})

func (s *Strategy) prepareService(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	store, err := services()
	if service, isService := obj.(*core.Service); err == nil && isService {
		err = store.allocate(ctx, service, old)
	}
	if err == nil {
		return s.prepareByStrategy(ctx, obj, old)
	}
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsInvalid(err) {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	var errs field.ErrorList
	for _, cause := range status.ErrStatus.Details.Causes {
		// The message is "type: value: detail".
		parts := strings.SplitN(cause.Message, ": ", 3)
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: cause.Field, BadValue: field.OmitValueType{},
			Detail: parts[len(parts)-1]})
	}
	return errs
}

func (s *serviceStore) allocate(ctx context.Context, service *core.Service, old runtime.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ports = nodePorts{requested: []int{int(service.Spec.HealthCheckNodePort)}}
	for _, port := range service.Spec.Ports {
		s.ports.requested = append(s.ports.requested, int(port.NodePort))
	}
	before, isUpdate := old.(*core.Service)
	if !isUpdate {
		_, err := s.rest.BeginCreate(ctx, service, &metav1.CreateOptions{})
		return err
	}
	s.ports.taken = []int{int(before.Spec.HealthCheckNodePort)}
	for _, port := range before.Spec.Ports {
		s.ports.taken = append(s.ports.taken, int(port.NodePort))
	}
	_, err := s.rest.BeginUpdate(ctx, service, before, &metav1.UpdateOptions{})
	return err
}

// The stand-ins for the addresses that a server picks, which are unlike any that a manifest pins.
const (
	standInIPv4 = "198.18.255.254"
	standInIPv6 = "2001:2::fffe"
)

func isAllocated(value any) bool { return value == standInIPv4 || value == standInIPv6 }

type anyAddress struct {
	ipallocator.Interface
	next net.IP
}

func (anyAddress) Allocate(net.IP) error           { return nil }
func (anyAddress) Release(net.IP) error            { return nil }
func (a anyAddress) AllocateNext() (net.IP, error) { return a.next, nil }

// nodePorts hands out the ports of one Service.
type nodePorts struct {
	portallocator.Interface
	requested, taken []int
}

func (p *nodePorts) Allocate(port int) error {
	if slices.Contains(p.taken, port) {
		return portallocator.ErrAllocated
	}
	p.taken = append(p.taken, port)
	return nil
}

func (p *nodePorts) AllocateNext() (int, error) {
	port := highestNodePort
	for slices.Contains(p.requested, port) || slices.Contains(p.taken, port) {
		port--
	}
	return port, p.Allocate(port)
}

func (*nodePorts) Release(int) error { return nil }

// nodePortPaths returns where a Service holds, or could hold, a node port.
func nodePortPaths(doc object.Document) []object.Path {
	paths := []object.Path{object.NewPath("spec", "healthCheckNodePort")}
	for i := range object.Field[[]any](doc, "spec", "ports") {
		paths = append(paths, object.NewPath("spec", "ports").Item(i).Child("nodePort"))
	}
	return paths
}

func (o *Outcome) nodePortWarnings() (findings []finding.Finding) {
	if _, isService := o.obj.(*core.Service); !isService {
		return nil
	}
	for _, path := range nodePortPaths(o.doc) {
		value, _ := path.Get(o.doc)
		if port, _ := value.(int64); port != 0 && (port < lowestNodePort || port > highestNodePort) {
			findings = append(findings, finding.NodePortRange.At(path, "%s is %d, outside the default range %d-%d", path.Name(),
				port, lowestNodePort, highestNodePort).
				WithHint("pick a port in that range, unless the cluster sets --service-node-port-range"))
		}
	}
	return findings
}

// Allocated returns the fields of the Stored form whose values are stand-ins for what a server picks.
func (o *Outcome) Allocated() []object.Path {
	if _, isService := o.obj.(*core.Service); !isService {
		return nil
	}
	picked := append(nodePortPaths(o.doc), object.NewPath("spec", "ipFamilies"))
	if object.Field[string](o.doc, "spec", "clusterIP") == "" {
		picked = append(picked, object.NewPath("spec", "clusterIP"), object.NewPath("spec", "clusterIPs"))
	}
	return slices.DeleteFunc(picked, func(path object.Path) bool {
		written, _ := path.Get(o.doc)
		return written != nil && written != int64(0)
	})
}
