package webhook

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	membersAtOnce = 4
	// memberTimeout is how long readiness waits for the members' own schemas.
	memberTimeout = 30 * time.Second
	// retryAge is how soon what could not be read is tried again.
	retryAge = time.Minute
	// rulesAge is how long a member's rules of admission are believed.
	rulesAge = 30 * time.Second
	// confirmedAge is how long a member's answer confirms denials.
	confirmedAge = 5 * time.Second
)

// An attempt is the last read of a member's schemas.
type attempt struct {
	cluster *object.Object
	at      time.Time
	err     error
}

// outdated reports whether the member may serve something else by now. Its status tells of an upgrade or a new CRD.
func (v *attempt) outdated(cluster *object.Object) bool {
	age := time.Since(v.at)
	return age > schemaAge || v.err != nil && age > retryAge ||
		v.cluster != cluster && !object.Equal(v.cluster.Content["status"], cluster.Content["status"])
}

// followMembers keeps the members' schemas fresh, apart from all else, since a member may hang.
func (c *controlPlaneCache) followMembers(ctx context.Context) {
	attempts := map[string]*attempt{}
	until(ctx, tick, func() bool {
		clusters := c.clusters.List()
		maps.DeleteFunc(attempts, func(name string, _ *attempt) bool {
			hasLeft := !slices.ContainsFunc(clusters, func(cluster *object.Object) bool { return cluster.Ref.Name == name })
			if hasLeft {
				c.schemas.Forget(name)
				c.confirmed.Delete(name)
				c.connections.Delete(name)
			}
			return hasLeft
		})
		var reads errgroup.Group
		reads.SetLimit(membersAtOnce)
		for _, cluster := range clusters {
			last := attempts[cluster.Ref.Name]
			if last != nil && !last.outdated(cluster) {
				last.cluster = cluster
				continue
			}
			this := &attempt{cluster: cluster}
			attempts[cluster.Ref.Name] = this
			reads.Go(func() error {
				this.err = c.readMember(ctx, cluster)
				this.at = time.Now()
				if this.err != nil && ctx.Err() == nil && (last == nil || last.err == nil) {
					c.log.Warn("validating a member with its last known or the catalog's schemas", "member", cluster.Ref.Name, "error",
						this.err)
				}
				return nil
			})
		}
		_ = reads.Wait()
		c.membersRead.Store(true)
		return false
	})
}

// followRules asks the members in turn for their rules of admission. Asked all at once, they would hold up reviews.
func (c *controlPlaneCache) followRules(ctx context.Context) {
	var reads errgroup.Group
	reads.SetLimit(membersAtOnce)
	until(ctx, tick, func() bool {
		clusters := c.clusters.List()
		slices.SortFunc(clusters, func(a, b *object.Object) int { return a.Ref.Compare(b.Ref) })
		for _, member := range clusters {
			select {
			case <-ctx.Done():
				return true
			case <-time.After(rulesAge / time.Duration(len(clusters))):
			}
			reads.Go(func() error {
				_, _ = c.readRules(ctx, member.Ref.Name) // what it holds is unknown until it answers
				return nil
			})
		}
		return false
	})
	_ = reads.Wait() // none fails
}

// readMember downloads the schemas of the member's release if it does not answer, and the catalog lacks those.
func (c *controlPlaneCache) readMember(ctx context.Context, member *object.Object) error {
	connection, err := c.schemas.Read(ctx, c.controlPlane, member)
	if err == nil {
		_, wasRead := c.connections.Swap(member.Ref.Name, connection)
		if forbidden, unread := c.readRules(ctx, member.Ref.Name); !wasRead && (forbidden != nil || unread != nil) {
			c.log.Warn("validating a member without some of its rules of admission", "member", member.Ref.Name,
				"forbidden", forbidden, "error", unread)
		}
	}
	release, unknown := schemas.ParseRelease(object.Field[string](member.Content, "status", "kubernetesVersion"))
	if err == nil || unknown != nil || release.InCatalog() {
		return err
	}
	_, missing := c.schemas.Releases.Store.Release(ctx, release)
	if missing == nil {
		c.onFleetChange(nil, nil)
	}
	return errors.Join(err, missing)
}

// readRules returns the kinds that may not be read.
func (c *controlPlaneCache) readRules(ctx context.Context, member string) ([]string, error) {
	stored, _ := c.connections.Load(member)
	if connection, hasAnswered := stored.(*cluster.Connection); hasAnswered {
		return c.schemas.ReadRules(ctx, member, connection)
	}
	return nil, nil
}

// askAgain reads one member again if all of a review's errors rest on CRDs or on rules of admission, and reports
// whether it answered. Nothing tells when a member's CRD is edited, and a policy that uses a new field
// often follows at once.
func (c *controlPlaneCache) askAgain(ctx context.Context, result *review, wait time.Duration) bool {
	var member string
	for _, item := range result.remarks {
		if !item.blocks() || len(item.Targets) == 0 {
			continue
		}
		if schemas.IsBuiltInGroup(item.Object.Group()) && item.Rule != finding.PodsRefused &&
			item.Rule != finding.AdmissionRefused {
			return false
		}
		member = cmp.Or(member, item.Targets[0].Cluster)
	}
	clusters := c.clusters.ByName("", member)
	if at, wasAsked := c.confirmed.Load(member); len(clusters) == 0 || wasAsked &&
		time.Since(at.(time.Time)) < confirmedAge {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err := c.readMember(ctx, clusters[0])
	c.confirmed.Store(member, time.Now())
	return err == nil
}
