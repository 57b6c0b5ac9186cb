package validator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Keeper holds the last known schemas of a Karmada control plane and its members, for a process that
// outlives them. It keeps nothing that is no longer served, and is safe for concurrent use.
type Keeper struct {
	store   *schemas.Store
	cluster *cluster.Cluster

	mu   sync.Mutex
	live *Live
	// judge is replaced whenever schemas are, since it remembers every kind that it has met.
	judge   *Judge
	members map[string]*served
	// published holds the releases outside the catalog that members run.
	published map[schemas.Release]*schemas.Set
	// standIns are for the members whose own schemas are unknown.
	standIns map[schemas.Release]*served
}

// served is what some members serve. Members of one release differ mostly in their CRDs,
// so they share builtIn, and a delivery of a built-in kind is judged once for all of them.
type served struct {
	builtIn, whole              *schemas.Set
	builtInDigest, extrasDigest [sha256.Size]byte
}

// NewKeeper returns a keeper that knows nothing yet.
func NewKeeper(store *schemas.Store, controlPlane *cluster.Cluster) *Keeper {
	return &Keeper{store: store, cluster: controlPlane, members: map[string]*served{}, published: map[schemas.Release]*schemas.Set{}}
}

// ReadControlPlane asks the control plane what it serves. After an error the last answer stands.
func (k *Keeper) ReadControlPlane(ctx context.Context) (*Live, error) {
	live, err := New(Options{Store: k.store}, nil).Connect(ctx, k.cluster)
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.live, k.judge, k.standIns = live, &Judge{}, map[schemas.Release]*served{}
	return live, nil
}

// ReadMember asks a member what it serves, through the cluster proxy. After an error its
// last answer stands, unless it has moved to another release since; then the catalog does.
func (k *Keeper) ReadMember(ctx context.Context, member *object.Object) error {
	fresh, err := k.pull(ctx, member)
	if err != nil {
		release, unknown := schemas.ParseRelease(object.Field[string](member.Content, "status", "kubernetesVersion"))
		if unknown != nil || release.InCatalog() {
			return err
		}
		set, missing := k.store.Release(ctx, release)
		if missing != nil {
			return fmt.Errorf("%w; %w", err, missing)
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.published[release] == nil {
			k.published[release], k.judge = set, &Judge{}
		}
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if shared := k.share(fresh); shared != k.members[member.Ref.Name] {
		k.members[member.Ref.Name], k.judge = shared, &Judge{}
	}
	return nil
}

// share returns what was pulled, made of the parts that are known already where it can be.
func (k *Keeper) share(fresh *served) *served {
	for _, known := range k.members {
		if known.builtInDigest == fresh.builtInDigest {
			if fresh.builtIn = known.builtIn; known.extrasDigest == fresh.extrasDigest {
				return known
			}
		}
	}
	extras := fresh.whole
	fresh.whole = fresh.builtIn.With(extras)
	fresh.whole.Unread = extras.Unread
	return fresh
}

// pull leaves only the extensions in whole.
func (k *Keeper) pull(ctx context.Context, member *object.Object) (*served, error) {
	proxy, err := proxyTo(k.cluster, member)
	if err != nil {
		return nil, err
	}
	connection, err := proxy.Connect(ctx, k.store.Cache)
	if err != nil {
		return nil, err
	}
	s := &served{}
	if s.builtIn, s.builtInDigest, err = partOf(*connection.Snapshot, true); err != nil {
		return nil, err
	}
	s.whole, s.extrasDigest, err = partOf(*connection.Snapshot, false)
	return s, err
}

// partOf returns the built-in groups of a snapshot, or all others, with only the definitions that they need.
func partOf(snapshot schemas.Snapshot, builtIn bool) (set *schemas.Set, digest [sha256.Size]byte, err error) {
	snapshot.APIs = slices.DeleteFunc(slices.Clone(snapshot.APIs), func(api schemas.API) bool { return schemas.IsBuiltInGroup(api.Group()) != builtIn })
	snapshot.CRDs = slices.DeleteFunc(slices.Clone(snapshot.CRDs), func(crd object.Document) bool {
		return schemas.IsBuiltInGroup(object.Field[string](crd, "spec", "group")) != builtIn
	})
	unread := snapshot.Unread
	snapshot.Unread = nil // only this part's may count in its digest
	text, err := snapshot.Encode()
	if err != nil {
		return nil, digest, err
	}
	part, err := schemas.DecodeSnapshot(text)
	if err != nil {
		return nil, digest, err
	}
	part.Unread = maps.Clone(unread)
	maps.DeleteFunc(part.Unread, func(apiVersion string, _ error) bool {
		return builtIn && !schemas.IsBuiltInGroup(schemas.API{APIVersion: apiVersion}.Group())
	})
	return part.LiveSet(), sha256.Sum256(fmt.Append(text, slices.Sorted(maps.Keys(part.Unread)))), nil
}

// Forget drops what is known of a member that has left.
func (k *Keeper) Forget(member string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.members, member)
}

// Outdates reports whether any schemas have changed since the plane was made.
func (k *Keeper) Outdates(p *Plane) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return p.judge != k.judge
}

// Plane returns the fleet of the given Clusters, policies and interpreters, with the schemas
// known now. It makes no request. ReadControlPlane must have succeeded.
func (k *Keeper) Plane(objects []*object.Object) *Plane {
	k.mu.Lock()
	defer k.mu.Unlock()
	p, fleet := &Plane{store: k.store, judge: k.judge}, karmada.New(objects, nil)
	serving := map[*karmada.Member]*served{}
	for _, member := range fleet.Members() {
		switch serving[member] = k.servedBy(member); {
		case serving[member] == nil:
			p.Unjudged++
		case serving[member] != k.members[member.Name] && member.Cluster != nil:
			p.FromCatalog++
		}
	}
	fleetOf := func(part func(*served) *schemas.Set) *Fleet {
		return NewFleet(fleet, Target{Schemas: k.live.Schemas}, func(member *karmada.Member) []Target {
			if serving[member] == nil {
				return nil
			}
			return []Target{{Schemas: part(serving[member])}}
		})
	}
	p.whole = fleetOf(func(s *served) *schemas.Set { return s.whole })
	p.builtIn = fleetOf(func(s *served) *schemas.Set { return s.builtIn })
	return p
}

func (k *Keeper) servedBy(member *karmada.Member) *served {
	release, unknown := schemas.ParseRelease(member.Version)
	if own := k.members[member.Name]; own != nil && (unknown != nil || own.whole.Release == release) {
		return own
	}
	if unknown != nil {
		release = schemas.Newest
	}
	set := k.published[release]
	if release.InCatalog() {
		set = schemas.Catalog(release)
	}
	if k.standIns[release] == nil && set != nil {
		// A member that lists a custom kind most likely has the control plane's CRD for it.
		k.standIns[release] = &served{builtIn: set, whole: set.With(k.live.Schemas.Extensions())}
	}
	return k.standIns[release]
}
