package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	apiVersionPath = object.NewPath("apiVersion")
	kindPath       = object.NewPath("kind")
)

// Unserved says why set does not serve an API, given what Lookup returned for it.
// It reports false for a kind that may well be served, by a CRD that set does not have.
func Unserved(set *schemas.Set, api schemas.API, kind *schemas.Kind) (finding.Finding, bool) {
	lifecycle, releases := LifecycleOf(api.APIVersion, api.Kind), schemas.CatalogReleases(api.APIVersion, api.Kind)
	var found finding.Finding
	switch {
	case kind != nil && kind.Custom != nil:
		found = finding.RemovedAPI.At(apiVersionPath, "%s is not served: its CRD has turned that version off", api)
	case kind != nil, set.Live && slices.Contains(releases, set.Release):
		found = finding.DisabledAPI.At(apiVersionPath, "%s is off unless the API server's --runtime-config turns it on", api)
		found.Hint = "turn it on, and check against that cluster with --context or a pulled snapshot"
	case lifecycle.Removed != 0 && lifecycle.Removed <= set.Release:
		found = finding.RemovedAPI.At(apiVersionPath, "%s was removed in Kubernetes %s", api, lifecycle.Removed)
		found.Hint = noSuccessor(api)
	case len(releases) > 0:
		found = finding.UnknownKind.At(apiVersionPath, "%s is served only by Kubernetes %s", api, span(releases))
	case !set.Live && !schemas.IsBuiltInGroup(api.Group()) && !definesKind(set, api):
		return finding.Finding{}, false
	default:
		return misnamed(set, api), true
	}
	if successor := Successor(set, api.APIVersion, api.Kind); successor != nil {
		found.Hint = "use " + successor.APIVersion
	}
	return found, true
}

// Deprecated returns the warning for a served kind, if it is deprecated on set.
func Deprecated(set *schemas.Set, kind *schemas.Kind) (finding.Finding, bool) {
	var found finding.Finding
	if kind.Custom != nil {
		if kind.Custom.Deprecated == "" {
			return found, false
		}
		found = finding.DeprecatedAPI.At(apiVersionPath, "%s", kind.Custom.Deprecated)
	} else {
		lifecycle := LifecycleOf(kind.APIVersion, kind.Kind)
		if lifecycle.Deprecated == 0 || lifecycle.Deprecated > set.Release {
			return found, false
		}
		found = finding.DeprecatedAPI.At(apiVersionPath, "%s is deprecated since Kubernetes %s", kind, lifecycle.Deprecated)
		if lifecycle.Removed != 0 {
			found.Message += ", and removed in " + lifecycle.Removed.String()
		}
		found.Hint = noSuccessor(kind.API)
	}
	if successor := Successor(set, kind.APIVersion, kind.Kind); successor != nil {
		found.Hint = "use " + successor.APIVersion
	}
	return found, true
}

// noSuccessor is the hint for a target that serves no other version of a kind.
func noSuccessor(api schemas.API) string {
	if later := Successor(schemas.Catalog(schemas.Newest), api.APIVersion, api.Kind); later != nil {
		return fmt.Sprintf("use %s from Kubernetes %s on", later.APIVersion,
			schemas.CatalogReleases(later.APIVersion, later.Kind)[0])
	}
	return map[string]string{
		"PodSecurityPolicy": "use Pod Security Admission's namespace labels, or a policy engine: this kind has no successor",
		"Endpoints":         "use discovery.k8s.io/v1 EndpointSlice",
	}[api.Kind]
}

// definesKind reports whether a CRD or schema in set defines the kind, and so tells all its versions.
func definesKind(set *schemas.Set, api schemas.API) bool {
	preferred := set.Preferred(api.Group(), api.Kind)
	return preferred != nil && (preferred.Custom != nil || preferred.Definition != "")
}

func misnamed(set *schemas.Set, api schemas.API) finding.Finding {
	found := finding.UnknownKind.At(apiVersionPath, "%s is not served", api)
	meant := Closest(set, api)
	switch {
	case meant == nil:
		if !schemas.IsBuiltInGroup(api.Group()) {
			found.Hint = "install its CRD, or add that to the input"
		}
	case meant.Kind == api.Kind:
		found.Hint = "did you mean apiVersion " + meant.APIVersion + "?"
	default:
		found.Path, found.Hint = kindPath, "did you mean "+meant.String()+"?"
		if meant.APIVersion == api.APIVersion && strings.EqualFold(meant.Kind, api.Kind) {
			found.Fix = &finding.SuggestedFix{Action: finding.RecaseValue, Text: meant.Kind}
		}
	}
	return found
}

// Closest returns the served kind that an unknown API is most likely a typo for, or nil.
func Closest(set *schemas.Set, api schemas.API) *schemas.Kind {
	var inGroup []string
	var sameName *schemas.Kind
	for kind := range set.Kinds() {
		if kind.Served() && kind.Group() == api.Group() {
			inGroup = append(inGroup, kind.Kind)
		}
		// Many groups have a kind called Cluster or Service; only a group that is no domain is surely a typo.
		isTypo := schemas.IsBuiltInGroup(api.Group()) || !strings.Contains(api.Group(), ".") ||
			finding.Closest(api.Group(), []string{kind.Group()}) != ""
		if sameName == nil && kind.Served() && kind.Kind == api.Kind && isTypo {
			sameName = kind
		}
	}
	if name := finding.Closest(api.Kind, inGroup); name == api.Kind || name != "" && sameName == nil {
		return set.Preferred(api.Group(), name)
	}
	return sameName
}

func span(releases []schemas.Release) string {
	first, last := releases[0], releases[len(releases)-1]
	switch last {
	case schemas.Newest:
		return first.String() + " and later"
	case first:
		return first.String()
	}
	return first.String() + " to " + last.String()
}

// FieldReleases returns the catalog releases whose schema for an API has the field at keys, oldest first.
func FieldReleases(api schemas.API, keys []string) (releases []schemas.Release) {
	for _, release := range schemas.CatalogReleases(api.APIVersion, api.Kind) {
		kind, _ := schemas.Catalog(release).Lookup(api.APIVersion, api.Kind)
		if root, err := kind.Schema(); err == nil && root.At(keys...) != nil {
			releases = append(releases, release)
		}
	}
	return releases
}
