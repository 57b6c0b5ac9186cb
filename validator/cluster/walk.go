package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// backlog is how many objects may wait between decoding and visiting.
const backlog = 32

// A Visitor receives what a walk reads, on several goroutines at once.
type Visitor struct {
	// Stored gets each object once, at the cluster's preferred version and without managedFields.
	Stored func(*object.Object)
	// Applied gets each record of what a client sent, at the version that it used. That of a
	// field manager may hold no more than apiVersion and kind. If Applied is nil, no record is read.
	Applied func(*object.Object, finding.Provenance)
}

// Walk reads all that can be both listed and created, and that a valid filter picks.
// It goes on past what it cannot read, and returns that.
func (a *Connection) Walk(ctx context.Context, filter Filter, visit Visitor) finding.Gaps {
	w := &walk{Connection: a, filter: filter, visit: visit}
	ctx, w.abandon = context.WithCancelCause(ctx)
	defer w.abandon(nil)
	w.reportUnlistable(ctx)
	if visit.Applied != nil {
		w.readHelm(ctx)
	}
	w.readObjects(ctx)
	if ctx.Err() != nil {
		w.add(&w.gaps.Incomplete, a.Name, "not read to the end: "+context.Cause(ctx).Error())
	}
	return w.gaps
}

// HasRead reports whether the walk that left some gaps has read every object of a cluster-scoped resource.
func (a *Connection) HasRead(resource Resource, filter Filter, gaps finding.Gaps) bool {
	return filter.PicksClusterWide() && filter.wantsKind(resource) &&
		!slices.ContainsFunc(gaps.Incomplete, func(gap finding.Gap) bool {
			return gap.Source == a.Name || gap.Source == a.Name+": "+resource.String()
		})
}

// List passes on the objects of one resource, one at a time: from the namespaces that
// the patterns match, or with no patterns from all. They mean nothing to a cluster-scoped resource.
func (a *Connection) List(
	ctx context.Context, resource Resource, namespaces Patterns, each func(*object.Object),
) error {
	var filter Filter
	if resource.Namespaced {
		filter.SelectNamespaces = namespaces
	}
	for _, namespace := range filter.scopes(resource) {
		l := listing{resource: resource, namespace: namespace}
		_, err := a.list(ctx, l, seenObjects{}, func(listed item) {
			if obj := object.New(listed.content); filter.wantsNamespace(obj.Ref.Namespace) {
				each(obj)
			}
		})
		if err != nil {
			return fmt.Errorf("%s cannot be listed: %w", l, err)
		}
	}
	return nil
}

type walk struct {
	*Connection
	filter  Filter
	visit   Visitor
	abandon context.CancelCauseFunc
	// releases has the namespace/name of each Helm release that was read.
	releases sync.Map

	mu   sync.Mutex
	gaps finding.Gaps
}

func (w *walk) add(gaps *[]finding.Gap, source, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*gaps = append(*gaps, finding.Gap{Source: source, Reason: reason})
}

func (w *walk) incomplete(source, reason string) {
	w.add(&w.gaps.Incomplete, w.Name+": "+source, reason)
}

// reportUnlistable names what the user means to have read, and no list will show to be missing.
func (w *walk) reportUnlistable(ctx context.Context) {
	mayHideKinds := len(w.filter.SelectKinds) == 0
	for _, pattern := range w.filter.SelectKinds {
		served := slices.ContainsFunc(w.Resources, func(r Resource) bool {
			return r.Creatable && Patterns{pattern}.match(r.names()...)
		})
		if !served {
			w.incomplete(pattern, "the cluster serves no such kind that can be both listed and created")
		}
		mayHideKinds = mayHideKinds || !served || isWild(pattern)
	}
	for version, cause := range w.unanswered {
		if mayHideKinds && !w.filter.IgnoreKinds.match("."+version.Group) {
			w.incomplete(version.String(),
				fmt.Sprintf("this API does not answer, so its objects are unknown (--ignore-kinds '*.%s' leaves it out): %v",
					version.Group, withoutURL(cause)))
		}
	}
	for _, namespace := range w.filter.namedNamespaces() {
		if apierrors.IsNotFound(w.probe(ctx, "/api/v1/namespaces/"+namespace)) {
			w.incomplete("namespace "+namespace, "it does not exist")
		}
	}
}

// families groups the wanted resources by kind, since several groups may serve the same objects.
func (w *walk) families() map[string][]Resource {
	families := map[string][]Resource{}
	wanted := func(r Resource) bool { return r.Creatable && w.filter.wantsKind(r) }
	for _, resource := range w.Resources {
		original := func(r Resource) bool { return r.Resource == resource.Resource && !r.isAlias() && wanted(r) }
		if wanted(resource) && (!resource.isAlias() || !slices.ContainsFunc(w.Resources, original)) {
			families[resource.Kind] = append(families[resource.Kind], resource)
		}
	}
	return families
}

func (w *walk) readObjects(ctx context.Context) {
	items := make(chan item, backlog)
	var visitors sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		visitors.Go(func() {
			for listed := range items {
				w.visitItem(listed)
			}
		})
	}
	var lists errgroup.Group
	lists.SetLimit(requestsInFlight - 1) // lists wait for the visitors, which may have a request of their own to make
	for _, family := range w.families() {
		lists.Go(func() error {
			seen := seenObjects{}
			for _, resource := range family {
				for _, namespace := range w.filter.scopes(resource) {
					l := listing{resource: resource, namespace: namespace, selector: w.filter.Selector}
					w.read(ctx, l.String(), l, seen, func(listed item) { items <- listed })
				}
			}
			return nil
		})
	}
	_ = lists.Wait()
	close(items)
	visitors.Wait()
}

// read lists the objects in the wanted namespaces, and reports a failure under the name source.
func (w *walk) read(ctx context.Context, source string, l listing, seen seenObjects, each func(item)) {
	_, err := w.list(ctx, l, seen, func(listed item) {
		if w.filter.wantsNamespace(object.Field[string](listed.content, "metadata", "namespace")) {
			each(listed)
		}
	})
	if err == nil || ctx.Err() != nil {
		return
	}
	if apierrors.IsNotFound(err) && w.hasLost(ctx, l.resource) {
		w.add(&w.gaps.Skipped, w.Name+": "+source, "the cluster stopped serving this kind during the scan")
		return
	}
	if _, isStatus := errors.AsType[*statusError](err); !isStatus || apierrors.IsUnauthorized(err) {
		// If the whole cluster or the login is gone, each of the remaining lists would wait to find that out.
		if down := w.probe(ctx, "/version"); down != nil && !apierrors.IsForbidden(down) {
			w.abandon(fmt.Errorf("it stopped answering: %w", down))
			return
		}
	}
	w.incomplete(source, "cannot be listed: "+err.Error())
}

func (w *walk) visitItem(listed item) {
	stored := object.New(listed.content)
	w.visit.Stored(stored)
	if w.visit.Applied == nil {
		return
	}
	applied, err := lastApplied(stored)
	if err != nil {
		w.incomplete(stored.Ref.String(), err.Error())
	} else if applied != nil {
		w.visit.Applied(applied, finding.Provenance{Type: finding.LastApplied})
	}
	for _, entry := range currentWrites(listed.writes, stored) {
		// The annotation and the release tell more, and are up to date even if the last apply changed no field.
		if applied != nil && entry.isKubectlManifest() || entry.isHelm() && w.readReleaseOf(stored) {
			continue
		}
		w.visit.Applied(entry.sent(stored), finding.Provenance{Type: finding.FieldManager, Name: entry.manager})
	}
}
