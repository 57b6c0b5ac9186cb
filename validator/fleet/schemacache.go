package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A SchemaCache holds the last known schemas of a fleet's members. Members of one release differ mostly in their CRDs,
// so they share their built-in kinds, and a delivery of one is validated once for all. It is safe for concurrent use.
type SchemaCache struct {
	Releases scope.Releases

	mu      sync.Mutex
	members map[string]*served
	running map[string]*runningMember
	// generation counts the changes.
	generation int
}

// served is what some members serve.
type served struct {
	builtIn, whole                  *schemas.Set
	builtInDigest, extensionsDigest [sha256.Size]byte
}

var errNoProxy = errors.New("its Cluster has no apiEndpoint or no impersonatorSecretRef")

// Read asks a member what it serves, through the control plane's cluster proxy.
// After an error its last answer stands, unless it has moved to another release since; then the catalog does.
func (c *SchemaCache) Read(ctx context.Context, plane *cluster.Cluster, member *object.Object) (
	*cluster.Connection, error,
) {
	spec := member.Content["spec"]
	if object.Field[string](spec, "apiEndpoint") == "" ||
		object.Field[string](spec, "impersonatorSecretRef", "name") == "" {
		return nil, errNoProxy
	}
	proxy, err := plane.Member(member.Ref.Name)
	if err != nil {
		return nil, err
	}
	connection, err := proxy.Connect(ctx, c.Releases.Store.Cache)
	if err != nil {
		return nil, err
	}
	fresh := &served{}
	if fresh.builtIn, fresh.builtInDigest, err = partOf(*connection.Snapshot, true); err != nil {
		return nil, err
	}
	extensions, digest, err := partOf(*connection.Snapshot, false)
	if err != nil {
		return nil, err
	}
	fresh.extensionsDigest = digest
	connection.Snapshot, connection.Schemas = nil, c.keep(member.Ref.Name, fresh, extensions)
	return connection, nil
}

// ReadRules asks a member for its rules of admission, and returns the kinds of them that may not be read.
// Until it has answered, and after an error, nothing is known of what it holds.
func (c *SchemaCache) ReadRules(ctx context.Context, name string, member *cluster.Connection) ([]string, error) {
	fresh, err := readRules(ctx, member)
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.running[name]
	if err != nil {
		if known != nil {
			delete(c.running, name)
			c.generation++
		}
		return nil, err
	}
	if known == nil || known.digest != fresh.digest || known.connection != member {
		if c.generation++; c.running == nil {
			c.running = map[string]*runningMember{}
		}
		c.running[name] = fresh
	}
	return fresh.forbidden, nil
}

// keep makes what a member serves of the parts that are known already, where it can.
func (c *SchemaCache) keep(member string, fresh *served, extensions *schemas.Set) *schemas.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, known := range c.members {
		if known.builtInDigest == fresh.builtInDigest {
			if fresh.builtIn = known.builtIn; known.extensionsDigest == fresh.extensionsDigest {
				fresh = known
				break
			}
		}
	}
	if fresh.whole == nil {
		fresh.whole = fresh.builtIn.With(extensions)
		fresh.whole.Unread = extensions.Unread
	}
	if c.members == nil {
		c.members = map[string]*served{}
	}
	if c.members[member] != fresh {
		c.members[member], c.generation = fresh, c.generation+1
	}
	return fresh.whole
}

// partOf returns the built-in groups of a snapshot, or all others, with only the definitions that they need.
func partOf(snapshot schemas.Snapshot, builtIn bool) (set *schemas.Set, digest [sha256.Size]byte, err error) {
	snapshot.APIs = slices.DeleteFunc(slices.Clone(snapshot.APIs), func(api schemas.API) bool {
		return schemas.IsBuiltInGroup(api.Group()) != builtIn
	})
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
func (c *SchemaCache) Forget(member string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.members, member)
	delete(c.running, member)
}

