package apiserver

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// settledKinds are those of which a cluster holds many, and whose rules have become stricter only in a few places.
var settledKinds = []string{
	"CronJob", "DaemonSet", "Deployment", "Ingress", "NetworkPolicy", "PersistentVolumeClaim", "Pod",
	"PodDisruptionBudget", "ReplicaSet", "Service",
}

// unsettled are those places: where the history has a tightening, or where a warning begins with some release.
// A test holds them to the history's examples.
var unsettled = []struct {
	at   place
	when func(site) bool
}{
	{"podMetadata annotations", hasKeyWith(".security.", "pod-deletion-cost")},
	{"container resources.limits|requests", hasKeyWith("hugepages-")},
	{"pod affinity.**.matchExpressions[].values[]", isOddLabelValue},
	{"pod topologySpreadConstraints[].labelSelector.matchExpressions", nil},
	{"pod topologySpreadConstraints[].labelSelector.matchLabels.*", func(at site) bool {
		return len(content.IsLabelKey(at.path.Last().Key)) > 0 || isOddLabelValue(at)
	}},
	{"pod dnsConfig.nameservers[]", isOddAddress},
	{"pod hostAliases[].ip", isOddAddress},
	{"pod hostUsers|overhead|resources", nil},
	{"pod initContainers[].resizePolicy", nil},
	{"pod securityContext.sysctls", nil},
	{"pod tolerations[].operator", isNot("Equal", "Exists")},
	{"pod volumes[].cephfs|ephemeral|flocker|gitRepo|glusterfs|image|quobyte|rbd|scaleIO|storageos", nil},
	{projections + ".serviceAccountToken.path", isOddPath},
	{"CronJob spec.schedule", func(at site) bool { return strings.Contains(at.text(), "TZ") }},
	{"CronJob spec.timeZone", isOddPath},
	{"NetworkPolicy,PodDisruptionBudget spec.**.matchExpressions[].values[]", isOddLabelValue},
	{"NetworkPolicy spec.ingress|egress[].from|to[].ipBlock.cidr", isOddAddress},
	{"NetworkPolicy spec.ingress|egress[].from|to[].ipBlock.except[]", isOddAddress},
	{"PersistentVolumeClaim spec.dataSource|dataSourceRef|selector|volumeAttributesClassName", nil},
	{"Service metadata.annotations", hasKeyWith("topology", "source-ranges")},
	{"Service spec.clusterIPs|loadBalancerSourceRanges[]", isOddAddress},
	{"Service spec.clusterIP", isOddAddress},
	{"Service spec.externalIPs|trafficDistribution", nil},
}

// IsSettled reports whether an object that some release has stored is valid on every later one, and gets no new
// warning there. It is far quicker than a Create. It may be false for an object that is.
func (s *Strategy) IsSettled(stored object.Document) bool {
	places := s.unsettled()
	isSettled := places != nil
	if isSettled {
		places.each(stored, func(when func(site) bool, at site) { isSettled = isSettled && when != nil && !when(at) })
	}
	return isSettled
}

// unsettledIn returns nil for a kind whose objects are never taken for settled.
func unsettledIn(kind schema.GroupVersionKind) func() *tree[func(site) bool] {
	return sync.OnceValue(func() *tree[func(site) bool] {
		if kind.Version != "v1" || !slices.Contains(settledKinds, kind.Kind) || !Scheme().Recognizes(kind) {
			return nil
		}
		places := &tree[func(site) bool]{}
		for _, row := range unsettled {
			for _, steps := range row.at.in(kind, false) {
				places.add(steps, row.when)
			}
		}
		return places
	})
}

func hasKeyWith(parts ...string) func(site) bool {
	return func(at site) bool {
		for key := range object.Field[object.Document](at.value) {
			if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(key, part) }) {
				return true
			}
		}
		return false
	}
}

func isOddPath(at site) bool {
	steps := strings.Split(at.text(), "/")
	return slices.ContainsFunc(steps, func(step string) bool { return step == "" || step[0] == '.' })
}

func isOddAddress(at site) bool {
	if prefix, err := netip.ParsePrefix(at.text()); err == nil {
		return prefix != prefix.Masked() || prefix.Addr().Is4In6()
	}
	address, err := netip.ParseAddr(at.text())
	return at.text() != "None" && (err != nil || address.Is4In6())
}

func isOddLabelValue(at site) bool { return len(content.IsLabelValue(at.text())) > 0 }
