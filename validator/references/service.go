package references

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	selectorPath = object.NewPath("spec", "selector")
	portsPath    = object.NewPath("spec", "ports")
)

type serviceFacts struct {
	// selector is empty if the Service has none, or if no pod template can show what it selects.
	selector []label
	ports    []servicePort
	// hasAnyPort is set if the ports are not known, or do not matter.
	hasAnyPort bool
	// allocations are the node ports and cluster IPs that it names.
	allocations []allocation
	// hasNodePorts and hasClusterIP say that its type has those, named or not.
	hasNodePorts, hasClusterIP bool
}

type servicePort struct {
	name, protocol string
	number         int32
	target         intstr.IntOrString
	namesNodePort  bool
}

// An allocation is a value that only one Service of a cluster can have.
type allocation struct {
	// value is such as "node port 30080".
	value string
	path  object.Path
}

func readService(obj *object.Object, uncertain uncertainFields) *serviceFacts {
	spec := obj.Content["spec"]
	kind := cmp.Or(object.Field[string](spec, "type"), "ClusterIP")
	s := &serviceFacts{hasNodePorts: kind == "NodePort" || kind == "LoadBalancer"}
	s.hasClusterIP = s.hasNodePorts || kind == "ClusterIP"
	arePortsUncertain := uncertain.touch(portsPath)
	for i, port := range object.Field[[]any](spec, "ports") {
		own := servicePort{
			name: object.Field[string](port, "name"), protocol: protocolOf(port), number: portAt(port, "port").IntVal,
		}
		if !arePortsUncertain {
			own.target = portAt(port, "targetPort")
		}
		own.namesNodePort = object.Field[any](port, "nodePort") != nil
		if number := object.Field[int64](port, "nodePort"); number > 0 && s.hasNodePorts {
			s.allocateNodePort(number, portsPath.Item(i).Child("nodePort"))
		}
		s.ports, s.hasAnyPort = append(s.ports, own), s.hasAnyPort || own.number == 0 || !isLiteral(own.name)
	}
	s.hasAnyPort = s.hasAnyPort || s.ports == nil || !s.hasClusterIP || arePortsUncertain
	if number := object.Field[int64](spec, "healthCheckNodePort"); number > 0 && kind == "LoadBalancer" {
		s.allocateNodePort(number, object.NewPath("spec", "healthCheckNodePort"))
	}
	if !s.hasClusterIP {
		return s
	}
	if ip := object.Field[string](spec, "clusterIP"); ip != "" && ip != "None" {
		s.allocateIP(ip, object.NewPath("spec", "clusterIP"))
	}
	for i, ip := range object.Field[[]any](spec, "clusterIPs") {
		s.allocateIP(object.Field[string](ip), object.NewPath("spec", "clusterIPs").Item(i))
	}
	selector, isKnown := labelsIn(object.Field[any](spec, "selector"))
	if isKnown && !uncertain.touch(selectorPath) && slices.ContainsFunc(selector, label.isFromTemplate) {
		s.selector = selector
	}
	return s
}

func protocolOf(port any) string { return cmp.Or(object.Field[string](port, "protocol"), "TCP") }

func (s *serviceFacts) allocateNodePort(number int64, path object.Path) {
	s.allocations = append(s.allocations, allocation{"node port " + strconv.FormatInt(number, 10), path})
}

func (s *serviceFacts) allocateIP(text string, path object.Path) {
	if ip, err := netip.ParseAddr(text); err == nil {
		s.allocations = append(s.allocations, allocation{"cluster IP " + ip.String(), path})
	}
}

func (s *serviceFacts) hasPort(port intstr.IntOrString) bool {
	return s.hasAnyPort || slices.ContainsFunc(s.ports, func(own servicePort) bool {
		return port == intstr.FromInt32(own.number) || port == intstr.FromString(own.name)
	})
}
