package admission

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"

	"github.com/fleetvet/fleetvet/validator/object"
)

func classRef(kind schema.GroupKind, name string) object.Ref {
	return object.Ref{APIVersion: kind.Group + "/v1", Kind: kind.Kind, Name: name}
}

func (s *subject) addPriority(pod *core.Pod) {
	name, spec := pod.Spec.PriorityClassName, object.NewPath("spec")
	if name == "" && pod.Spec.Priority == nil && pod.Spec.PreemptionPolicy == nil && !s.policiesInView().any() &&
		len(s.namespace.quotas) == 0 {
		return
	}
	p := s.plugin(priority.PluginName)
	s.note(p.gaps)
	if name != "" && !slices.Contains(schedulingdefaults.SystemPriorityClassNames(), name) {
		s.named(classRef(priorityKind, name), "priorityClassName")
	}
	if name != "" && !p.has(name) {
		for _, field := range []string{"priority", "preemptionPolicy"} {
			s.unknown = append(s.unknown, unknownField{spec.Child(field), "the PriorityClass " + name})
		}
		return
	}
	text := s.admitBy(p)
	isGuess := name == "" && !s.isComplete(p) && pod.Spec.PriorityClassName == ""
	if text == "" {
		return
	}
	r := denial{path: spec.Child("priority"), message: text, hint: "delete it, and name a PriorityClass", isFinal: true}
	if strings.Contains(text, "PreemptionPolicy") {
		r.path = spec.Child("preemptionPolicy")
	}
	if isGuess {
		r.doubt = "unless the cluster's default PriorityClass agrees"
	}
	s.refuse(r)
}

// checkOnlyDefault refuses every default class but the first, which is there already or is applied before.
func (s *subject) checkOnlyDefault(class *scheduling.PriorityClass) {
	if !class.GlobalDefault || s.old != nil && object.Field[bool](s.old.doc, "globalDefault") {
		return
	}
	classes, gaps := s.list(s.ctx, priorityKind, "")
	s.note(gaps)
	isDefault := func(obj *object.Object) bool { return obj != nil && obj.Content["globalDefault"] == true }
	i := slices.IndexFunc(classes, func(other *object.Object) bool {
		return isDefault(other) && isDefault(s.before(s.ctx, other.Ref))
	})
	if i < 0 {
		i = slices.IndexFunc(classes, isDefault)
	}
	if i >= 0 && classes[i].Ref.Name != class.Name {
		s.refuse(denial{
			path: object.NewPath("globalDefault"), hint: "keep globalDefault in only one of them",
			message: "the PriorityClass " + classes[i].Ref.Name + " is the default, and there can be only one",
		})
	}
}

func (s *subject) addRuntimeClass(pod *core.Pod) {
	name, spec := pod.Spec.RuntimeClassName, object.NewPath("spec")
	if name == nil && pod.Spec.Overhead == nil {
		return
	}
	p := s.plugin(runtimeclass.PluginName)
	if name != nil {
		if s.named(classRef(runtimeKind, *name), "runtimeClassName"); !p.has(*name) {
			for _, field := range []string{"overhead", "nodeSelector", "tolerations"} {
				s.unknown = append(s.unknown, unknownField{spec.Child(field), "the RuntimeClass " + *name})
			}
			return
		}
	}
	r := denial{path: spec.Child("overhead"), message: s.admitBy(p), isFinal: true}
	if strings.Contains(r.message, "nodeSelector") {
		r.path = spec.Child("nodeSelector")
	} else if r.message == "" {
		r.message, r.isFinal = s.validateBy(p), false
	}
	if r.message != "" {
		s.refuse(r)
	}
}
