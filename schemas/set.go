package schemas

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// A Provider supplies kinds: a catalog release, a cluster, some CRDs, a folder of schemas.
type Provider interface {
	// Lookup returns nil if the source does not have the kind.
	Lookup(apiVersion, kind string) (*Kind, error)
	// Kinds lists the kinds that the source can name without being asked.
	Kinds() iter.Seq[*Kind]
}

// A Set is all that is known of the kinds that one cluster serves. It is safe for concurrent use.
type Set struct {
	Release Release
	// Live says that the set is a cluster's own answer, so a kind that it lacks is not served.
	Live bool
	// GitVersion is what a live cluster calls its own version, such as v1.34.3-gke.1.
	GitVersion string
	// Unread holds, by group version, why a cluster could not tell what it serves there.
	Unread map[string]error

	sources []Provider // the first to have a kind wins
	listed  func() []*Kind
}

func newSet(release Release, sources ...Provider) *Set {
	return &Set{Release: release, sources: sources, listed: sync.OnceValue(func() []*Kind {
		all := kindMap{}
		for _, source := range slices.Backward(sources) {
			for kind := range source.Kinds() {
				all.add(kind)
			}
		}
		return slices.SortedFunc(all.Kinds(), compareKinds)
	})}
}

// With returns a set in which the given sources come before this one's.
func (s *Set) With(sources ...Provider) *Set {
	if len(sources) == 0 {
		return s
	}
	layered := newSet(s.Release, slices.Concat(sources, s.sources)...)
	layered.Live, layered.GitVersion, layered.Unread = s.Live, s.GitVersion, s.Unread
	return layered
}

// Lookup returns a kind, or nil if the set does not have it. The cluster may still
// refuse a kind that is OffByDefault, or whose CRD does not serve that version.
func (s *Set) Lookup(apiVersion, kind string) (*Kind, error) {
	for _, source := range s.sources {
		if found, err := source.Lookup(apiVersion, kind); found != nil || err != nil {
			return found, err
		}
	}
	return nil, s.Unread[apiVersion]
}

// Kinds yields the kinds by group and name, the preferred version of each first.
func (s *Set) Kinds() iter.Seq[*Kind] { return slices.Values(s.listed()) }

// Preferred returns the served version of a kind that clients are steered to, or nil.
func (s *Set) Preferred(group, name string) *Kind {
	for _, kind := range s.listed() {
		if kind.Kind == name && kind.Group() == group && kind.Served() {
			return kind
		}
	}
	return nil
}

// Extensions returns the kinds that CRDs and aggregated APIs add, which outlive an upgrade.
func (s *Set) Extensions() Provider {
	extensions := kindMap{}
	for kind := range s.Kinds() {
		if kind.Custom != nil || !IsBuiltInGroup(kind.Group()) {
			extensions.add(kind)
		}
	}
	return extensions
}

// MovedTo returns what a live cluster would serve on the release of next. It keeps its extensions,
// and the flags that turn on an API which is off by default.
func (s *Set) MovedTo(next *Set) *Set {
	turnedOn := kindMap{}
	for kind := range next.Kinds() {
		if !kind.OffByDefault || !s.Release.InCatalog() {
			continue
		}
		served, _ := s.Lookup(kind.APIVersion, kind.Kind)
		if usual, _ := Catalog(s.Release).Lookup(kind.APIVersion, kind.Kind); served != nil && usual != nil &&
			usual.OffByDefault {
			on := *kind
			on.OffByDefault = false
			turnedOn.add(&on)
		}
	}
	moved := next.With(s.Extensions(), turnedOn)
	moved.Unread = s.Unread
	return moved
}

// Served reports whether a cluster with default flags accepts objects of this kind.
func (k *Kind) Served() bool { return !k.OffByDefault && (k.Custom == nil || k.Custom.Served) }

func compareKinds(a, b *Kind) int {
	return cmp.Or(cmp.Compare(a.Group(), b.Group()), cmp.Compare(a.Kind, b.Kind),
		version.CompareKubeAwareVersionStrings(b.Version(), a.Version()))
}

// kindMap is the simplest Provider.
type kindMap map[schema.GroupVersionKind]*Kind

func (m kindMap) add(kind *Kind) { m[kind.GroupVersionKind()] = kind }

func (m kindMap) Lookup(apiVersion, kind string) (*Kind, error) {
	// Malformed apiVersions, such as "/v1", parse to the same key as others.
	if found := m[schema.FromAPIVersionAndKind(apiVersion, kind)]; found != nil && found.APIVersion == apiVersion {
		return found, nil
	}
	return nil, nil
}

func (m kindMap) Kinds() iter.Seq[*Kind] { return maps.Values(m) }
