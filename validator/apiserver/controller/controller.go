// Package controller makes what Kubernetes' controllers make of a workload: ReplicaSets, Jobs, claims and pods.
package controller

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/kubernetes/pkg/controller/history"

	"github.com/fleetvet/fleetvet/validator/object"
)

// What a controller would make up is fixed here.
const (
	standInHash    = "xxxxxxxxxx"
	standInMinutes = "30000000"
	standInNode    = "node"
)

// firstWithIndexLabels is the first release whose controllers give a pod its ordinal or index as a label.
const firstWithIndexLabels = 28

var (
	namePath     = object.NewPath("metadata", "name")
	templatePath = object.NewPath("spec", "template")
)

// A Child is one object that a controller asks the server to create.
type Child struct {
	Doc object.Document
	// Template is the part of the parent that it is a copy of.
	Template object.Path
	// origins holds where in the parent each field comes from that is not from the template.
	origins map[string]object.Path
}

// Origin returns the field of the parent that the controller made a field from, or nil if that is the template's.
func (c *Child) Origin(path object.Path) object.Path { return c.origins[path.String()] }

func (c *Child) set(value any, origin object.Path, keys ...string) {
	path := object.NewPath(keys...)
	c.Doc, c.origins[path.String()] = path.Set(c.Doc, value), origin
}

var controllers = map[schema.GroupKind]func(parent) []*Child{
	{Group: "apps", Kind: "Deployment"}:  parent.replicaSet,
	{Group: "apps", Kind: "ReplicaSet"}:  parent.replica,
	{Kind: "ReplicationController"}:      parent.replica,
	{Group: "apps", Kind: "StatefulSet"}: parent.claimsAndPod,
	{Group: "apps", Kind: "DaemonSet"}:   parent.daemonPod,
	{Group: "batch", Kind: "CronJob"}:    parent.job,
	{Group: "batch", Kind: "Job"}:        parent.jobPod,
}

// Makes reports whether a built-in controller makes pods for objects of a kind.
func Makes(kind schema.GroupKind) bool { return controllers[kind] != nil }

// Children returns the first of each thing that a release's controller makes of an object, as the server stores that.
func Children(stored object.Document, release int) []*Child {
	p := parent{stored, object.RefOf(stored), release}
	if children := controllers[p.GroupKind()]; children != nil {
		return children(p)
	} else if p.GroupKind() == (schema.GroupKind{Kind: "Pod"}) {
		return p.ephemeralClaims()
	}
	return nil
}

type parent struct {
	doc object.Document
	object.Ref
	release int
}

// child copies the spec of a template, and the given keys of its metadata.
func (p parent) child(apiVersion, kind string, from object.Path, keys ...string) *Child {
	template, _ := from.Get(p.doc)
	metadata := object.Document{}
	for _, key := range keys {
		if value := object.Field[any](template, "metadata", key); value != nil {
			metadata[key] = value
		}
	}
	metadata["namespace"] = p.Namespace
	if kind != "PersistentVolumeClaim" || p.Kind == "Pod" {
		metadata["ownerReferences"] = []any{object.Document{
			"apiVersion": p.APIVersion, "kind": p.Kind, "name": p.Name, "controller": true, "blockOwnerDeletion": true,
			"uid": object.Field[string](p.doc, "metadata", "uid"),
		}}
	}
	return &Child{
		Doc: object.Document{
			"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": object.Field[any](template, "spec"),
		},
		Template: from, origins: map[string]object.Path{"metadata.namespace": object.NewPath("metadata", "namespace")},
	}
}

func (p parent) pod() *Child {
	pod := p.child("v1", "Pod", templatePath, "labels", "annotations", "finalizers")
	pod.origins["metadata.name"] = namePath
	pod.set(p.Name+"-", namePath, "metadata", "generateName")
	return pod
}

func (p parent) replica() []*Child { return []*Child{p.pod()} }

