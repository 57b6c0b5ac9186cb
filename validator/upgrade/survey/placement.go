package survey

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// The labels that are only deprecated, such as beta.kubernetes.io/os, are still set, and so are no hazard.
const (
	masterRole       = "node-role.kubernetes.io/master"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	// roleRenamed is the release in which kubeadm takes the old label off, and adds the new taint.
	roleRenamed schemas.Release = 24
)

var requiredTerms = object.NewPath("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
	"nodeSelectorTerms")

// placement looks at a pod's spec, or at the same fields of a RuntimeClass.
func (s *Survey) placement(obj *object.Object, at object.Path) {
	spec, _ := at.Get(obj.Content)
	var findings []finding.Finding
	lostLabel := func(path object.Path) {
		findings = append(findings, finding.RemovedNodeLabel.At(at.Join(path),
			"kubeadm takes the label %s off its nodes in Kubernetes %s", masterRole, roleRenamed).
			WithHint("use %s, which it has set since 1.20", controlPlaneRole))
	}
	if object.Field[any](spec, "nodeSelector", masterRole) != nil {
		lostLabel(object.NewPath("nodeSelector", masterRole))
	}
	terms, _ := requiredTerms.Get(spec)
	if path := onlyMasterIn(object.Field[[]any](terms)); path != nil {
		lostLabel(path)
	}
	tolerations := object.Field[[]any](spec, "tolerations")
	i := slices.IndexFunc(tolerations, hasKey(masterRole))
	if i >= 0 && !slices.ContainsFunc(tolerations, toleratesNewTaint) {
		findings = append(findings, finding.RemovedNodeLabel.At(at.Child("tolerations").Item(i),
			"it tolerates the taint %s, but not %s, which kubeadm puts in its place from Kubernetes %s on",
			masterRole, controlPlaneRole, roleRenamed).WithHint("tolerate both"))
	}
	for _, found := range findings {
		s.locked(func() { s.ofRoles = append(s.ofRoles, hazard(obj, roleRenamed, found)) })
	}
}

// onlyMasterIn returns the first expression on the old label, unless some term knows the new one.
func onlyMasterIn(terms []any) (first object.Path) {
	for i, term := range terms {
		expressions := object.Field[[]any](term, "matchExpressions")
		if slices.ContainsFunc(expressions, hasKey(controlPlaneRole)) {
			return nil
		}
		if j := slices.IndexFunc(expressions, hasKey(masterRole)); j >= 0 && first == nil {
			first = requiredTerms.Item(i).Child("matchExpressions").Item(j)
		}
	}
	return first
}

func toleratesNewTaint(toleration any) bool {
	key, effect := object.Field[string](toleration, "key"), object.Field[string](toleration, "effect")
	return (key == controlPlaneRole || key == "") && (effect == "" || effect == "NoSchedule")
}

// lostRoles keeps the hazards that the nodes do not rule out. Other distributions have schedules of their own.
func (s *Survey) lostRoles() []Hazard {
	if s.today.Release < roleRenamed {
		if s.nodes.isVendors && !s.nodes.isKubeadms {
			return nil
		}
		return s.ofRoles
	}
	// After the change, only nodes that show it make a leftover worth a word.
	return slices.DeleteFunc(s.ofRoles, func(h Hazard) bool {
		if h.Path.Parent().Last().Key == "tolerations" {
			return !s.nodes.hasControlPlaneTaint
		}
		return s.nodes.hasMasterLabel || !s.nodes.hasControlPlaneLabel
	})
}
