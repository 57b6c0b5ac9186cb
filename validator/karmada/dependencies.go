package karmada

import (
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// MayHaveDependencies reports whether [Fleet.Dependencies] can return anything for such an object.
func (f *Fleet) MayHaveDependencies(ref object.Ref) bool {
	return f.dependencies && (isBuiltInWorkload(ref) || ref.Kind == "Ingress" || ref.Kind == "ServiceImport")
}

// PropagatesDependencies reports whether any policy sets propagateDeps.
func (f *Fleet) PropagatesDependencies() bool { return f.dependencies }

// Dependencies returns the objects that follow the template by propagateDeps, and the members
// that they follow it to. Add those to each one's [Template.RequiredOn].
func (f *Fleet) Dependencies(t Template) ([]object.Ref, MemberSet) {
	parent := t.Ref()
	placed := f.place(t, t.content(), nil)
	if placed.policy == nil || !placed.policy.spec.PropagateDeps || t.ClusterScoped {
		return nil, NoMembers
	}
	found := &references{namespace: parent.Namespace}
	switch {
	case isBuiltInWorkload(parent):
		pod, _ := podSpecPath(parent.Kind).Get(t.Stored)
		found.inPod(pod)
		found.inVolumes(items(pod, "volumes"), items(t.Stored, "spec", "volumeClaimTemplates"))
	case parent.Kind == "Ingress" && parent.Group() == "networking.k8s.io":
		for _, tls := range items(t.Stored, "spec", "tls") {
			found.add("Secret", tls, "secretName")
		}
	case parent.Kind == "ServiceImport" && parent.Group() == "multicluster.x-k8s.io":
		found.add("Service", "derived-"+parent.Name)
	}
	return found.objects, placed.members()
}

type references struct {
	namespace string
	objects   []object.Ref
}

// add records the object whose name is under keys, if there is a name.
func (r *references) add(kind string, root any, keys ...string) {
	if name := text(root, keys...); name != "" {
		r.objects = append(r.objects, object.Ref{APIVersion: "v1", Kind: kind, Namespace: r.namespace, Name: name})
	}
}

func (r *references) inPod(pod any) {
	for _, container := range slices.Concat(items(pod, "initContainers"), items(pod, "containers"),
		items(pod, "ephemeralContainers")) {
		for _, variable := range items(container, "env") {
			r.add("ConfigMap", variable, "valueFrom", "configMapKeyRef", "name")
			r.add("Secret", variable, "valueFrom", "secretKeyRef", "name")
		}
		for _, source := range items(container, "envFrom") {
			r.add("ConfigMap", source, "configMapRef", "name")
			r.add("Secret", source, "secretRef", "name")
		}
	}
	for _, secret := range items(pod, "imagePullSecrets") {
		r.add("Secret", secret, "name")
	}
	if text(pod, "serviceAccountName") != "default" {
		r.add("ServiceAccount", pod, "serviceAccountName")
	}
}

func (r *references) inVolumes(volumes, claimTemplates []any) {
	for _, volume := range volumes {
		r.add("ConfigMap", volume, "configMap", "name")
		r.add("Secret", volume, "secret", "secretName")
		r.add("Secret", volume, "azureFile", "secretName")
		r.add("Secret", volume, "csi", "nodePublishSecretRef", "name")
		for _, driver := range []string{"cephfs", "cinder", "flexVolume", "rbd", "scaleIO", "iscsi", "storageos"} {
			r.add("Secret", volume, driver, "secretRef", "name")
		}
		for _, source := range items(volume, "projected", "sources") {
			r.add("ConfigMap", source, "configMap", "name")
			r.add("Secret", source, "secret", "name")
		}
		claim := text(volume, "persistentVolumeClaim", "claimName")
		if !slices.ContainsFunc(claimTemplates, func(template any) bool {
			return text(template, "metadata", "name") == claim
		}) {
			r.add("PersistentVolumeClaim", claim)
		}
	}
}
