package admission

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/fleetvet/fleetvet/validator/object"
)

func eachContainer(pod *core.Pod, visit func(*core.Container, object.Path)) {
	for i := range pod.Spec.Containers {
		visit(&pod.Spec.Containers[i], object.NewPath("spec", "containers").Item(i))
	}
	for i := range pod.Spec.InitContainers {
		visit(&pod.Spec.InitContainers[i], object.NewPath("spec", "initContainers").Item(i))
	}
}

func (s *subject) addLimits(pod *core.Pod) {
	count := func() (amounts int) {
		eachContainer(pod, func(c *core.Container, _ object.Path) {
			amounts += len(c.Resources.Limits) + len(c.Resources.Requests)
		})
		return amounts
	}
	for _, limitRange := range s.namespaceRules().limitRanges {
		before := count()
		if _ = limitranger.PodMutateLimitFunc(limitRange, pod); count() > before { // it never fails
			s.encoded, s.isChanged, s.defaulter = nil, true, "the LimitRange "+limitRange.Name
		}
	}
}

// hasValidResources checks all that a LimitRange's defaults can spoil in a plain pod.
func hasValidResources(pod *core.Pod) bool {
	isValid := true
	eachContainer(pod, func(c *core.Container, _ object.Path) {
		isValid = isValid && len(validation.ValidateContainerResourceRequirements(&c.Resources, nil, nil,
			validation.PodValidationOptions{})) == 0
	})
	return isValid
}

// limitsDoubt says why a pod's resources are not certain.
func (s *subject) limitsDoubt() string {
	if s.groupKind() != podKind {
		return ""
	}
	return s.namespaceRules().limitsDoubt
}

func (s *subject) checkLimits(pod *core.Pod) {
	for _, limitRange := range s.namespaceRules().limitRanges {
		if limitranger.PodValidateLimitFunc(limitRange, pod) == nil {
			continue
		}
		// The server names no container, so each is put to it alone.
		eachContainer(pod, func(container *core.Container, path object.Path) {
			alone := &core.Pod{Spec: core.PodSpec{Containers: []core.Container{*container}}}
			err := limitranger.PodValidateLimitFunc(only(limitRange, corev1.LimitTypeContainer), alone)
			s.refuseLimits(limitRange, err, path.Child("resources"))
		})
		err := limitranger.PodValidateLimitFunc(only(limitRange, corev1.LimitTypePod), pod)
		s.refuseLimits(limitRange, err, object.NewPath("spec", "containers").Item(0).Child("resources"))
	}
}

func only(limitRange *corev1.LimitRange, kind corev1.LimitType) *corev1.LimitRange {
	return &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: slices.DeleteFunc(slices.Clone(limitRange.Spec.Limits),
		func(limit corev1.LimitRangeItem) bool { return limit.Type != kind })}}
}

func (s *subject) checkClaimLimits(claim *core.PersistentVolumeClaim) {
	for _, limitRange := range s.namespaceRules().limitRanges {
		err := limitranger.PersistentVolumeClaimValidateLimitFunc(limitRange, claim)
		s.refuseLimits(limitRange, err, object.NewPath("spec", "resources"))
	}
}

func (s *subject) refuseLimits(limitRange *corev1.LimitRange, err error, resources object.Path) {
	all, isAggregate := errors.AsType[utilerrors.Aggregate](err)
	if !isAggregate {
		return
	}
	for _, err := range all.Errors() {
		// It begins "minimum cpu", "maximum cpu" or, for a ratio, "cpu".
		text := strings.Join(strings.Fields(err.Error()), " ")
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(text, "minimum "), "maximum "), " ")
		list := "limits"
		if strings.Contains(text, "request is") {
			list = "requests"
		}
		r := denial{
			path: resources.Child(list, name), message: "LimitRange " + limitRange.Name + ": " + text,
			doubt: s.limitsDoubt(), topic: "resources",
		}
		if _, isWritten := s.written(r.path).Get(s.Object.Content); !isWritten {
			r.hint = "set " + list + "." + name
		}
		s.refuse(r)
	}
}