// Generation changes whenever a member's schemas or rules do.
func (c *SchemaCache) Generation() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.generation
}

// Of returns a member's own schemas, or nil if they are unknown or of another release than it reports.
func (c *SchemaCache) Of(member *karmada.Member) *schemas.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	release, unknown := schemas.ParseRelease(member.Version)
	if own := c.members[member.Name]; own != nil && (unknown != nil || own.whole.Release == release) {
		return own.whole
	}
	return nil
}

// ControlPlane gives a fleet's members their own schemas or else their release's, and the kinds of CRDs
// that are yet to be applied. The report tells of the members whose release is unknown, or has no schemas.
func (c *SchemaCache) ControlPlane(ctx context.Context, v *validator.Validator, fleet *karmada.Fleet, own scope.Target,
	crds []*object.Object,
) (p *ControlPlane, report Report) {
	placed, propagated := make([]karmada.MemberSet, len(crds)), map[schema.GroupKind]karmada.MemberSet{}
	for i, crd := range crds {
		if placed[i] = fleet.Placed(karmada.Template{Stored: crd.Content, ClusterScoped: true}); placed[i] != "" {
			group, names := object.Field[string](crd.Content, "spec", "group"), object.Field[any](crd.Content, "spec", "names")
			propagated[schema.GroupKind{Group: group, Kind: object.Field[string](names, "kind")}] = placed[i]
		}
	}
	var byRelease memo.Map[schemas.Release, []scope.Target]
	var bySchemas memo.Map[*schemas.Set, []scope.Target]
	p = New(v, fleet, own, func(member *karmada.Member) (targets []scope.Target) {
		release, unknown := schemas.ParseRelease(member.Version)
		var err error
		if set := c.Of(member); set != nil {
			var sent []*object.Object
			for i, crd := range crds {
				if placed[i].Has(member) {
					sent = append(sent, crd)
				}
			}
			targets, err = bySchemas.Try(set, func() ([]scope.Target, error) { return c.Releases.Targets(ctx, "", set) })
			release, targets = set.Release, scope.WithKinds(targets, v.Define(sent)...)
		} else {
			targets, err = byRelease.Try(release, func() ([]scope.Target, error) {
				return c.standIn(ctx, release, own, v.Define(crds))
			})
			if err == nil && unknown != nil && member.Cluster != nil && len(c.Releases.Chosen) == 0 {
				report.Findings = append(report.Findings, unknownRelease(member.Cluster, targets[0]))
			}
		}
		if err != nil {
			report.incomplete("members on Kubernetes "+release.String(), err.Error())
		}
		return targets
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	p.propagated, p.running = propagated, maps.Clone(c.running)
	return p, report
}

// standIn returns the targets of the members on a release, which may be zero, whose own schemas are unknown.
func (c *SchemaCache) standIn(ctx context.Context, release schemas.Release, plane scope.Target,
	kinds []schemas.Provider,
) ([]scope.Target, error) {
	var own *schemas.Set
	if release != 0 {
		var err error
		// Where the user has chosen releases, its own serves only to tell what an upgrade breaks.
		if own, err = c.Releases.Store.Release(ctx, release); err != nil && len(c.Releases.Chosen) == 0 {
			return nil, err
		}
	}
	if plane.Schemas.Live {
		kinds = append(kinds, plane.Schemas.Extensions()) // a member that lists a custom kind most likely has this CRD
	}
	targets, err := c.Releases.Targets(ctx, "", own)
	return scope.WithKinds(targets, kinds...), err
}

func unknownRelease(member *object.Object, instead scope.Target) finding.Finding {
	found := finding.Unpredictable.At(object.NewPath("status", "kubernetesVersion"),
		"the member reports no Kubernetes release, so it is checked as %s", instead.Schemas.Release)
	found.Object = member.Ref
	return found.WithHint("name its release here, or with -t").At(member, found.Path)
}
