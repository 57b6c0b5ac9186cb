package survey

import (
	"math"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// The ends of an API that are no release.
const (
	unknown schemas.Release = 0
	never   schemas.Release = math.MaxInt8
)

// end returns the first release that does not serve an API. For a version that its CRD has dropped, that is today's.
func (s *Survey) end(apiVersion, kind string) schemas.Release {
	return s.ends.Get([2]string{apiVersion, kind}, func() schemas.Release {
		served, _ := s.today.Lookup(apiVersion, kind)
		removed := upgrade.LifecycleOf(apiVersion, kind).Removed
		switch current := s.today.Preferred(schemas.API{APIVersion: apiVersion}.Group(), kind); {
		case removed != 0 && removed <= schemas.Newest:
			return removed
		case served != nil && served.Served(), len(schemas.CatalogReleases(apiVersion, kind)) > 0:
			return never
		case current != nil && current.Custom != nil:
			return s.today.Release
		}
		return unknown
	})
}

// groupEnd is end for a client that goes by the group and the kind alone.
func (s *Survey) groupEnd(apiVersion, kind string) schemas.Release {
	return s.groupEnds.Get([2]string{apiVersion, kind}, func() schemas.Release {
		group := schemas.API{APIVersion: apiVersion}.Group()
		if !schemas.IsBuiltInGroup(group) || schemas.Catalog(schemas.Newest).Preferred(group, kind) != nil {
			return never
		}
		return s.end(apiVersion, kind)
	})
}

// successor returns what to name in place of an API that has an end, or "".
func (s *Survey) successor(apiVersion, kind string, end schemas.Release) string {
	set := s.today
	if end > set.Release {
		set = schemas.Catalog(max(end, schemas.Oldest))
	}
	if successor := upgrade.Successor(set, apiVersion, kind); successor != nil {
		return successor.APIVersion
	}
	return ""
}

// reference looks at a map with an apiVersion and a kind. effect says what follows once that API is gone.
func (s *Survey) reference(obj *object.Object, path func() object.Path, named any,
	endOf func(apiVersion, kind string) schemas.Release, effect string,
) {
	apiVersion, kind := object.Field[string](named, "apiVersion"), object.Field[string](named, "kind")
	end := endOf(apiVersion, kind)
	if end == unknown || end == never {
		return
	}
	found := finding.RemovedAPIReference.At(path().Child("apiVersion"), "it names %s, so %s",
		gone(schemas.API{APIVersion: apiVersion, Kind: kind}, end), effect)
	if successor := s.successor(apiVersion, kind, end); successor != "" {
		found.Hint = "name " + successor
	}
	s.add(obj, end, found)
}

func gone(api schemas.API, end schemas.Release) string {
	if !schemas.IsBuiltInGroup(api.Group()) {
		return api.String() + ", which its CRD does not serve"
	}
	return api.String() + ", which was removed in Kubernetes " + end.String()
}

func (s *Survey) owners(obj *object.Object) {
	for i, owner := range object.Field[[]any](obj.Content, "metadata", "ownerReferences") {
		path := func() object.Path { return object.NewPath("metadata", "ownerReferences").Item(i) }
		s.reference(obj, path, owner, s.end, "the garbage collector cannot find its owner")
	}
}

func (s *Survey) autoscaler(obj *object.Object) {
	check := func(path object.Path, effect string) {
		if named, isSet := path.Get(obj.Content); isSet {
			s.reference(obj, func() object.Path { return path }, named, s.groupEnd, effect)
		}
	}
	check(object.NewPath("spec", "scaleTargetRef"), "it scales nothing")
	for i := range object.Field[[]any](obj.Content, "spec", "metrics") {
		check(object.NewPath("spec", "metrics").Item(i).Child("object", "describedObject"), "it cannot read that metric")
	}
}

// Requested adds an API that a client has called.
func (s *Survey) Requested(api schemas.API) {
	end := s.end(api.APIVersion, api.Kind)
	if end <= s.today.Release || end == never || isUsedByKubernetes(api, s.today.Release) {
		return
	}
	found := finding.RemovedAPIRequested.At(nil, "a client has called %s", gone(api, end)).
		WithHint("find it in the audit log by the annotation k8s.io/removed-release: the metric names no client, " +
			"and covers one API server since its start")
	s.add(&object.Object{}, end, found)
}

// isUsedByKubernetes knows the versions, other than the preferred ones, that a release's own components call.
// kube-proxy moved to the EndpointSlices of v1 in 1.22.
func isUsedByKubernetes(api schemas.API, release schemas.Release) bool {
	return release <= 21 && api.APIVersion == "discovery.k8s.io/v1beta1"
}
