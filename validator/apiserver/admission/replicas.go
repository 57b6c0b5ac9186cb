package admission

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/object"
)

// scalers are the kinds that scale a workload, each with its field for the least replicas and that field's default.
var scalers = []struct {
	kind  schema.GroupKind
	field string
	least int64
}{
	{schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}, "minReplicas", 1},
	{schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}, "minReplicaCount", 0},
}

// leastReplicas returns those of the request's workload, or its autoscaler's minimum.
func (c *check) leastReplicas() int64 {
	autoscaled := c.namespace.autoscaled.Get(func() map[[2]string]int64 {
		all := map[[2]string]int64{}
		for _, scaler := range scalers {
			objects, _ := c.list(c.ctx, scaler.kind, c.namespace.name) // a snapshot has none, and needs none
			for _, obj := range objects {
				least, isSet := object.Field[any](obj.Content, "spec", scaler.field).(int64)
				if !isSet {
					least = scaler.least
				}
				kind := cmp.Or(object.Field[string](obj.Content, "spec", "scaleTargetRef", "kind"), "Deployment")
				all[[2]string{kind, object.Field[string](obj.Content, "spec", "scaleTargetRef", "name")}] = least
			}
		}
		return all
	})
	replicas, _ := controller.Replicas(c.root.doc)
	// An autoscaler leaves a workload alone that is scaled to nothing.
	if least, isScaled := autoscaled[[2]string{c.Kind.Kind, c.Object.Ref.Name}]; isScaled && replicas > 0 {
		return least
	}
	return replicas
}

// isStatefulClaim tells a claim that outlives its pod from that of an ephemeral volume.
func (s *subject) isStatefulClaim() bool {
	return s.groupKind() == claimKind && s.parent.kind.Kind == "StatefulSet"
}

// mostClaimsLookedUp bounds the work on a StatefulSet with very many replicas. The further claims are left out.
const mostClaimsLookedUp = 1000

// countClaims reports whether a StatefulSet has yet to make any claim of this template.
func (s *subject) countClaims() bool {
	if !s.namespaceRules().any() && !s.policiesInView().any() && s.Scope.Current == nil {
		s.claims = 1
		return true // only validation has a say, so the input need not be searched
	}
	replicas := s.leastReplicas()
	for _, name := range controller.ClaimNames(object.RefOf(s.doc).Name, min(max(replicas, 1), mostClaimsLookedUp)) {
		found := s.get(s.ctx, object.Ref{APIVersion: "v1", Kind: claimKind.Kind, Namespace: s.namespace.name, Name: name})
		if found.obj == nil && found.gaps.Skipped != nil && s.Scope.Current != nil && (s.Old != nil || s.Stored) {
			s.note(found.gaps)
		} else if found.obj == nil {
			s.claims++
		}
	}
	if s.Old != nil && s.Old.Source != nil && s.doubt == "" {
		if before, _ := controller.Replicas(s.Old.Content); before >= replicas {
			s.doubt = "once it is scaled up"
		}
	}
	isNeeded := s.claims > 0
	s.claims = min(s.claims, replicas)
	return isNeeded
}