func (p parent) replicaSet() []*Child {
	set, spec := p.child("apps/v1", "ReplicaSet", nil, "annotations"), object.Document{}
	for _, key := range []string{"replicas", "minReadySeconds", "selector", "template"} {
		if value := object.Field[any](p.doc, "spec", key); value != nil {
			spec[key] = value
		}
	}
	set.Doc["spec"] = spec
	const label, longest = appsv1.DefaultDeploymentUniqueLabelKey, validation.DNS1123SubdomainMaxLength
	set.set(p.Name[:min(len(p.Name), longest-1-len(standInHash))]+"-"+standInHash, namePath, "metadata", "name")
	set.set(standInHash, nil, "spec", "selector", "matchLabels", label)
	set.set(standInHash, nil, "spec", "template", "metadata", "labels", label)
	set.set(object.Field[any](set.Doc, "spec", "template", "metadata", "labels"),
		templatePath.Child("metadata", "labels"), "metadata", "labels")
	set.set("1", nil, "metadata", "annotations", "deployment.kubernetes.io/revision")
	set.Doc = object.NewPath("metadata", "annotations", corev1.LastAppliedConfigAnnotation).Delete(set.Doc)
	return []*Child{set}
}

func (p parent) job() []*Child {
	job := p.child("batch/v1", "Job", object.NewPath("spec", "jobTemplate"), "labels", "annotations")
	job.set(p.Name+"-"+standInMinutes, namePath, "metadata", "name")
	if p.release >= firstWithIndexLabels {
		job.set("2027-01-15T08:00:00Z", nil, "metadata", "annotations", batchv1.CronJobScheduledTimestampAnnotation)
	}
	return []*Child{job}
}

func (p parent) jobPod() []*Child {
	pod := p.pod()
	finalizers := object.Field[[]any](pod.Doc, "metadata", "finalizers")
	pod.set(append(slices.Clip(finalizers), batchv1.JobTrackingFinalizer), nil, "metadata", "finalizers")
	if object.Field[string](p.doc, "spec", "completionMode") != string(batchv1.IndexedCompletion) {
		return []*Child{pod}
	}
	const index = batchv1.JobCompletionIndexAnnotation
	pod.set(p.Name+"-0-", namePath, "metadata", "generateName")
	pod.set(p.Name+"-0", namePath, "spec", "hostname")
	holder := "annotations"
	if pod.set("0", nil, "metadata", holder, index); p.release >= firstWithIndexLabels {
		holder = "labels"
		pod.set("0", nil, "metadata", holder, index)
	}
	variable := object.Document{"name": "JOB_COMPLETION_INDEX", "valueFrom": object.Document{
		"fieldRef": object.Document{"fieldPath": "metadata." + holder + "['" + index + "']"},
	}}
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range object.Field[[]any](pod.Doc, "spec", list) {
			env := slices.Clip(object.Field[[]any](container, "env"))
			if !slices.ContainsFunc(env, func(own any) bool { return object.Field[string](own, "name") == variable["name"] }) {
				pod.Doc = object.NewPath("spec", list).Item(i).Child("env").Set(pod.Doc, append(env, variable))
			}
		}
	}
	return []*Child{pod}
}

