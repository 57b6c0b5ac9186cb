package karmada

import (
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"k8s.io/utils/ptr"
)

// policySpec holds the fields that matter here, of all four kinds of policy.
type policySpec struct {
	ResourceSelectors []policyv1alpha1.ResourceSelector `json:"resourceSelectors"`

	OverrideRules []ruleSpec     `json:"overrideRules"`
	TargetCluster affinity       `json:"targetCluster"`
	Overriders    overridersSpec `json:"overriders"`

	Priority           int64                    `json:"priority"`
	PropagateDeps      bool                     `json:"propagateDeps"`
	DependentOverrides []string                 `json:"dependentOverrides"`
	SchedulerName      string                   `json:"schedulerName"`
	Placement          policyv1alpha1.Placement `json:"placement"`

	ActivationPreference        string `json:"activationPreference"`
	ConflictResolution          string `json:"conflictResolution"`
	PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
}

type ruleSpec struct {
	TargetCluster affinity       `json:"targetCluster"`
	Overriders    overridersSpec `json:"overriders"`
}

// overridersSpec has types of our own where Karmada's hold a value as JSON text.
type overridersSpec struct {
	Image       []imageOverrider                          `json:"imageOverrider"`
	Command     []policyv1alpha1.CommandArgsOverrider     `json:"commandOverrider"`
	Args        []policyv1alpha1.CommandArgsOverrider     `json:"argsOverrider"`
	Labels      []policyv1alpha1.LabelAnnotationOverrider `json:"labelsOverrider"`
	Annotations []policyv1alpha1.LabelAnnotationOverrider `json:"annotationsOverrider"`
	Field       []fieldOverrider                          `json:"fieldOverrider"`
	Plaintext   []Patch                                   `json:"plaintext"`
}

// An Operator says what an overrider does.
type Operator = policyv1alpha1.OverriderOperator

// The operators.
const (
	Add     = policyv1alpha1.OverriderOpAdd
	Replace = policyv1alpha1.OverriderOpReplace
	Remove  = policyv1alpha1.OverriderOpRemove
)

// spreadField is what a constraint spreads by, after Karmada's defaulting; empty if that is a label.
func spreadField(field, label string) string {
	if field == "" && label == "" {
		return clusterField
	}
	return field
}

func (s *policySpec) divides() bool {
	scheduling := s.Placement.ReplicaScheduling
	return scheduling != nil && scheduling.ReplicaSchedulingType != policyv1alpha1.ReplicaSchedulingTypeDuplicated
}

// weightPreference is nil if the policy has none.
func (s *policySpec) weightPreference() *policyv1alpha1.ClusterPreferences {
	return ptr.Deref(s.Placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{}).WeightPreference
}

// byCapacity reports whether replicas are divided by the room that members have left.
func (s *policySpec) byCapacity() bool {
	weights := s.weightPreference()
	return s.divides() && (s.Placement.ReplicaScheduling.ReplicaDivisionPreference == "Aggregated" ||
		weights != nil && weights.DynamicWeight != "")
}

// byStaticWeight reports whether replicas are divided by a list of weights, or evenly for lack of one.
func (s *policySpec) byStaticWeight() bool {
	weights := s.weightPreference()
	return s.divides() && !s.byCapacity() && (weights == nil || len(weights.StaticWeightList) > 0)
}
