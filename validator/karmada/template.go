package karmada

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// A Template is an object on the control plane that Karmada may send to members.
type Template struct {
	// Stored is the object as the control plane keeps it: in the preferred version, with defaults.
	// What the server makes up on creation, such as the UID or a node port, may be missing.
	Stored finding.Document
	// Written is what the user wrote, which tells their values from defaults. Nil if unknown.
	Written       finding.Document
	ClusterScoped bool
	// Lacking holds the members that do not serve the template's apiVersion and kind.
	Lacking Set
	// RequiredOn holds the members that get the template as a dependency: see [Fleet.Dependencies].
	RequiredOn Set
	// Binding, if set, is the template's ResourceBinding or ClusterResourceBinding on a live
	// control plane. It then decides the placement alone.
	Binding finding.Document
}

// Ref names the template as the control plane does: a namespaced one with no namespace is in "default".
func (t Template) Ref() finding.Object {
	ref := finding.ObjectOf(t.Stored)
	if ref.Namespace = cmp.Or(ref.Namespace, defaultNamespace); t.ClusterScoped {
		ref.Namespace = ""
	}
	return ref
}

// madeUp stands for an identifier that no file can know.
const madeUp = "00000000-0000-0000-0000-000000000000"

var (
	metadataPath    = finding.NewPath("metadata")
	labelsPath      = metadataPath.Child("labels")
	annotationsPath = metadataPath.Child("annotations")
	podLabelsPath   = specPath.Child("template", "metadata", "labels")
	jobSelectorPath = specPath.Child("selector", "matchLabels")

	jobUIDLabels  = []string{"controller-uid", "batch.kubernetes.io/controller-uid"}
	jobNameLabels = []string{"job-name", "batch.kubernetes.io/job-name"}
)

// A draft is a template on its way into the overrides. Overrides may replace or remove what the
// control plane and Karmada add to a stored object, so it has to be there, with stand-in values.
type draft struct {
	content finding.Document
	// assumed lists the stand-in values that pruning does not remove.
	assumed []assumption
}

type assumption struct {
	path  finding.Path
	value any
}

func newDraft(t Template) *draft {
	d, ref := &draft{content: maps.Clone(t.Stored)}, t.Ref()
	metadata := finding.Document{"uid": madeUp, "resourceVersion": "1", "creationTimestamp": "2000-01-01T00:00:00Z"}
	if d.content["spec"] != nil {
		metadata["generation"] = int64(1)
	}
	for key, value := range fields(t.Stored, "metadata") {
		if value != nil {
			metadata[key] = value
		}
	}
	if metadata["namespace"] = ref.Namespace; t.ClusterScoped {
		delete(metadata, "namespace")
	}
	d.content["metadata"] = metadata
	switch {
	case ref.APIVersion == "v1" && ref.Kind == "Service":
		d.allocateAddresses()
	case ref.APIVersion == "batch/v1" && ref.Kind == "Job" && !finding.Field[bool](d.content, "spec", "manualSelector"):
		d.generateJobSelector(ref.Name)
	}
	return d
}

// fill sets the field if it is absent, and reports whether it was.
func (d *draft) fill(path finding.Path, value any) bool {
	if present, _ := path.Get(d.content); present != nil && present != "" && present != int64(0) {
		return false
	}
	d.content = path.Set(d.content, value)
	return true
}

func (d *draft) assume(path finding.Path, value any) {
	if d.fill(path, value) {
		d.assumed = append(d.assumed, assumption{path, value})
	}
}

func (d *draft) generateJobSelector(name string) {
	for i := range jobUIDLabels {
		d.fill(podLabelsPath.Child(jobUIDLabels[i]), madeUp)
		d.fill(podLabelsPath.Child(jobNameLabels[i]), name)
	}
	d.fill(jobSelectorPath.Child(jobUIDLabels[1]), madeUp)
}

func (d *draft) allocateAddresses() {
	spec := fields(d.content, "spec")
	serviceType := text(spec, "type")
	if serviceType == "ExternalName" {
		return
	}
	family, address := "IPv4", "10.96.0.2"
	if written := slices.Concat([]string{text(spec, "clusterIP")}, texts(spec, "clusterIPs")); cmp.Or(written...) != "" {
		address = cmp.Or(written...)
	}
	if strings.Contains(address, ":") {
		family = "IPv6"
	}
	d.fill(specPath.Child("clusterIP"), address)
	d.fill(specPath.Child("clusterIPs"), []any{address})
	if len(items(spec, "ipFamilies")) < 2 && len(items(spec, "clusterIPs")) < 2 {
		d.assume(specPath.Child("ipFamilies"), []any{family})
		d.assume(specPath.Child("ipFamilyPolicy"), "SingleStack")
	}

	ports, next := items(spec, "ports"), int64(32768)
	freePort := func() int64 {
		next--
		for next == spec["healthCheckNodePort"] || slices.ContainsFunc(ports, func(port any) bool { return fields(port)["nodePort"] == next }) {
			next--
		}
		return next
	}
	balanced := serviceType == "LoadBalancer"
	if serviceType == "NodePort" || balanced && spec["allocateLoadBalancerNodePorts"] != false {
		for i := range ports {
			d.assume(specPath.Child("ports").Item(i).Child("nodePort"), freePort())
		}
	}
	if balanced && text(spec, "externalTrafficPolicy") == "Local" {
		d.assume(specPath.Child("healthCheckNodePort"), freePort())
	}
}

// claim marks the template as taken by the policy, which gives it both labels and annotations.
// The marks serve only for that: see [unmarked].
func (d *draft) claim(policy finding.Object) {
	prefix := strings.ToLower(policy.Kind) + ".karmada.io/"
	marks := map[string]finding.Document{
		"labels":      {prefix + "permanent-id": madeUp},
		"annotations": {prefix + "name": policy.Name},
	}
	if policy.Namespace != "" {
		marks["annotations"][prefix+"namespace"] = policy.Namespace
	}
	metadata := maps.Clone(fields(d.content, "metadata"))
	for key, entries := range marks {
		maps.Copy(entries, fields(metadata, key))
		metadata[key] = entries
	}
	d.content = metadataPath.Set(d.content, metadata)
}

func isMark(key string) bool {
	return strings.HasPrefix(strings.TrimPrefix(key, "cluster"), "propagationpolicy.karmada.io/")
}
