package references

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

type label struct{ key, value string }

func compareLabels(a, b label) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
}

// labelsIn returns the labels of a map in order, and whether all of them are known.
func labelsIn(node any) (labels []label, areKnown bool) {
	fields, isMap := node.(object.Document)
	labels, areKnown = make([]label, 0, len(fields)), isMap || node == nil
	for key, value := range fields {
		text, isText := value.(string)
		labels, areKnown = append(labels, label{key, text}), areKnown && isText && isLiteral(key) && isLiteral(text)
	}
	slices.SortFunc(labels, compareLabels)
	return labels, areKnown
}

type podFacts struct {
	labels []label
	// ports are those that have names.
	ports []containerPort
	// hasAnyLabel and hasAnyPort are set if not all of those are known.
	hasAnyLabel, hasAnyPort bool
	// controller is the workload that has made a live pod, or nil.
	controller *address
}

type containerPort struct{ name, protocol string }

func readPods(obj *object.Object, uncertain uncertainFields) *podFacts {
	specPath := object.PodSpecPath(obj.Ref.Kind)
	template, _ := specPath.Parent().Get(obj.Content)
	metadata := object.Field[any](template, "metadata")
	labels, areKnown := labelsIn(object.Field[any](metadata, "labels"))
	p := &podFacts{labels: labels, hasAnyLabel: !areKnown, hasAnyPort: isMarked(metadata, "inject", "dapr.io/")}
	for _, container := range containersOf(object.Field[any](template, "spec")) {
		for _, port := range object.Field[[]any](container, "ports") {
			if name := object.Field[string](port, "name"); name != "" {
				p.ports = append(p.ports, containerPort{name, protocolOf(port)})
				p.hasAnyPort = p.hasAnyPort || !isName(name) || !isLiteral(protocolOf(port))
			}
		}
	}
	if obj.Ref.Kind == "Pod" {
		p.controller = controllerOf(obj, p)
	}
	if uncertain != nil {
		p.hasAnyLabel = p.hasAnyLabel || uncertain.touch(specPath.Parent().Child("metadata", "labels"))
		p.hasAnyPort = p.hasAnyPort || slices.ContainsFunc(uncertain, func(keys []string) bool {
			const toField = 3 // containers, an index and a field
			return uncertainFields{keys}.touch(specPath) && (len(keys) < len(specPath)+toField &&
				(len(keys) <= len(specPath) || strings.HasSuffix(keys[len(specPath)], "ontainers")) ||
				slices.Contains(keys, "ports"))
		})
	}
	return p
}

func controllerOf(pod *object.Object, p *podFacts) *address {
	for _, owner := range object.Field[[]any](pod.Content, "metadata", "ownerReferences") {
		if object.Field[bool](owner, "controller") {
			at := address{object.Field[string](owner, "kind"), namespaceOf(pod.Ref), object.Field[string](owner, "name")}
			// A Deployment names its ReplicaSets after itself and that hash.
			if hash, isSet := p.label("pod-template-hash"); isSet && at.kind == "ReplicaSet" {
				at.kind, at.name = "Deployment", strings.TrimSuffix(at.name, "-"+hash)
			}
			return &at
		}
	}
	return nil
}

var (
	// addedKeys are the ends of the keys of the labels that controllers add to pods.
	addedKeys = []string{
		"pod-template-hash", "controller-revision-hash", "pod-template-generation", "statefulset.kubernetes.io/pod-name",
		"apps.kubernetes.io/pod-index", "job-name", "controller-uid", "job-completion-index",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
	}
	// electedKeys and electedValues are the ends of those that pods give themselves after an election.
	electedKeys   = []string{"role", "leader", "master", "primary", "active"}
	electedValues = []string{
		"true", "false", "yes", "leader", "master", "primary", "active", "follower", "slave", "replica", "secondary",
		"standby",
	}
)

func hasAnyEnd(text string, ends []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}

// isFromTemplate reports whether a pod can have the label only if its template has.
func (l label) isFromTemplate() bool {
	return !hasAnyEnd(l.key, addedKeys) && (!hasAnyEnd(l.key, electedKeys) || !hasAnyEnd(l.value, electedValues))
}

// lacks returns the first label of a selector that the pods neither have nor may be given.
func (p *podFacts) lacks(selector []label) (label, bool) {
	for _, wanted := range selector {
		if value, isSet := p.label(wanted.key); isSet && value != wanted.value || !isSet && wanted.isFromTemplate() {
			return wanted, true
		}
	}
	return label{}, false
}

func (p *podFacts) label(key string) (value string, isSet bool) {
	byKey := func(own label, key string) int { return cmp.Compare(own.key, key) }
	i, isSet := slices.BinarySearchFunc(p.labels, key, byKey)
	if !isSet {
		return "", false
	}
	return p.labels[i].value, true
}

// A podIndex finds the workloads of one namespace that a selector matches.
type podIndex struct {
	byLabel map[label][]*entry
	// hasAnyLabel is set if the labels of some workload are not known.
	hasAnyLabel bool
	matches     map[string]*match
}

// A match is the workloads that one selector matches, in order, and the named ports that any of them has.
type match struct {
	workloads  []*entry
	ports      map[containerPort]bool
	hasAnyPort bool
}

func newPodIndex() *podIndex {
	return &podIndex{byLabel: map[label][]*entry{}, matches: map[string]*match{}}
}

func (x *podIndex) add(e *entry) {
	x.hasAnyLabel = x.hasAnyLabel || e.pods.hasAnyLabel
	for _, own := range e.pods.labels {
		x.byLabel[own] = append(x.byLabel[own], e)
	}
}

// matching goes through the workloads that have the selector's rarest label, once for each selector.
// It returns nil if there is no match.
func (x *podIndex) matching(selector []label) *match {
	if x == nil {
		return nil
	}
	text := describe(selector)
	if known, isKnown := x.matches[text]; isKnown {
		return known
	}
	var candidates []*entry
	for _, wanted := range selector {
		if having := x.byLabel[wanted]; wanted.isFromTemplate() {
			if having == nil {
				return nil
			} else if candidates == nil || len(having) < len(candidates) {
				candidates = having
			}
		}
	}
	m := &match{ports: map[containerPort]bool{}}
	for _, e := range candidates {
		if _, lacks := e.pods.lacks(selector); !lacks {
			m.workloads, m.hasAnyPort = append(m.workloads, e), m.hasAnyPort || e.pods.hasAnyPort
			for _, port := range e.pods.ports {
				m.ports[port] = true
			}
		}
	}
	if slices.SortFunc(m.workloads, compareEntries); m.workloads == nil {
		m = nil
	}
	x.matches[text] = m
	return m
}

func (m *match) has(port containerPort) bool { return m != nil && (m.hasAnyPort || m.ports[port]) }

func podsByNamespace(entries []*entry) map[string]*podIndex {
	indexes := map[string]*podIndex{}
	for _, e := range entries {
		if e.pods != nil {
			if indexes[e.namespace] == nil {
				indexes[e.namespace] = newPodIndex()
			}
			indexes[e.namespace].add(e)
		}
	}
	return indexes
}

func describe(labels []label) string {
	pairs := make([]string, len(labels))
	for i, each := range labels {
		pairs[i] = each.key + "=" + each.value
	}
	return strings.Join(pairs, ",")
}

func containersOf(pod any) []any {
	return slices.Concat(object.Field[[]any](pod, "containers"), object.Field[[]any](pod, "initContainers"))
}
