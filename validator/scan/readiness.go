package scan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A readiness finds the newest release that a cluster can move to with nothing changed. What a release
// removes stays removed, so each object is tried on one release, the first known to break anything,
// and on earlier ones only if it breaks there.
type readiness struct {
	*scan
	today scope.Target
	// later holds the releases after today's, in order.
	later []func() *schemas.Set
	// lost holds the first of later that loses the objects of a kind, or len(later).
	lost memo.Map[schema.GroupVersionKind, int]

	mu sync.Mutex
	// barrier is the first of later that is known to break anything, or len(later).
	barrier int
	// obstacles holds the objects that break at the barrier, by what is wrong with them.
	obstacles map[string]map[object.Ref]bool
}

func (s *scan) newReadiness(ctx context.Context, live *cluster.Connection) *readiness {
	today := s.Releases.Store.Extend(ctx, live.Schemas)
	r := &readiness{scan: s, today: scope.Target{Cluster: live.Name, Schemas: today}}
	for release := max(today.Release+1, schemas.Oldest); release <= schemas.Newest; release++ {
		r.later = append(r.later, sync.OnceValue(func() *schemas.Set { return today.MovedTo(schemas.Catalog(release)) }))
	}
	r.barrier = len(r.later)
	return r
}

func (r *readiness) consider(ctx context.Context, request validator.Request, origin *finding.Origin) {
	r.mu.Lock()
	last, ref := min(r.barrier, len(r.later)-1), request.Object.Ref
	r.mu.Unlock()
	// An upgrade leaves CRDs and aggregated APIs as they are.
	if last < 0 || !schemas.IsBuiltInGroup(ref.Group()) || request.Stored && r.firstToLose(ctx, ref) > last {
		return
	}
	first, faults := last+1, []string(nil)
	for ; first > 0; first-- {
		earlier := r.faults(ctx, request, origin, first-1)
		if len(earlier) == 0 {
			break
		}
		faults = earlier
	}
	r.record(first, faults, ref)
}

// firstToLose spares stored objects a second validation: the server converts them for as long as it has their kind.
func (r *readiness) firstToLose(ctx context.Context, ref object.Ref) int {
	return r.lost.Get(ref.GroupVersionKind(), func() int {
		bare := storedRequest(object.New(object.Document{"apiVersion": ref.APIVersion, "kind": ref.Kind}))
		loses := func(set func() *schemas.Set) bool {
			return finding.HasError(r.validator.ValidateOn(ctx, set(), bare).Findings)
		}
		if !loses(r.later[len(r.later)-1]) {
			return len(r.later)
		}
		return slices.IndexFunc(r.later, loses)
	})
}

// faults returns the errors that a later release adds to today's, less those that the user ignores.
func (r *readiness) faults(ctx context.Context, request validator.Request, origin *finding.Origin, index int) []string {
	target := scope.Target{Cluster: r.today.Cluster, Schemas: r.later[index](), Today: r.today.Schemas}
	var messages []string
	for _, found := range r.validator.Validate(ctx, &scope.Scope{Targets: []scope.Target{target}}, request)[0].Findings {
		if found.Origin = origin; found.IsError() && found.Onset == finding.OnUpgrade &&
			!r.to.Ignores(request.Object, found) {
			messages = append(messages, found.Message)
		}
	}
	return messages
}

func (r *readiness) record(index int, faults []string, obj object.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(faults) == 0 || index > r.barrier {
		return
	}
	if index < r.barrier {
		r.barrier, r.obstacles = index, map[string]map[object.Ref]bool{}
	}
	for _, fault := range faults {
		if r.obstacles[fault] == nil {
			r.obstacles[fault] = map[object.Ref]bool{}
		}
		r.obstacles[fault][obj] = true
	}
}

// upgrade gives the answer once every object has been considered. whole says that the cluster has no others.
func (r *readiness) upgrade(whole bool) finding.Upgrade {
	upgrade := finding.Upgrade{TargetRef: r.today.Ref(), Newest: r.today.Ref().Version, Partial: !whole}
	if r.barrier > 0 {
		upgrade.Newest = r.later[r.barrier-1]().Release.String()
	}
	if faults := slices.Sorted(maps.Keys(r.obstacles)); len(faults) > 0 {
		objects := slices.SortedFunc(maps.Keys(r.obstacles[faults[0]]), object.Ref.Compare)
		upgrade.Obstacle = fmt.Sprintf("%s (%s", faults[0], objects[0])
		if len(objects) > 1 {
			upgrade.Obstacle += " and " + finding.Count(len(objects)-1, "other")
		}
		upgrade.Obstacle += ")"
		if len(faults) > 1 {
			upgrade.Obstacle += fmt.Sprintf("; -t %s shows the rest", r.later[r.barrier]().Release)
		}
	}
	return upgrade
}
