package survey

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	wildcard = "*"
	// extensions is the one group whose kinds moved to others.
	extensions = "extensions"
)

// kindsByResource holds one version of each kind that is served today: under its resource, and under the wildcard.
func (s *Survey) kindsByResource() map[string][]*schemas.Kind {
	kinds, isKnown := map[string][]*schemas.Kind{}, map[[2]string]bool{}
	for kind := range s.today.Kinds() {
		if key := [2]string{kind.Group(), kind.Kind}; kind.Served() && kind.Group() != extensions && !isKnown[key] {
			isKnown[key] = true
			kinds[kind.Resource], kinds[wildcard] = append(kinds[kind.Resource], kind), append(kinds[wildcard], kind)
		}
	}
	return kinds
}

// A coverage is the version in which some rules match a kind for longest.
type coverage struct {
	api  schemas.API
	end  schemas.Release
	rule int
}

// lostKinds returns the kinds that some rules of a webhook, policy or role stop matching while they are still served.
func (s *Survey) lostKinds(rules []any) (lost []coverage) {
	longest := map[*schemas.Kind]coverage{}
	for i, rule := range rules {
		for _, resource := range stringsAt(rule, "resources") {
			resource, _, _ = strings.Cut(resource, "/")
			for _, kind := range s.resources()[resource] {
				for _, api := range s.named(rule, kind, resource == wildcard) {
					if end := s.endOfNamed(api); end > longest[kind].end {
						longest[kind] = coverage{api, end, i}
					}
				}
			}
		}
	}
	for _, covered := range longest {
		if covered.end != never && s.successor(covered.api.APIVersion, covered.api.Kind, covered.end) != "" {
			lost = append(lost, covered)
		}
	}
	return lost
}

func (s *Survey) endOfNamed(api schemas.API) schemas.Release {
	if api.Version() == wildcard {
		return never
	}
	return s.end(api.APIVersion, api.Kind)
}

// named returns the versions of a kind that a rule names. A role names none, and so stands for all.
func (s *Survey) named(rule any, kind *schemas.Kind, byWildcard bool) (apis []schemas.API) {
	groups, versions := stringsAt(rule, "apiGroups"), stringsAt(rule, "apiVersions")
	if versions == nil {
		versions = []string{wildcard}
	}
	isNamed := slices.Contains(groups, kind.Group())
	for _, version := range versions {
		api := schemas.API{APIVersion: strings.TrimPrefix(kind.Group()+"/"+version, "/"), Kind: kind.Kind}
		// A wildcard takes in kinds that never had the version.
		isChance := kind.Custom != nil && (byWildcard || !isNamed) && s.endOfNamed(api) != never
		if (isNamed || slices.Contains(groups, wildcard)) && !isChance {
			apis = append(apis, api)
		}
		if slices.Contains(groups, extensions) && schemas.IsBuiltInGroup(kind.Group()) && kind.Custom == nil &&
			(version == wildcard || version == "v1beta1") {
			apis = append(apis, schemas.API{APIVersion: extensions + "/v1beta1", Kind: kind.Kind})
		}
	}
	return apis
}

func (s *Survey) admissionRules(obj *object.Object) {
	if obj.Ref.Group() != "admissionregistration.k8s.io" {
		return
	}
	lists := []object.Path{
		object.NewPath("spec", "matchConstraints", "resourceRules"),
		object.NewPath("spec", "matchResources", "resourceRules"),
	}
	for i := range object.Field[[]any](obj.Content, "webhooks") {
		lists = append(lists, object.NewPath("webhooks").Item(i).Child("rules"))
	}
	for _, path := range lists {
		rules, _ := path.Get(obj.Content)
		for _, lost := range s.lostKinds(object.Field[[]any](rules)) {
			s.add(obj, lost.end, finding.RemovedAPIReference.At(path.Item(lost.rule),
				"its rules name only %s, so that kind is admitted without it", gone(lost.api, lost.end)).
				WithHint("add %s to them", s.successor(lost.api.APIVersion, lost.api.Kind, lost.end)))
		}
	}
	if params := object.Field[any](obj.Content, "spec", "paramKind"); params != nil {
		s.reference(obj, func() object.Path { return object.NewPath("spec", "paramKind") }, params, s.end,
			"it cannot find its parameters")
	}
}

// role leaves out Kubernetes' own roles, which it keeps up to date, and grants that have long been idle.
func (s *Survey) role(obj *object.Object) {
	rules := object.Field[[]any](obj.Content, "rules")
	if object.Field[string](obj.Content, "metadata", "labels", "kubernetes.io/bootstrapping") != "" ||
		!slices.ContainsFunc(rules, func(rule any) bool {
			return slices.Contains(stringsAt(rule, "apiGroups"), extensions)
		}) {
		return
	}
	for _, lost := range s.lostKinds(rules) {
		if lost.end > s.today.Release {
			successor := schemas.API{APIVersion: s.successor(lost.api.APIVersion, lost.api.Kind, lost.end)}
			s.add(obj, lost.end, finding.RemovedAPIReference.At(object.NewPath("rules").Item(lost.rule),
				"it grants access only to %s", gone(lost.api, lost.end)).
				WithHint("add the group %s, and see that the role's users call it", successor.Group()))
		}
	}
}