func (p parent) daemonPod() []*Child {
	pod, spec := p.pod(), corev1.PodSpec{}
	pod.set(standInHash, nil, "metadata", "labels", appsv1.DefaultDaemonSetUniqueLabelKey)
	pod.set("1", nil, "metadata", "labels", "pod-template-generation")
	part := object.Document{}
	for _, key := range []string{"hostNetwork", "tolerations", "affinity"} {
		part[key] = object.Field[any](pod.Doc, "spec", key)
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(part, &spec) // the server has read the same
	daemonutil.AddOrUpdateDaemonPodTolerations(&spec)
	spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(spec.Affinity, standInNode)
	part, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	pod.set(part["tolerations"], nil, "spec", "tolerations")
	pod.set(part["affinity"], nil, "spec", "affinity")
	return []*Child{pod}
}

func (p parent) claimsAndPod() (children []*Child) {
	ordinal := strconv.FormatInt(object.Field[int64](p.doc, "spec", "ordinals", "start"), 10)
	pod, name := p.pod(), p.Name+"-"+ordinal
	pod.set(name, namePath, "metadata", "name")
	pod.set(name, namePath, "spec", "hostname")
	pod.set(name, namePath, "metadata", "labels", appsv1.StatefulSetPodNameLabel)
	pod.set(p.revision(), namePath, "metadata", "labels", appsv1.StatefulSetRevisionLabel)
	pod.set(object.Field[string](p.doc, "spec", "serviceName"), object.NewPath("spec", "serviceName"), "spec", "subdomain")
	if p.release >= firstWithIndexLabels {
		pod.set(ordinal, nil, "metadata", "labels", appsv1.PodIndexLabel)
	}
	var volumes []any
	isClaimed := map[string]bool{}
	// Of two templates with one name, the last counts.
	for i, template := range slices.Backward(object.Field[[]any](p.doc, "spec", "volumeClaimTemplates")) {
		volume, from := object.Field[string](template, "metadata", "name"), object.NewPath("spec", "volumeClaimTemplates")
		if isClaimed[volume] {
			continue
		}
		claim := p.child("v1", "PersistentVolumeClaim", from.Item(i), "annotations", "finalizers")
		labels := object.Document{}
		maps.Copy(labels, object.Field[object.Document](template, "metadata", "labels"))
		maps.Copy(labels, object.Field[object.Document](p.doc, "spec", "selector", "matchLabels"))
		claim.set(labels, nil, "metadata", "labels")
		claim.set(volume+"-"+name, nil, "metadata", "name")
		pod.origins["spec.volumes["+strconv.Itoa(len(volumes))+"].name"] = from.Item(i).Join(namePath)
		isClaimed[volume], children = true, append(children, claim)
		volumes = append(volumes, object.Document{
			"name": volume, "persistentVolumeClaim": object.Document{"claimName": volume + "-" + name},
		})
	}
	for _, volume := range object.Field[[]any](pod.Doc, "spec", "volumes") {
		if !isClaimed[object.Field[string](volume, "name")] {
			volumes = append(volumes, volume)
		}
	}
	pod.set(volumes, nil, "spec", "volumes")
	return append(children, pod)
}

// ephemeralClaims are made once the pod is there, which stays pending without them.
func (p parent) ephemeralClaims() (claims []*Child) {
	for i, volume := range object.Field[[]any](p.doc, "spec", "volumes") {
		if object.Field[any](volume, "ephemeral", "volumeClaimTemplate") != nil {
			from := object.NewPath("spec", "volumes").Item(i)
			template := from.Child("ephemeral", "volumeClaimTemplate")
			claim := p.child("v1", "PersistentVolumeClaim", template, "labels", "annotations")
			claim.set(p.Name+"-"+object.Field[string](volume, "name"), from.Child("name"), "metadata", "name")
			claims = append(claims, claim)
		}
	}
	return claims
}

// firstWithoutNullTimes is the first release that leaves out a creationTimestamp that is not set.
const firstWithoutNullTimes = 34

// revision returns the name of a StatefulSet's newest one. Its length decides whether a long name fits in a label.
func (p parent) revision() string {
	if name := object.Field[string](p.doc, "status", "updateRevision"); name != "" {
		return name
	}
	template := object.NewPath("$patch").Set(object.Field[object.Document](p.doc, "spec", "template"), "replace")
	if p.release < firstWithoutNullTimes {
		template = object.NewPath("metadata", "creationTimestamp").Set(template, nil)
	}
	patch, _ := json.Marshal(templatePath.Set(nil, template)) // a document holds only what JSON can
	revision := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: patch}}
	return history.ControllerRevisionName(p.Name, history.HashControllerRevision(revision, new(int32(0))))
}

// ClaimNames returns the names that a StatefulSet's first claim has for each of some replicas.
func ClaimNames(first string, replicas int64) (names []string) {
	prefix := first[:strings.LastIndexByte(first, '-')+1]
	start, _ := strconv.ParseInt(first[len(prefix):], 10, 64)
	for i := range replicas {
		names = append(names, prefix+strconv.FormatInt(start+i, 10))
	}
	return names
}
