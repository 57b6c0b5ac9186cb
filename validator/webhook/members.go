package webhook

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	membersAtOnce = 4
	// memberPatience is how long readiness waits for the members' own schemas.
	memberPatience = 30 * time.Second
	// retryAge is how soon what could not be read is tried again.
	retryAge = time.Minute
	// confirmedAge is how long a member's answer confirms denials.
	confirmedAge = 5 * time.Second
)

// A visit is the last attempt to read a member's schemas.
type visit struct {
	cluster *object.Object
	at      time.Time
	err     error
}

// outdated reports whether the member may serve something else by now. Its status tells of an upgrade or a new CRD.
func (v *visit) outdated(cluster *object.Object) bool {
	age := time.Since(v.at)
	return age > schemaAge || v.err != nil && age > retryAge ||
		v.cluster != cluster && !reflect.DeepEqual(v.cluster.Content["status"], cluster.Content["status"])
}

// followMembers keeps the members' schemas fresh, apart from all else, since a member may hang.
func (m *mirror) followMembers(ctx context.Context) {
	visits := map[string]*visit{}
	until(ctx, tick, func() bool {
		clusters := m.clusters.List()
		maps.DeleteFunc(visits, func(name string, _ *visit) bool {
			hasLeft := !slices.ContainsFunc(clusters, func(cluster *object.Object) bool { return cluster.Ref.Name == name })
			if hasLeft {
				m.schemas.Forget(name)
				m.confirmed.Delete(name)
			}
			return hasLeft
		})
		var reads errgroup.Group
		reads.SetLimit(membersAtOnce)
		for _, cluster := range clusters {
			last := visits[cluster.Ref.Name]
			if last != nil && !last.outdated(cluster) {
				last.cluster = cluster
				continue
			}
			this := &visit{cluster: cluster}
			visits[cluster.Ref.Name] = this
			reads.Go(func() error {
				this.err = m.readMember(ctx, cluster)
				if this.at = time.Now(); this.err != nil && ctx.Err() == nil && (last == nil || last.err == nil) {
					m.log.Warn("judging a member by its last known or the catalog's schemas", "member", cluster.Ref.Name, "error", this.err)
				}
				return nil
			})
		}
		_ = reads.Wait()
		m.membersRead.Store(true)
		return false
	})
}

// readMember downloads the schemas of the member's release if it does not answer, and the catalog lacks those.
func (m *mirror) readMember(ctx context.Context, member *object.Object) error {
	_, err := m.schemas.Read(ctx, m.controlPlane, member)
	release, unknown := schemas.ParseRelease(object.Field[string](member.Content, "status", "kubernetesVersion"))
	if err == nil || unknown != nil || release.InCatalog() {
		return err
	}
	_, missing := m.schemas.Releases.Store.Release(ctx, release)
	if missing == nil {
		m.reshape(nil, nil)
	}
	return errors.Join(err, missing)
}

// askAgain reads one member again if all of a review's errors rest on CRDs, and reports whether it answered.
// Nothing tells when a member's CRD is edited, and a policy that uses a new field often follows at once.
func (m *mirror) askAgain(ctx context.Context, result *review, wait time.Duration) bool {
	var member string
	for _, said := range result.remarks {
		if !said.blocks() || len(said.Targets) == 0 {
			continue
		}
		if schemas.IsBuiltInGroup(said.Object.Group()) {
			return false
		}
		member = cmp.Or(member, said.Targets[0].Cluster)
	}
	clusters := m.clusters.ByName("", member)
	if at, wasAsked := m.confirmed.Load(member); len(clusters) == 0 || wasAsked && time.Since(at.(time.Time)) < confirmedAge {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err := m.readMember(ctx, clusters[0])
	m.confirmed.Store(member, time.Now())
	return err == nil
}
