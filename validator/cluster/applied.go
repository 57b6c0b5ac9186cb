package cluster

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/fleetvet/fleetvet/validator/object"
)

// versionFollowers are the field managers that no user pins to an apiVersion: the control plane's own,
// which are upgraded with it, and the kubectl commands that use whatever the server prefers.
var versionFollowers = map[string]bool{
	"kube-apiserver": true, "kube-controller-manager": true, "kube-scheduler": true, "kube-aggregator": true,
	"cloud-controller-manager": true, "kubelet": true, "kube-proxy": true, "kubeadm": true, "k3s": true,
	"api-priority-and-fairness-config-consumer-v1": true, "api-priority-and-fairness-config-producer-v1": true,
	"clusterrole-aggregation-controller": true, "before-first-apply": true, "ancient-changes": true,
	"kubernetes-service-cidr-controller": true, "service-cidr-controller": true, "leader-election-controller": true,
	"validatingadmissionpolicy-status": true, "ResourceClaimController": true, "device-taint-eviction-controller": true,
	"storage-version-migrator-controller": true, "migration-runner-controller": true,

	"kubectl-edit": true, "kubectl-label": true, "kubectl-annotate": true, "kubectl-rollout": true, "kubectl-set": true,
	"kubectl-last-applied": true,
}

// lastApplied returns what kubectl last applied to the object, or nil.
func lastApplied(stored *object.Object) (*object.Object, error) {
	text := object.Field[string](stored.Content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var content object.Document
	if utiljson.Unmarshal([]byte(text), &content) != nil {
		// The parser's words might quote a Secret.
		return nil, errors.New("its last-applied annotation is not an object in JSON")
	}
	applied := object.New(content)
	// Controllers copy annotations to what they make, as from a DaemonSet to its ControllerRevisions.
	if applied.Ref.Kind != stored.Ref.Kind || applied.Ref.APIVersion == "" {
		return nil, nil
	}
	applied.Ref.Namespace, applied.Ref.Name = stored.Ref.Namespace, stored.Ref.Name
	return applied, nil
}

// currentWrites returns the latest write of each manager that a user may have pinned to an apiVersion.
// A manager that has moved on leaves its entry for the old version behind.
func currentWrites(writes []write, stored *object.Object) (current []write) {
	// To a member, Karmada is a client like any other, and writes at the version of its template.
	isDelivered := object.Field[string](stored.Content, "metadata", "labels", "karmada.io/managed") == "true"
	for _, entry := range writes {
		isKarmadas := strings.HasPrefix(entry.manager, "karmada-") && !isDelivered
		if versionFollowers[entry.manager] || isKarmadas || entry.subresource == "scale" || entry.apiVersion == "" {
			continue
		}
		switch i := slices.IndexFunc(current, func(other write) bool { return other.manager == entry.manager }); {
		case i < 0:
			current = append(current, entry)
		case entry.follows(current[i], stored.Ref.APIVersion):
			current[i] = entry
		}
	}
	return current
}

// follows guesses, between writes of the same second, that the manager moved forward.
func (w write) follows(other write, preferred string) bool {
	if w.time == other.time && (w.apiVersion == preferred) != (other.apiVersion == preferred) {
		return w.apiVersion == preferred
	}
	return cmp.Or(cmp.Compare(w.time, other.time),
		version.CompareKubeAwareVersionStrings(path.Base(w.apiVersion), path.Base(other.apiVersion))) > 0
}

// isKubectlManifest reports whether a last-applied annotation, if there is one, supersedes this write.
func (w write) isKubectlManifest() bool {
	return w.operation == "Update" &&
		slices.Contains([]string{"kubectl", "kubectl-client-side-apply", "kubectl-create"}, w.manager)
}

// isHelm covers the command and the tools that embed it. Older ones did not give their name.
func (w write) isHelm() bool {
	return strings.Contains(w.manager, "helm") || w.manager == "Go-http-client"
}

// sent returns what the manager is known to have sent. That is the fields of a server-side apply, if
// they are in the stored object's version. The fields of an update include the server's defaults.
func (w write) sent(stored *object.Object) *object.Object {
	content := object.Document{}
	if w.operation == "Apply" && w.apiVersion == stored.Ref.APIVersion && w.fields != nil {
		content = object.Field[object.Document](owned(stored.Content, w.fields))
	}
	content["apiVersion"], content["kind"] = w.apiVersion, stored.Ref.Kind
	sent := &object.Object{Ref: stored.Ref, Content: content}
	sent.Ref.APIVersion = w.apiVersion
	return sent
}

// owned returns the part of value that a field set names. A list keeps its length, with null
// for others' items, so that paths stay those of the stored object.
func owned(whole any, set *fieldpath.Set) any {
	items, isList := whole.([]any)
	ownedFields, ownedItems := object.Document{}, make([]any, len(items))
	take := func(element fieldpath.PathElement) {
		part := func(child any) any {
			if below, hasChildren := set.Children.Get(element); hasChildren && object.IsCollection(child) {
				return owned(child, below)
			}
			return child
		}
		if element.FieldName != nil {
			if child, exists := object.Field[object.Document](whole)[*element.FieldName]; exists {
				ownedFields[*element.FieldName] = part(child)
			}
		} else if i := slices.IndexFunc(items, func(item any) bool { return hasKey(item, element.Key) }); i >= 0 {
			ownedItems[i] = part(items[i])
		}
	}
	set.Children.Iterate(take)
	set.Members.Iterate(func(element fieldpath.PathElement) {
		if _, isTaken := set.Children.Get(element); !isTaken {
			take(element)
		}
	})
	if isList {
		return ownedItems
	}
	return ownedFields
}

func hasKey(item any, key *value.FieldList) bool {
	return key != nil && !slices.ContainsFunc(*key, func(field value.Field) bool {
		return !value.Equals(value.NewValueInterface(object.Field[any](item, field.Name)), field.Value)
	})
}
