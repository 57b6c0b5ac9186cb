package survey

import (
	"path"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	dockershimRemoved schemas.Release = 24
	// firstWithWiderSkew is the first kubelet that may be three releases behind, and not two.
	firstWithWiderSkew schemas.Release = 25
	kubeadmSocket                      = "kubeadm.alpha.kubernetes.io/cri-socket"
)

var nodeInfoPath = object.NewPath("status", "nodeInfo")

// nodeFacts holds what is true of at least one node.
type nodeFacts struct {
	isKubeadms, isVendors, hasMasterLabel, hasControlPlaneLabel, hasControlPlaneTaint bool
}

func (s *Survey) node(node *object.Object) {
	info := object.Field[object.Document](node.Content, "status", "nodeInfo")
	version := object.Field[string](info, "kubeletVersion")
	socket := object.Field[string](node.Content, "metadata", "annotations", kubeadmSocket)
	labels := object.Field[object.Document](node.Content, "metadata", "labels")
	s.locked(func() {
		facts := &s.nodes
		facts.isKubeadms = facts.isKubeadms || socket != ""
		facts.isVendors = facts.isVendors || strings.ContainsAny(version, "+-") // v1.21.2+k3s1, v1.21.2-eks-0389ca3
		facts.hasMasterLabel = facts.hasMasterLabel || labels[masterRole] != nil
		facts.hasControlPlaneLabel = facts.hasControlPlaneLabel || labels[controlPlaneRole] != nil
		facts.hasControlPlaneTaint = facts.hasControlPlaneTaint ||
			slices.ContainsFunc(object.Field[[]any](node.Content, "spec", "taints"), hasKey(controlPlaneRole))
	})
	kubelet, err := schemas.ParseRelease(version)
	if err != nil {
		return // no kubelet has registered it yet
	}
	newest := kubelet + 2
	if kubelet >= firstWithWiderSkew {
		newest++
	}
	// A node that is too far behind already must catch up before the control plane moves again.
	s.add(node, max(newest, s.today.Release)+1, finding.KubeletSkew.At(nodeInfoPath.Child("kubeletVersion"),
		"a kubelet of %s is supported only by API servers up to %s", kubelet, newest).
		WithHint("upgrade the node before the control plane leaves %s, and keep it in step from there",
			max(newest, s.today.Release)))
	// A later kubelet that reports Docker reaches it through cri-dockerd.
	if strings.HasPrefix(object.Field[string](info, "containerRuntimeVersion"), "docker://") &&
		kubelet < dockershimRemoved && !strings.Contains(socket, "cri-dockerd") {
		s.add(node, dockershimRemoved, finding.Dockershim.At(nodeInfoPath.Child("containerRuntimeVersion"),
			"it runs Docker Engine, and dockershim was removed in Kubernetes %s", dockershimRemoved).
			WithHint("move it to containerd, CRI-O or cri-dockerd before its kubelet is upgraded to %s", dockershimRemoved))
	}
}

// shimSocket is silent on later clusters, where cri-dockerd may listen at the same path.
func (s *Survey) shimSocket(obj *object.Object, volume object.Document, at func() object.Path) {
	if s.today.Release < dockershimRemoved &&
		path.Base(object.Field[string](volume, "hostPath", "path")) == "dockershim.sock" {
		s.add(obj, dockershimRemoved, finding.Dockershim.At(at().Child("hostPath", "path"),
			"it mounts the socket of dockershim, which was removed in Kubernetes %s", dockershimRemoved).
			WithHint("mount the socket of the nodes' new runtime"))
	}
}

func hasKey(key string) func(any) bool {
	return func(item any) bool { return object.Field[string](item, "key") == key }
}
