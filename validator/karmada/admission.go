package karmada

import (
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/helper"
	"github.com/karmada-io/karmada/pkg/util/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada/interpreter"
	"github.com/fleetvet/fleetvet/validator/object"
)

var purgeModePath = specPath.Child("failover", "application", "purgeMode")

// IsRewritten reports whether Karmada passes this kind of policy through its Go types before the
// schema sees it, as it does to fill in defaults. That supplies some of what the schema requires.
func IsRewritten(ref object.Ref) bool {
	return IsPolicy(ref) && ref.Kind != "ClusterOverridePolicy"
}

// HasAdmissionRules reports whether [Release.Validate] can have anything against objects of this kind.
func HasAdmissionRules(ref object.Ref) bool {
	return IsPolicy(ref) || interpreter.IsCustomization(ref) || slices.ContainsFunc(Additions, func(a Addition) bool {
		return a.Field == "" && a.isFor(ref)
	})
}

func (a Addition) isFor(ref object.Ref) bool {
	return ref.APIVersion == a.APIVersion && (ref.Kind == a.Kind || ref.Kind == "Cluster"+a.Kind)
}

// Validate returns what this release has against one of Karmada's objects, beyond what the newest schema has.
func (r Release) Validate(obj *object.Object) []finding.Finding {
	found := r.tooNew(obj)
	switch {
	case interpreter.IsCustomization(obj.Ref):
		for _, failure := range interpreter.SyntaxErrors(obj) {
			found = append(found, finding.PolicyRefused.At(failure.At, "the script is not Lua: %s", failure.Reason))
		}
	case IsPolicy(obj.Ref):
		errs, err := r.fieldErrors(obj)
		if err != nil {
			return []finding.Finding{finding.PolicyRefused.At(specPath, "the policy cannot be read: %v", err)}
		}
		for _, fieldErr := range errs {
			if worded, isMade := r.word(obj, fieldErr); isMade && !slices.ContainsFunc(found, func(f finding.Finding) bool {
				return worded.Path.Within(f.Path) && f.Rule != finding.PolicyRefused || slices.Equal(f.Path, worded.Path)
			}) {
				found = append(found, worded)
			}
		}
	}
	return found
}

// StillAccepts reports whether a finding of the newest schema is about a value that this release takes.
func (r Release) StillAccepts(policy object.Document, found finding.Finding) bool {
	value, _ := found.Path.Get(policy)
	return !r.has(dropsOldPurgeModes) && slices.Equal(found.Path, purgeModePath) && formerPurgeModes[text(value)] != ""
}

// tooNew returns what the object uses of later releases.
func (r Release) tooNew(obj *object.Object) (found []finding.Finding) {
	for _, added := range Additions {
		if r.has(added.Since) || !added.isFor(obj.Ref) {
			continue
		}
		add := func(rule *finding.Rule, at object.Path, what string) {
			found = append(found, rule.At(at, "%s is new in Karmada %s, and the control plane runs %s", what, added.Since, r))
		}
		object.Walk(obj.Content, func(path object.Path, value any) {
			switch {
			case path.Pattern() != added.Field:
			case added.Field == "":
				add(finding.UnknownKind, object.NewPath("kind"), added.Kind)
			case added.Value == "":
				add(finding.UnknownField, slices.Clone(path), path.Name())
			case added.Value == value:
				add(finding.UnsupportedValue, slices.Clone(path), finding.Quote(value))
			}
		})
	}
	return found
}

// fieldErrors gives a policy the defaults of its CRD and of Karmada's mutating webhook, and then asks Karmada's rules.
func (r Release) fieldErrors(obj *object.Object) (field.ErrorList, error) {
	written, namespace := fields(obj.Content, "spec"), policyRef(obj).Namespace
	inNamespace := func(selectors []policyv1alpha1.ResourceSelector) {
		for i := range selectors {
			if selectors[i].Namespace == "" {
				selectors[i].Namespace = namespace
			}
		}
	}
	if IsOverridePolicy(obj.Ref) {
		var spec policyv1alpha1.OverrideSpec
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &spec)
		if inNamespace(spec.ResourceSelectors); IsRewritten(obj.Ref) {
			dropIfEmpty(&spec.OverrideRules)
		}
		return validation.ValidateOverrideSpec(&spec, namespace), err
	}
	var spec policyv1alpha1.PropagationSpec
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &spec)
	inNamespace(spec.ResourceSelectors)
	spec.PropagateDeps = spec.PropagateDeps || helper.ContainsServiceImport(spec.ResourceSelectors)
	defaultPlacement(&spec.Placement)
	if spec.Failover != nil && spec.Failover.Application != nil {
		defaultFailover(spec.Failover.Application)
	}
	return validation.ValidatePropagationSpec(spec, namespace), err
}

func defaultPlacement(placement *policyv1alpha1.Placement) {
	if scheduling := placement.ReplicaScheduling; scheduling != nil && scheduling.ReplicaSchedulingType == "" {
		scheduling.ReplicaSchedulingType = policyv1alpha1.ReplicaSchedulingTypeDivided
	}
	helper.SetDefaultSpreadConstraints(placement.SpreadConstraints)
	helper.SetReplicaDivisionPreferenceWeighted(placement)
	dropIfEmpty(&placement.ClusterAffinities)
	for i := range placement.ClusterAffinities {
		dropIfEmpty(&placement.ClusterAffinities[i].OverflowAffinities)
	}
}

func defaultFailover(application *policyv1alpha1.ApplicationFailoverBehavior) {
	if application.DecisionConditions.TolerationSeconds == nil {
		application.DecisionConditions.TolerationSeconds = new(int32(300))
	}
	if mode := string(application.PurgeMode); mode == "" {
		application.PurgeMode = policyv1alpha1.PurgeModeGracefully
	} else if formerPurgeModes[mode] != "" {
		application.PurgeMode = policyv1alpha1.PurgeMode(formerPurgeModes[mode])
	}
	helper.SetDefaultGracePeriodSeconds(application)
}

// dropIfEmpty does to a list what rewriting a policy does.
func dropIfEmpty[T any](list *[]T) {
	if len(*list) == 0 {
		*list = nil
	}
}

// pathOf reads the path of one of Karmada's errors, in which no key holds a dot.
func pathOf(policy object.Document, fieldErr *field.Error) object.Path {
	isSeparator := func(c rune) bool { return c == '.' || c == '[' || c == ']' }
	return object.PathIn(policy, strings.FieldsFunc(fieldErr.Field, isSeparator))
}
