package references

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// servingKinds are the workloads that a Service is usually named after.
var servingKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Pod"}

// selection holds the workloads that Services may select, by namespace.
type selection struct {
	*checker
	input, previous map[string]*podIndex
	running         map[string]running
	selected        map[*entry]bool
}

// running holds a namespace's live workloads that the change leaves alone, and the live pods of no other workload.
type running struct {
	pods    *podIndex
	isKnown bool
}

func (c *checker) checkSelectors() {
	s := selection{
		c, podsByNamespace(c.entries), podsByNamespace(slices.Concat(c.removed, c.replaced)), map[string]running{},
		map[*entry]bool{},
	}
	var unmatched []*entry
	seen := map[*match]bool{}
	for _, e := range c.entries {
		if e.service == nil || e.service.selector == nil {
			continue
		}
		pods := s.input[e.namespace]
		m := pods.matching(e.service.selector)
		if m != nil && !seen[m] {
			seen[m] = true
			for _, workload := range m.workloads {
				s.selected[workload] = true
			}
		}
		switch {
		case c.isPartial(e.namespace) || pods != nil && pods.hasAnyLabel:
		case m == nil:
			unmatched = append(unmatched, e)
		default:
			s.checkTargetPorts(e, m)
		}
	}
	for _, e := range unmatched {
		if found := s.checkUnmatched(e); found.Rule != nil && !s.mayHaveOperatorsPods(e) {
			c.Report(e.reread(), found)
		}
	}
}

// sidecarPorts are parts of the names of ports that a mesh adds to every pod of a namespace.
var sidecarPorts = []string{"envoy", "istio", "linkerd"}

func (s selection) checkTargetPorts(e *entry, m *match) {
	var findings []finding.Finding
	for i, port := range e.service.ports {
		wanted := containerPort{port.target.StrVal, port.protocol}
		if port.target.Type != intstr.String || !isLiteral(port.protocol) || m.has(wanted) ||
			slices.ContainsFunc(sidecarPorts, func(part string) bool { return strings.Contains(wanted.name, part) }) ||
			s.runningIn(e.namespace).pods.matching(e.service.selector).has(wanted) {
			continue
		}
		workload := m.workloads[0]
		found := finding.MissingPort.At(portsPath.Item(i).Child("targetPort"), "the pods of %s %s have no %s port named %s",
			workload.kind, finding.Quote(workload.name), wanted.protocol, finding.Quote(wanted.name)).
			WithHint("give a container's port that name, or use its number")
		var names []string
		for _, own := range workload.pods.ports {
			if own.protocol == wanted.protocol {
				names = append(names, finding.Quote(own.name))
			}
		}
		if names != nil {
			found = found.WithHint("use a number, or one of their ports: %s", listed(names))
		}
		findings = append(findings, found)
	}
	if findings != nil && !s.mayHaveOperatorsPods(e) {
		s.Report(e.reread(), findings...)
	}
}

func compareEntries(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace))
}

// checkUnmatched returns the finding, if there is evidence for one, for a Service that selects nothing in the input.
func (s selection) checkUnmatched(e *entry) (none finding.Finding) {
	selector, namesake := e.service.selector, s.namesake(e)
	previous, live := s.previous[e.namespace].matching(selector), s.runningIn(e.namespace)
	switch {
	case live.pods.matching(selector) != nil:
	case namesake != nil:
		lacked, _ := namesake.pods.lacks(selector)
		has := "no label " + lacked.key
		if value, isSet := namesake.pods.label(lacked.key); isSet {
			has = describe([]label{{lacked.key, value}})
		}
		return finding.NoPodsSelected.At(selectorPath.Child(lacked.key),
			"the selector matches no pods: those of %s %s have %s", namesake.kind, finding.Quote(namesake.name), has).
			WithHint("select on labels that they have: %s", cmp.Or(describe(namesake.pods.labels), "add some first"))
	case previous != nil:
		workload, change := previous.workloads[0], "removes"
		if s.gone[workload.address] == nil {
			change = "relabels the pods of"
		}
		return finding.NoPodsSelected.At(selectorPath, "the change %s %s %s, and the selector matches no other pods",
			change, workload.kind, finding.Quote(workload.name)).WithHint("change the selector too, or remove the Service")
	case live.isKnown && len(s.mentions().operands) == 0:
		return finding.NoPodsSelected.At(selectorPath,
			"the selector matches no pods, in the input or in namespace %s of the cluster", e.namespace).
			WithHint("select on the labels of a workload's pod template")
	}
	return none
}

// namesake returns the workload that a Service is named after, if no Service selects it.
func (s selection) namesake(e *entry) *entry {
	stems := []string{e.name}
	for _, suffix := range []string{"-service", "-svc", "-headless"} {
		if stem, isCut := strings.CutSuffix(e.name, suffix); isCut {
			stems = append(stems, stem)
		}
	}
	for _, stem := range stems {
		for _, kind := range servingKinds {
			for _, name := range []string{stem, stem + "-" + strings.ToLower(kind)} {
				copies := s.objects[address{kind, e.namespace, name}]
				if len(copies) == 1 && !s.selected[copies[0]] {
					return copies[0]
				}
			}
		}
	}
	return nil
}

// runningIn asks the cluster, once for each namespace.
func (s selection) runningIn(namespace string) running {
	live, wasAsked := s.running[namespace]
	if wasAsked || s.Live == nil || !isName(namespace) {
		return live
	}
	live = running{newPodIndex(), true}
	// A Deployment's old ReplicaSets say nothing of its pods.
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Pod"} {
		entries, isKnown := s.list(kind, namespace)
		live.isKnown = live.isKnown && isKnown
		for _, e := range entries {
			if !s.isChanged(e.address) && (e.pods.controller == nil || !s.isChanged(*e.pods.controller)) {
				live.pods.add(e)
			}
		}
	}
	s.running[namespace] = live
	return live
}

// isChanged reports whether the change applies or removes an object.
func (c *checker) isChanged(at address) bool { return c.objects[at] != nil || c.gone[at] != nil }

// mayHaveOperatorsPods reports whether a custom resource has the Service's name, or all the values that it selects.
func (s selection) mayHaveOperatorsPods(e *entry) bool {
	m := s.mentions()
	isForeign := func(wanted label) bool { return !m.ofOperators[wanted.value] && !m.operands[wanted.value] }
	return m.operands[e.name] || !slices.ContainsFunc(e.service.selector, isForeign) ||
		slices.ContainsFunc(e.service.selector, func(wanted label) bool { return m.operands[wanted.value] })
}
