package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// serverKept is what a server, its controllers or kubectl write beside what was applied.
var serverKept = []object.Path{
	object.NewPath("status"),
	object.NewPath("metadata", "uid"),
	object.NewPath("metadata", "selfLink"),
	object.NewPath("metadata", "resourceVersion"),
	object.NewPath("metadata", "generation"),
	object.NewPath("metadata", "creationTimestamp"),
	object.NewPath("metadata", "deletionTimestamp"),
	object.NewPath("metadata", "deletionGracePeriodSeconds"),
	object.NewPath("metadata", "managedFields"),
	object.NewPath("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"),
	object.NewPath("metadata", "annotations", "deployment.kubernetes.io/revision"),
	object.NewPath("metadata", "annotations", "deprecated.daemonset.template.generation"),
}

// These give the lists whose order means nothing, by their keys with no indexes.
// Any other list keeps its order: to show a harmless move is better than to hide one that matters.
var (
	// inPodSpec applies below any map that has containers, since custom resources embed pods too.
	inPodSpec = regexp.MustCompile(`^(volumes|imagePullSecrets|tolerations|topologySpreadConstraints|readinessGates|` +
		`schedulingGates|resourceClaims|(containers|initContainers|ephemeralContainers)\.` +
		`(ports|volumeMounts|volumeDevices|securityContext\.capabilities\.(add|drop)))$`)
	inAnyKind = regexp.MustCompile(`^metadata\.(finalizers|ownerReferences)$|\.matchExpressions(\.values)?$`)
	inGroup   = map[string]*regexp.Regexp{
		"":                             regexp.MustCompile(`^spec\.(ports|accessModes|loadBalancerSourceRanges)$`),
		"rbac.authorization.k8s.io":    regexp.MustCompile(`^(rules|subjects)\b`),
		"networking.k8s.io":            regexp.MustCompile(`^spec\.(ingress|egress|policyTypes)\b`),
		"admissionregistration.k8s.io": regexp.MustCompile(`^webhooks\.rules\b`),
	}
)

func normalized(doc object.Document) object.Document {
	if doc == nil {
		return nil
	}
	for _, path := range serverKept {
		doc = path.Delete(doc)
	}
	n := normalizer{inGroup[object.RefOf(doc).Group()]}
	return object.Field[object.Document](n.value(doc, nil, -1))
}

type normalizer struct{ inKind *regexp.Regexp }

// value returns a normal copy of the value under keys. If a pod's spec is on the way, it is at keys[:podDepth].
func (n normalizer) value(value any, keys []string, podDepth int) any {
	switch value := value.(type) {
	case object.Document:
		if _, isPod := value["containers"].([]any); isPod {
			podDepth = len(keys)
		}
		isMetadata := len(keys) > 0 && keys[len(keys)-1] == "metadata"
		fields := make(object.Document, len(value))
		for key, child := range value {
			if !isMetadata || !isUnsetMetadata(key, child) {
				fields[key] = n.value(child, append(keys, key), podDepth)
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = n.value(item, keys, podDepth)
		}
		if len(items) > 1 && n.isUnordered(keys, podDepth) {
			sortItems(items)
		}
		return items
	}
	return value
}

func isUnsetMetadata(key string, value any) bool {
	return key == "creationTimestamp" && value == nil ||
		(key == "annotations" || key == "labels") && len(object.Field[object.Document](value)) == 0
}

func (n normalizer) isUnordered(keys []string, podDepth int) bool {
	path := strings.Join(keys, ".")
	return inAnyKind.MatchString(path) || n.inKind != nil && n.inKind.MatchString(path) ||
		podDepth >= 0 && inPodSpec.MatchString(strings.Join(keys[podDepth:], "."))
}

// sortItems goes by names first, so that an item which changes stays in its place.
func sortItems(items []any) {
	byKey := map[string][]any{}
	for _, item := range items {
		name := func(key string) any { return object.Field[any](item, key) }
		key, _ := json.Marshal([]any{name("name"), name("key"), name("apiGroups"), name("resources"), item})
		byKey[string(key)] = append(byKey[string(key)], item)
	}
	items = items[:0]
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		items = append(items, byKey[key]...)
	}
}
