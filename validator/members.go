package validator

import (
	"context"
	"crypto/sha256"
	"errors"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A liveMember is a member as its control plane's cluster proxy shows it.
type liveMember struct {
	*cluster.Cluster
	// schemas is nil if unread says why.
	schemas *schemas.Set
	unread  error
	// closed says that the proxy is not meant to reach the member, rather than that it failed to.
	closed bool
	// targets come from the catalog if the member's own schemas are unread.
	targets []Target
}

// reachMembers pulls the schemas of the one named member, or for "" of all. Members that
// serve the same share their schemas, so that a delivery is judged once for all of them.
func (v *Validator) reachMembers(ctx context.Context, s *storedFleet, only string) error {
	var sets memo[[sha256.Size]byte, *schemas.Set]
	var pulls errgroup.Group
	pulls.SetLimit(clustersAtOnce)
	for _, obj := range s.clusters {
		member := &liveMember{}
		s.members[obj.Ref.Name] = member
		if only == "" || only == obj.Ref.Name {
			pulls.Go(func() error {
				member.unread = member.pull(ctx, s.Cluster, obj, v.options.Store.Cache, &sets)
				member.closed = member.unread != nil && isClosed(obj, member.unread)
				return nil
			})
		}
	}
	_ = pulls.Wait()
	// A member that lists a custom kind most likely has the control plane's CRD for it.
	fromCatalog, err := v.memberTargets(ctx, []schemas.Provider{s.Schemas.Extensions()})
	if err != nil {
		return err
	}
	shared := map[*schemas.Set][]Target{}
	for _, known := range karmada.New(s.clusters, nil).Members() {
		switch member := s.members[known.Name]; {
		case member.unread != nil:
			member.targets = fromCatalog(known)
		case member.schemas == nil, shared[member.schemas] != nil:
			member.targets = shared[member.schemas]
		default:
			if member.targets, err = v.Targets(ctx, "", member.schemas); err != nil {
				return err
			}
			shared[member.schemas] = member.targets
		}
	}
	return nil
}

var errNoProxy = errors.New("its Cluster has no apiEndpoint or no impersonatorSecretRef")

func proxyTo(plane *cluster.Cluster, member *object.Object) (*cluster.Cluster, error) {
	spec := member.Content["spec"]
	if object.Field[string](spec, "apiEndpoint") == "" || object.Field[string](spec, "impersonatorSecretRef", "name") == "" {
		return nil, errNoProxy
	}
	return plane.Member(member.Ref.Name)
}

func (m *liveMember) pull(ctx context.Context, plane *cluster.Cluster, obj *object.Object, cache schemas.Cache, sets *memo[[sha256.Size]byte, *schemas.Set]) (err error) {
	if m.Cluster, err = proxyTo(plane, obj); err != nil {
		return err
	}
	connection, err := m.Connect(ctx, cache)
	if err != nil {
		return err
	}
	snapshot := connection.Snapshot
	if text, err := snapshot.Encode(); err == nil && len(snapshot.Unread) == 0 {
		m.schemas = sets.get(sha256.Sum256(text), snapshot.LiveSet)
	} else {
		m.schemas = snapshot.LiveSet()
	}
	return nil
}

// isClosed includes any member in Pull mode, which exists for clusters that the control plane cannot reach.
func isClosed(member *object.Object, err error) bool {
	return errors.Is(err, errNoProxy) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) ||
		object.Field[string](member.Content, "spec", "syncMode") == "Pull"
}

// reportUnread names the members that are checked against the catalog. One that should
// have answered makes the run incomplete, if it matters to the run.
func (v *Validator) reportUnread(s *storedFleet, matters func(member string) bool) {
	for name, member := range s.members {
		const instead = ", so what it gets is checked against the catalog's schemas, not its own: "
		switch source := s.Name + ": member " + name; {
		case member.unread == nil:
		case member.closed:
			v.to.Skip(source, "the cluster proxy is closed"+instead+member.unread.Error())
		case matters(name):
			v.to.Incomplete(source, "it does not answer through the cluster proxy"+instead+member.unread.Error())
		default:
			v.to.Skip(source, "it does not answer through the cluster proxy, and gets none of the objects checked")
		}
	}
}
