package survey

import (
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// policiesRemoved is the first release without PodSecurityPolicy.
const policiesRemoved schemas.Release = 25

// levels are in order of strictness.
var levels = []podsecurity.Level{podsecurity.LevelPrivileged, podsecurity.LevelBaseline, podsecurity.LevelRestricted}

// PodSecurity finds the strictest level that each namespace could enforce. It is safe for concurrent use.
type PodSecurity struct {
	// Today and Target are the releases that the cluster moves between. The levels are those of Target.
	Today, Target schemas.Release

	mu          sync.Mutex
	hasPolicies bool
	namespaces  map[string]*standing
}

// A standing is how far one namespace gets.
type standing struct {
	hasPods bool
	// passes is an index of levels, and obstacles holds who fails the next one, by the check's reason.
	passes    int
	obstacles map[string]*offenders
}

// offenders are workloads, or else their pods, where only those fail: a webhook has added to them.
type offenders struct {
	first  object.Ref
	count  int
	isMade bool
}

// Add looks at a stored object.
func (p *PodSecurity) Add(obj *object.Object) {
	if p.Today >= policiesRemoved || p.Target <= p.Today || !schemas.IsBuiltInGroup(obj.Ref.Group()) {
		return
	}
	switch kind := obj.Ref.Kind; {
	case kind == "PodSecurityPolicy":
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hasPolicies = true
	case kind == "Namespace":
		p.update(obj.Ref.Name, func(*standing) {})
	case object.PodSpecPath(kind) != nil && kind != "PodTemplate" && !controller.IsRetired(obj.Content) &&
		!controller.HasEnded(obj.Content):
		passes, reasons := p.strictest(obj)
		p.update(obj.Ref.Namespace, func(s *standing) { s.add(obj, passes, reasons) })
	}
}

func (p *PodSecurity) strictest(obj *object.Object) (passes int, reasons []string) {
	template, _ := object.PodSpecPath(obj.Ref.Kind).Parent().Get(obj.Content)
	pod, _ := apiserver.Typed[corev1.Pod](object.Document{ // the server has read the same
		"apiVersion": "v1", "kind": "Pod",
		"metadata": object.Field[any](template, "metadata"), "spec": object.Field[any](template, "spec"),
	})
	for ; passes+1 < len(levels); passes++ {
		next := podsecurity.LevelVersion{Level: levels[passes+1], Version: podsecurity.MajorMinorVersion(1, int(p.Target))}
		for _, result := range admission.SecurityEvaluator().EvaluatePod(next, &pod.ObjectMeta, &pod.Spec) {
			if !result.Allowed {
				reasons = append(reasons, result.ForbiddenReason)
			}
		}
		if reasons != nil {
			break
		}
	}
	return passes, reasons
}

func (p *PodSecurity) update(namespace string, change func(*standing)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.namespaces == nil {
		p.namespaces = map[string]*standing{}
	}
	if p.namespaces[namespace] == nil {
		p.namespaces[namespace] = &standing{passes: len(levels) - 1}
	}
	change(p.namespaces[namespace])
}

func (s *standing) add(obj *object.Object, passes int, reasons []string) {
	if s.hasPods = true; passes > s.passes {
		return
	}
	if passes < s.passes {
		s.passes, s.obstacles = passes, map[string]*offenders{}
	}
	isMade := controller.IsSpokenFor(obj.Content)
	for _, reason := range reasons {
		switch known := s.obstacles[reason]; {
		case known == nil, known.isMade && !isMade:
			s.obstacles[reason] = &offenders{obj.Ref, 1, isMade}
		case known.isMade == isMade:
			if known.count++; obj.Ref.Compare(known.first) < 0 {
				known.first = obj.Ref
			}
		}
	}
}

// Levels returns a finding for each namespace, if the cluster has PodSecurityPolicies or the target ends them.
// isWhole says whether every object of a namespace has been added.
func (p *PodSecurity) Levels(isWhole func(namespace string) bool) (findings []finding.Finding) {
	if !p.hasPolicies && p.Target < policiesRemoved {
		return nil
	}
	for name, s := range p.namespaces {
		subject := "its workloads"
		if !isWhole(name) {
			subject = "those of its workloads that were scanned"
		}
		found := finding.PodSecurityLevel.At(nil, "%s pass the Pod Security level %s", subject, levels[s.passes])
		switch {
		case !s.hasPods && !isWhole(name):
			continue
		case !s.hasPods:
			found.Message = "it has no workloads, so it passes the Pod Security level " + string(levels[s.passes])
		case len(s.obstacles) > 0:
			found.Message += "; in the way of " + string(levels[s.passes+1]) + ": " + s.describeObstacles()
		}
		found.Object = object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name}
		findings = append(findings, found.WithHint("label it %s=%s before Kubernetes %s, which has no PodSecurityPolicy",
			podsecurity.EnforceLevelLabel, levels[s.passes], policiesRemoved))
	}
	return findings
}

func (s *standing) describeObstacles() string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(s.obstacles)) {
		parts = append(parts, reason+" ("+finding.FirstOf(s.obstacles[reason].first, s.obstacles[reason].count)+")")
	}
	return strings.Join(parts, ", ")
}
