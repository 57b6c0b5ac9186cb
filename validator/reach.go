package validator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A reach finds the newest release that a cluster can move to with nothing changed. What a release
// removes stays removed, so each object is tried on one release, the first known to break anything,
// and on earlier ones only if it breaks there.
type reach struct {
	v     *Validator
	today Target
	// later holds the releases after today's, in order.
	later []func() *schemas.Set
	// lost holds the first of later that loses the objects of a kind, or len(later).
	lost memo[[2]string, int]

	mu sync.Mutex
	// barrier is the first of later that is known to break anything, or len(later).
	barrier int
	// obstacles holds the objects that break at the barrier, by what is wrong with them.
	obstacles map[string]map[object.Ref]bool
}

func (v *Validator) newReach(ctx context.Context, live *Live) *reach {
	r := &reach{v: v, today: Target{Cluster: live.Name, Schemas: v.options.Store.Extend(ctx, live.Schemas)}}
	for release := max(live.Schemas.Release+1, schemas.Oldest); release <= schemas.Newest; release++ {
		r.later = append(r.later, sync.OnceValue(func() *schemas.Set { return r.today.Schemas.MovedTo(schemas.Catalog(release)) }))
	}
	r.barrier = len(r.later)
	return r
}

func (r *reach) consider(obj *object.Object, mode Mode, origin *finding.Origin) {
	r.mu.Lock()
	last := min(r.barrier, len(r.later)-1)
	r.mu.Unlock()
	if last < 0 || !schemas.IsBuiltInGroup(obj.Ref.Group()) {
		return // an upgrade leaves CRDs and aggregated APIs as they are
	}
	if mode == Stored && r.firstToLose(obj.Ref) > last {
		return
	}
	first, faults := last+1, []string(nil)
	for ; first > 0; first-- {
		earlier := r.faults(obj, mode, origin, first-1)
		if len(earlier) == 0 {
			break
		}
		faults = earlier
	}
	r.record(first, faults, obj.Ref)
}

// firstToLose spares stored objects a second judging: the server converts them for as long as it has their kind.
func (r *reach) firstToLose(obj object.Ref) int {
	return r.lost.get([2]string{obj.APIVersion, obj.Kind}, func() int {
		bare := object.Document{"apiVersion": obj.APIVersion, "kind": obj.Kind}
		if !r.v.judge.Verdicts(bare, Stored, r.later[len(r.later)-1]())[0].Refused() {
			return len(r.later)
		}
		return slices.IndexFunc(r.later, func(set func() *schemas.Set) bool { return r.v.judge.Verdicts(bare, Stored, set())[0].Refused() })
	})
}

// faults returns the errors that a later release adds to today's, less those that the user ignores.
func (r *reach) faults(obj *object.Object, mode Mode, origin *finding.Origin, index int) (messages []string) {
	target := Target{Cluster: r.today.Cluster, Schemas: r.later[index]()}
	verdict := r.v.judge.Verdicts(obj.Content, mode, target.Schemas)[0]
	if !verdict.Refused() {
		return nil
	}
	today := r.v.judge.Verdicts(obj.Content, mode, r.today.Schemas)[0].Findings
	for _, found := range verdict.Findings {
		found.Object, found.Origin, found.Targets = obj.Ref, origin, []finding.TargetRef{target.Name()}
		if found.Severity == finding.Error && onsetOf(found, today) == finding.OnUpgrade && (r.v.to.Ignore == nil || !r.v.to.Ignore(found)) {
			messages = append(messages, found.Message)
		}
	}
	return messages
}

func (r *reach) record(index int, faults []string, obj object.Ref) {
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
func (r *reach) upgrade(whole bool) finding.Upgrade {
	upgrade := finding.Upgrade{TargetRef: r.today.Name(), Newest: r.today.Name().Version, Partial: !whole}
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
