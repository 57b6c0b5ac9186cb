package admission

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/object"
)

// firstWithPodSecurity is the first release that has the plugin on by default.
const firstWithPodSecurity = 23

// SecurityEvaluator returns the checks of the Pod Security Standards.
var SecurityEvaluator = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	utilruntime.Must(err)
	return evaluator
})

func (c *check) readSecurity(r *podRules) {
	open := podsecurity.LevelVersion{Level: podsecurity.LevelPrivileged, Version: podsecurity.LatestVersion()}
	r.security = podsecurity.Policy{Enforce: open, Audit: open, Warn: open}
	obj := c.namespace.obj
	if obj == nil && c.in.Nearby != nil {
		ref := object.Ref{APIVersion: "v1", Kind: "Namespace", Name: c.namespace.name}
		if obj, _ = c.in.Nearby.Get(c.ctx, ref); obj != nil {
			r.guessed = obj.File()
		}
	}
	if obj == nil || c.release() < firstWithPodSecurity {
		return
	}
	typed, _ := apiserver.Typed[corev1.Namespace](obj.Content)
	// A server that holds a faulty label takes it for the strictest, but it refuses a new one.
	if security, errs := podsecurity.PolicyToEvaluate(typed.Labels, r.security); len(errs) == 0 || obj.Source == nil {
		r.security = security
	}
}

func (s *subject) checkSecurity(internal *core.Pod) error {
	rules := s.namespaceRules()
	if !rules.any() || s.old != nil && !changesImage(internal, s.old.obj.(*core.Pod)) {
		return nil
	}
	var pod corev1.Pod
	if err := coreconversion.Convert_core_Pod_To_v1_Pod(internal, &pod, nil); err != nil {
		return err
	}
	violations := s.violations(rules.security.Enforce, &pod)
	for _, r := range violations {
		if rules.guessed != "" {
			r.doubt = "if the Namespace in " + rules.guessed + " is in the same cluster"
		}
		s.refuse(r)
	}
	if len(violations) > 0 || rules.security.Warn == rules.security.Enforce {
		return nil
	}
	for _, r := range s.violations(rules.security.Warn, &pod) {
		if rules.guessed != "" {
			r.hint = "the level is that of the Namespace in " + rules.guessed
		}
		s.warn(r)
	}
	return nil
}

// changesImage tells the only update of a pod that the plugin looks at.
func changesImage(pod, old *core.Pod) bool {
	return !slices.EqualFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers),
		slices.Concat(old.Spec.InitContainers, old.Spec.Containers),
		func(a, b core.Container) bool { return a.Image == b.Image })
}

// violations returns one for each field that is at fault, and one for all that are left out.
func (s *subject) violations(level podsecurity.LevelVersion, pod *corev1.Pod) (violations []denial) {
	known := level
	if own := podsecurity.MajorMinorVersion(1, s.release()); own.Older(level.Version) {
		known.Version = own
	}
	leftOut := -1
	for _, result := range SecurityEvaluator().EvaluatePod(known, &pod.ObjectMeta, &pod.Spec) {
		if result.Allowed {
			continue
		}
		doc, _ := s.current()
		path, text := culprit(doc, result), result.ForbiddenReason+" ("+result.ForbiddenDetail+")"
		if _, isSet := path.Get(doc); !isSet {
			if leftOut >= 0 {
				violations[leftOut].message += ", " + text
				continue
			}
			leftOut = len(violations)
		}
		violations = append(violations, denial{
			path: path, message: "Pod Security " + level.String() + " forbids " + text, topic: "securityContext",
		})
	}
	return violations
}

// securityFields holds, by the reason that a check gives, the field that it is about. All are in a securityContext.
var securityFields = map[string][]string{
	"allowPrivilegeEscalation != false": {"allowPrivilegeEscalation"},
	"forbidden AppArmor profile":        {"appArmorProfile"},
	"forbidden AppArmor profiles":       {"appArmorProfile"},
	"forbidden sysctls":                 {"sysctls"},
	"hostProcess":                       {"windowsOptions", "hostProcess"},
	"non-default capabilities":          {"capabilities", "add"},
	"unrestricted capabilities":         {"capabilities", "drop"},
	"privileged":                        {"privileged"},
	"procMount":                         {"procMount"},
	"runAsNonRoot != true":              {"runAsNonRoot"},
	"runAsUser=0":                       {"runAsUser"},
	"seLinuxOptions":                    {"seLinuxOptions"},
	"seccompProfile":                    {"seccompProfile"},
}

var firstNamed = regexp.MustCompile(`^(?:pod or )?(container|volume)s? "([^"]*)"`)

// culprit returns the field of a pod that a check objects to. The check only describes it.
func culprit(pod object.Document, result policy.CheckResult) object.Path {
	holder := object.NewPath("spec")
	if named := firstNamed.FindStringSubmatch(result.ForbiddenDetail); named != nil {
		lists := map[string][]string{"container": {"containers", "initContainers"}, "volume": {"volumes"}}[named[1]]
		for _, list := range lists {
			if i := indexNamed(object.Field[any](pod, "spec", list), named[2]); i >= 0 {
				holder = object.NewPath("spec", list).Item(i)
			}
		}
	}
	value, _ := holder.Get(pod)
	switch keys := securityFields[result.ForbiddenReason]; {
	case result.ForbiddenReason == "unrestricted capabilities" && !strings.Contains(result.ForbiddenDetail, "must set"):
		return holder.Child("securityContext", "capabilities", "add")
	case strings.Contains(result.ForbiddenDetail, "annotation"):
		return object.NewPath("metadata", "annotations")
	case keys != nil:
		return holder.Child("securityContext").Child(keys...)
	case result.ForbiddenReason == "host namespaces":
		field, _, _ := strings.Cut(result.ForbiddenDetail, "=")
		return holder.Child(field)
	case result.ForbiddenReason == "hostPort":
		i := slices.IndexFunc(object.Field[[]any](value, "ports"), func(port any) bool {
			return object.Field[int64](port, "hostPort") != 0
		})
		return holder.Child("ports").Item(max(i, 0)).Child("hostPort")
	case result.ForbiddenReason == "probe or lifecycle host":
		host := holder
		object.Walk(value, func(path object.Path, _ any) {
			if path.Last().Key == "host" {
				host = holder.Join(path)
			}
		})
		return host
	}
	return holder
}
