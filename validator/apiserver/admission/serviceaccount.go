package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/fleetvet/fleetvet/validator/object"
)

func accountRef(namespace, name string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: accountKind.Kind, Namespace: namespace, Name: name}
}

// needsAccount reports whether it is worth reading the input for an account.
func (s *subject) needsAccount(name string) bool {
	return !s.Scope.HasPlainAccounts || s.Scope.Current != nil || s.policiesInView().any() ||
		s.removal(s.ctx, accountRef(s.namespace.name, name)) != 0
}

// hasPlainAccount reports whether a pod's account is there, and lets it mount any Secret.
func (s *subject) hasPlainAccount(spec object.Document) bool {
	name := cmp.Or(object.Field[string](spec, "serviceAccountName"), object.Field[string](spec, "serviceAccount"),
		serviceaccount.DefaultServiceAccountName)
	if !s.needsAccount(name) {
		return true
	}
	found := s.get(s.ctx, accountRef(s.namespace.name, name))
	if found.obj == nil || found.absence != "" {
		return name == serviceaccount.DefaultServiceAccountName
	}
	const enforces = serviceaccount.EnforceMountableSecretsAnnotation
	return object.Field[any](found.obj.Content, "metadata", "annotations", enforces) == nil
}

func (s *subject) addAccount(pod *core.Pod) {
	name, field := pod.Spec.ServiceAccountName, "serviceAccountName"
	if written, _ := object.PodSpecPath(s.Kind.Kind).Get(s.Object.Content); name != "" &&
		object.Field[string](written, field) == "" {
		field = "serviceAccount"
	}
	if s.Scope.IsControlPlane {
		return
	}
	var found lookup
	if name == "" || name == serviceaccount.DefaultServiceAccountName {
		if name = serviceaccount.DefaultServiceAccountName; s.needsAccount(name) {
			found = s.get(s.ctx, accountRef(s.namespace.name, name))
		}
	} else if s.needsAccount(name) {
		found = s.named(accountRef(s.namespace.name, name), field)
	}
	p := s.plugin(serviceaccount.PluginName)
	if !p.has(s.namespace.name + "/" + name) {
		account := &corev1.ServiceAccount{}
		if found.obj != nil {
			account, _ = accepted[corev1.ServiceAccount](s.view, found.obj)
		}
		account.Namespace, account.Name = s.namespace.name, name
		utilruntime.Must(p.store.Add(account))
	}
	volumes, secrets := len(pod.Spec.Volumes), len(pod.Spec.ImagePullSecrets)
	if text := s.admitBy(p); text != "" {
		s.refuse(denial{path: object.NewPath("spec", field), message: text, isFinal: true})
	}
	isUnknown, lacking := found.obj == nil && name != serviceaccount.DefaultServiceAccountName, "the ServiceAccount "+name
	if isUnknown && secrets == 0 {
		s.unknown = append(s.unknown, unknownField{object.NewPath("spec", "imagePullSecrets"), lacking})
	}
	if len(pod.Spec.Volumes) > volumes {
		renameVolume(pod, &pod.Spec.Volumes[volumes], serviceaccount.ServiceAccountVolumeName+"-xxxxx")
		if isUnknown && pod.Spec.AutomountServiceAccountToken == nil {
			s.unknown = append(s.unknown, unknownField{object.NewPath("spec", "volumes").Item(volumes), lacking})
		}
	}
}

// renameVolume replaces a random name, so that a run's output is the same each time.
func renameVolume(pod *core.Pod, volume *core.Volume, name string) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for i, mount := range container.VolumeMounts {
			if mount.Name == volume.Name {
				container.VolumeMounts[i].Name = name
			}
		}
	}
	volume.Name = name
}
