package karmada

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/fleetvet/fleetvet/validator/object"
)

// The properties of a member that policies can select and spread by.
const (
	providerField = "provider"
	regionField   = "region"
	zoneField     = "zone"
	clusterField  = "cluster"
)

// formerTolerations are what older releases add to every propagation policy.
var formerTolerations = []corev1.Toleration{
	{Key: "cluster.karmada.io/not-ready", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: "cluster.karmada.io/unreachable", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
}

// A Member is one cluster of a fleet.
type Member struct {
	Name string
	// Index is the member's place in [Fleet.Members].
	Index int
	// Version is the Kubernetes version that the member reports, such as v1.29.4-eks-036c24b; empty if unknown.
	Version string
	// Cluster is nil for a member that is known only from the policies.
	Cluster *object.Object

	// alias is the name that policies know the member by; empty for a stand-in that is not named.
	alias      string
	standIn    bool
	labels     labelMap
	properties map[string][]string
	taints     []corev1.Taint
	deleted    bool
	// absentLabels are the keys that a stand-in was made to lack.
	absentLabels []string
}

func newMember(cluster *object.Object) *Member {
	spec := fields(cluster.Content, "spec")
	member := &Member{
		Name: cluster.Ref.Name, alias: cluster.Ref.Name, Cluster: cluster,
		Version:    text(cluster.Content, "status", "kubernetesVersion"),
		labels:     fields(cluster.Content, "metadata", "labels"),
		properties: map[string][]string{zoneField: texts(spec, "zones")},
		deleted:    text(cluster.Content, "metadata", "deletionTimestamp") != "",
	}
	for _, property := range []string{providerField, regionField, zoneField} {
		if value := text(spec, property); value != "" {
			member.properties[property] = append(member.properties[property], value)
		}
	}
	for _, taint := range items(spec, "taints") {
		effect := corev1.TaintEffect(text(taint, "effect"))
		if effect == corev1.TaintEffectNoSchedule || effect == corev1.TaintEffectNoExecute {
			member.taints = append(member.taints,
				corev1.Taint{Key: text(taint, "key"), Value: text(taint, "value"), Effect: effect})
		}
	}
	return member
}

// Lists reports whether the member's status lists the kind. Without any such list, known is false.
func (m *Member) Lists(apiVersion, kind string) (listed, known bool) {
	if m.Cluster == nil {
		return false, false
	}
	groups := items(m.Cluster.Content, "status", "apiEnablements")
	return slices.ContainsFunc(groups, func(group any) bool {
		return text(group, "groupVersion") == apiVersion &&
			slices.ContainsFunc(items(group, "resources"), func(resource any) bool { return text(resource, "kind") == kind })
	}), len(groups) > 0
}

func (m *Member) toleratedBy(tolerations []corev1.Toleration) bool {
	return !slices.ContainsFunc(m.taints, func(taint corev1.Taint) bool {
		return !slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
			return toleration.ToleratesTaint(klog.Logger{}, &taint, false)
		})
	})
}

// labelMap lets a selector read labels straight from a document.
type labelMap object.Document

func (l labelMap) Has(key string) bool {
	_, found := l[key]
	return found
}

func (l labelMap) Get(key string) string { return text(l[key]) }

func (l labelMap) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }
