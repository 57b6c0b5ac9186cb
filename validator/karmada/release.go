package karmada

import (
	"cmp"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
)

// A Release is a minor version of Karmada 1, as its last patch behaves. Zero stands for [Newest].
type Release int

// The releases that are known. The newest is the one whose code is imported.
const (
	Oldest Release = 12
	Newest Release = 19
)

// The table of all that differs between releases: each entry is the first release that has the behaviour.
const (
	// failsPerMember goes on to the other members after an override has failed on one.
	failsPerMember Release = 13
	// trimsLuaStrings takes string.gsub and string.rep from scripts.
	trimsLuaStrings Release = 13
	// revisesDuplicated writes the scheduled replicas into a workload that is not divided, too.
	revisesDuplicated Release = 14
	// skipsDeletedMembers schedules nothing to a Cluster that is being deleted.
	skipsDeletedMembers Release = 14
	// addsNoTolerations no longer gives each policy tolerations of the NoExecute taints not-ready and unreachable.
	addsNoTolerations Release = 15
	// keepsUnservedMembers leaves a bound template on a member that has stopped listing its API.
	keepsUnservedMembers Release = 15
	// checksStatePreservation refuses an illegal aliasLabelName.
	checksStatePreservation Release = 15
	// readsNullAsEmpty takes a null label or annotation for "", and no longer loses the whole map over it.
	readsNullAsEmpty Release = 15
	// dividesByWebster no longer rounds shares down and gives the rest to the heaviest members.
	dividesByWebster Release = 16
	// withholdsEmptyWorkloads sends nowhere a workload that has no replicas, if its pods make demands.
	withholdsEmptyWorkloads Release = 16
	// checksSelectorNamespace refuses a namespaced policy that selects in another namespace.
	checksSelectorNamespace Release = 17
	// matchesAnyZone takes a member with one of the zones of an In test, not only one with no other zone.
	matchesAnyZone Release = 18
	// checksTolerationOperators refuses Lt and Gt.
	checksTolerationOperators Release = 18
	// checksEmptyFieldOverriders refuses a fieldOverrider with neither json nor yaml.
	checksEmptyFieldOverriders Release = 18
	// dropsOldPurgeModes refuses the keys of formerPurgeModes.
	dropsOldPurgeModes Release = 19
)

var formerPurgeModes = map[string]string{"Graciously": "Gracefully", "Immediately": "Directly"}

// interpretedSince holds the kinds that got their native code or bundled scripts after the oldest release.
var interpretedSince = map[schema.GroupKind]Release{
	{Group: "apps.kruise.io", Kind: "SidecarSet"}:       15,
	{Group: "apps.kruise.io", Kind: "UnitedDeployment"}: 15,
	{Group: "apps", Kind: "ReplicaSet"}:                 16,
	{Group: "kubeflow.org", Kind: "Notebook"}:           16,
	{Group: "kubeflow.org", Kind: "PyTorchJob"}:         16,
	{Group: "kubeflow.org", Kind: "TFJob"}:              16,
	{Group: "ray.io", Kind: "RayJob"}:                   16,
	{Group: "ray.io", Kind: "RayService"}:               17,
}

// An Addition is a kind, a field or a value that Karmada's API has from some release on.
type Addition struct {
	Since Release
	// Kind stands for its cluster-wide twin too.
	APIVersion, Kind string
	// Field is empty for the whole kind, and has "[]" for the items of a list.
	Field, Value string
}

// Additions lists them by release. They also tell the release of a running control plane.
var Additions = []Addition{
	{13, policyAPI, "PropagationPolicy", "spec.schedulePriority", ""},
	{14, policyAPI, "ClusterTaintPolicy", "", ""},
	{15, policyAPI, "PropagationPolicy", "spec.failover.cluster", ""},
	{15, policyAPI, "PropagationPolicy", "spec.failover.application.purgeMode", "Gracefully"},
	{15, policyAPI, "PropagationPolicy", "spec.failover.application.purgeMode", "Directly"},
	{15, configAPI, "ResourceInterpreterCustomization", "spec.customizations.componentResource", ""},
	{17, policyAPI, "PropagationPolicy", "spec.placement.workloadAffinity", ""},
	{18, policyAPI, "PropagationPolicy", "spec.placement.clusterAffinities[].overflowAffinities", ""},
	{19, "work.karmada.io/v1alpha2", "ResourceBinding", "spec.clusters[].components", ""},
}

// ParseRelease reads "1.15" or "v1.15.3".
func ParseRelease(text string) (Release, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 || parsed.Minor() < uint(Oldest) || parsed.Minor() > uint(Newest) {
		return 0, fmt.Errorf("%q is not a known release of Karmada: use one from %s to %s", text, Oldest, Newest)
	}
	return Release(parsed.Minor()), nil
}

func (r Release) String() string { return "1." + strconv.Itoa(int(cmp.Or(r, Newest))) }

func (r Release) has(since Release) bool { return cmp.Or(r, Newest) >= since }

func (r Release) interpreterOptions() interpreter.Options {
	return interpreter.Options{
		HasWholeStringLibrary: !r.has(trimsLuaStrings),
		Lacks:                 func(kind schema.GroupVersionKind) bool { return !r.has(interpretedSince[kind.GroupKind()]) },
	}
}
