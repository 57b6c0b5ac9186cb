package schemas

import (
	"context"
	"sync"
)

// A Store gives the schemas of any release: from the user's locations,
// then the catalog, then a download. It is safe for concurrent use.
type Store struct {
	Locations []SchemaLocation
	Cache     Cache
	// PublishedURL is the address of a release's OpenAPI, with "{release}" in place of "1.38".
	PublishedURL string

	mu   sync.Mutex
	sets map[Release]*Set
}

// DefaultRelease returns the release of the first whole cluster among the locations, or else the catalog's newest.
func (s *Store) DefaultRelease() Release {
	for _, location := range s.Locations {
		if location.whole != nil && location.whole.Release != 0 {
			return location.whole.Release
		}
	}
	return Newest
}

// Admission returns that of the first snapshot among the locations that has any, or nil.
func (s *Store) Admission() *Admission {
	for _, location := range s.Locations {
		if location.admission != nil {
			return location.admission
		}
	}
	return nil
}

// Release returns a release's schemas, and the same Set each time.
func (s *Store) Release(ctx context.Context, release Release) (*Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if set := s.sets[release]; set != nil {
		return set, nil
	}
	set, err := s.builtIn(ctx, release)
	if err != nil {
		return nil, err
	}
	if s.sets == nil {
		s.sets = map[Release]*Set{}
	}
	s.sets[release] = s.Extend(ctx, set)
	return s.sets[release], nil
}

// Extend returns a set with the locations' kinds laid over it.
func (s *Store) Extend(ctx context.Context, set *Set) *Set {
	var sources []Provider
	for _, location := range s.Locations {
		sources = append(sources, location.source(ctx, set.Release))
	}
	return set.With(sources...)
}

func (s *Store) builtIn(ctx context.Context, release Release) (*Set, error) {
	for _, location := range s.Locations {
		if location.standsFor(release) {
			set := newSet(release, karmadaKinds{})
			set.Unread = location.whole.Unread
			return set, nil
		}
	}
	if release.InCatalog() {
		return Catalog(release), nil
	}
	return s.download(ctx, release)
}
