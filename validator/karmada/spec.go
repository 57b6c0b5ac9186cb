package karmada

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// policySpec holds the fields that matter here, of all four kinds of policy.
type policySpec struct {
	ResourceSelectors []selectorSpec `json:"resourceSelectors"`

	OverrideRules []ruleSpec     `json:"overrideRules"`
	TargetCluster *affinity      `json:"targetCluster"`
	Overriders    overridersSpec `json:"overriders"`

	Priority           int64         `json:"priority"`
	Preemption         string        `json:"preemption"`
	PropagateDeps      bool          `json:"propagateDeps"`
	DependentOverrides []string      `json:"dependentOverrides"`
	SchedulerName      string        `json:"schedulerName"`
	Placement          placementSpec `json:"placement"`

	ActivationPreference        string `json:"activationPreference"`
	ConflictResolution          string `json:"conflictResolution"`
	PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
}

type selectorSpec struct {
	APIVersion    string                `json:"apiVersion"`
	Kind          string                `json:"kind"`
	Namespace     string                `json:"namespace"`
	Name          string                `json:"name"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector"`
}

type ruleSpec struct {
	TargetCluster *affinity      `json:"targetCluster"`
	Overriders    overridersSpec `json:"overriders"`
}

type overridersSpec struct {
	Image       []imageOverrider `json:"imageOverrider"`
	Command     []commandSpec    `json:"commandOverrider"`
	Args        []commandSpec    `json:"argsOverrider"`
	Labels      []metadataSpec   `json:"labelsOverrider"`
	Annotations []metadataSpec   `json:"annotationsOverrider"`
	Field       []fieldOverrider `json:"fieldOverrider"`
	Plaintext   []Patch          `json:"plaintext"`
}

type commandSpec struct {
	ContainerName string   `json:"containerName"`
	Operator      Operator `json:"operator"`
	Value         []string `json:"value"`
}

type metadataSpec struct {
	Operator Operator          `json:"operator"`
	Value    map[string]string `json:"value"`
}

// An Operator says what an overrider does.
type Operator string

// The operators.
const (
	Add     Operator = "add"
	Replace Operator = "replace"
	Remove  Operator = "remove"
)

type placementSpec struct {
	ClusterAffinity    *affinity           `json:"clusterAffinity"`
	ClusterAffinities  []*affinity         `json:"clusterAffinities"`
	ClusterTolerations []corev1.Toleration `json:"clusterTolerations"`
	SpreadConstraints  []spreadConstraint  `json:"spreadConstraints"`
	ReplicaScheduling  *replicaScheduling  `json:"replicaScheduling"`
}

type spreadConstraint struct {
	Field     string `json:"spreadByField"`
	Label     string `json:"spreadByLabel"`
	MinGroups int    `json:"minGroups"`
	MaxGroups int    `json:"maxGroups"`
}

// field is what the constraint spreads by, after Karmada's defaulting; empty if that is a label.
func (c spreadConstraint) field() string {
	if c.Field == "" && c.Label == "" {
		return clusterField
	}
	return c.Field
}

type replicaScheduling struct {
	Type       string `json:"replicaSchedulingType"`
	Preference string `json:"replicaDivisionPreference"`
	Weights    *struct {
		Dynamic string `json:"dynamicWeight"`
		Static  []struct {
			TargetCluster *affinity `json:"targetCluster"`
			Weight        int64     `json:"weight"`
		} `json:"staticWeightList"`
	} `json:"weightPreference"`
}

func (r *replicaScheduling) divides() bool { return r != nil && r.Type != "Duplicated" }

// byCapacity reports whether replicas are divided by the room that members have left.
func (r *replicaScheduling) byCapacity() bool {
	return r.divides() && (r.Preference == "Aggregated" || r.Weights != nil && r.Weights.Dynamic != "")
}

// byStaticWeight reports whether replicas are divided by a list of weights, or evenly for lack of one.
func (r *replicaScheduling) byStaticWeight() bool {
	return r.divides() && !r.byCapacity() && (r.Weights == nil || len(r.Weights.Static) > 0)
}
