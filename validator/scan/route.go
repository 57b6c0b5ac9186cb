package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/upgrade/survey"
)

// A route finds the release in which each thing breaks, and so the newest that a cluster can move to with nothing
// changed. What a release breaks stays broken, so each object is tried on the targets and on the first release known
// to break anything, and on earlier ones only if it breaks there.
type route struct {
	*scan
	today   scope.Target
	targets []scope.Target
	// next is the first later release that there are schemas for, and end the newest of today's and the targets'.
	next, end schemas.Release
	// runsPods is false for a Karmada control plane, where only what the server refuses is in the way.
	runsPods bool
	later    memo.Map[schemas.Release, scope.Target]

	mu sync.Mutex
	// barrier is the first release that is known to break anything, or the one after the newest.
	barrier schemas.Release
	// obstacles holds the objects that break at the barrier, by what is wrong with them.
	obstacles map[obstacle]map[object.Ref]bool
}

type obstacle struct {
	severity finding.Severity
	message  string
}

func (s *scan) newRoute(today scope.Target, targets []scope.Target, runsPods bool) *route {
	now := today.Schemas.Release
	r := &route{
		scan: s, today: today, targets: targets, runsPods: runsPods,
		next: max(now+1, schemas.Oldest), end: now, barrier: schemas.Newest + 1,
	}
	for _, target := range targets {
		r.end = max(r.end, target.Schemas.Release)
	}
	return r
}

func (r *route) now() schemas.Release { return r.today.Schemas.Release }

func (r *route) on(release schemas.Release) scope.Target {
	return r.later.Get(release, func() scope.Target {
		today := r.today.Schemas
		return scope.Target{Cluster: r.today.Cluster, Schemas: today.MovedTo(schemas.Catalog(release)), Today: today}
	})
}

// validate returns the responses of the targets, in which what the upgrade breaks has its release.
// in is the cluster, whose targets it sets itself.
func (r *route) validate(
	ctx context.Context, in scope.Scope, request validator.Request, origin *finding.Provenance,
) []validator.Response {
	r.mu.Lock()
	probe := min(r.barrier, schemas.Newest)
	r.mu.Unlock()
	in.Targets = r.targets
	// An upgrade leaves CRDs and aggregated APIs as they are.
	if probe > r.end && schemas.IsBuiltInGroup(request.Object.Ref.Group()) &&
		(!request.Stored || validator.MeetsNewRules(request.Object)) {
		in.Targets = append(slices.Clip(r.targets), r.on(probe))
	}
	responses := r.validator.Validate(ctx, &in, request)
	var earlier memo.Map[schemas.Release, []finding.Finding]
	findingsOn := func(release schemas.Release) []finding.Finding {
		return earlier.Get(release, func() []finding.Finding {
			single := in
			single.Targets = []scope.Target{r.on(release)}
			return r.validator.Validate(ctx, &single, request)[0].Findings
		})
	}
	for _, response := range responses {
		for i := range response.Findings {
			found, release := &response.Findings[i], response.Target.Schemas.Release
			if found.Origin = origin; release > r.now() && r.isNewBreak(*found) {
				since := r.firstWith(*found, release, findingsOn)
				found.BreaksIn = since.String()
				r.record(request.Object, *found, since)
			}
		}
	}
	return responses[:len(r.targets)]
}

// isSilentOn reports whether neither a target nor the newest release has anything to say of a request.
func (r *route) isSilentOn(ctx context.Context, in scope.Scope, request validator.Request) bool {
	if in.Targets = r.targets; r.end < schemas.Newest {
		in.Targets = append(slices.Clip(r.targets), r.on(schemas.Newest))
	}
	return !slices.ContainsFunc(r.validator.Validate(ctx, &in, request), func(response validator.Response) bool {
		return len(response.Findings)+len(response.Skipped)+len(response.Incomplete) > 0
	})
}

func (r *route) isNewBreak(found finding.Finding) bool {
	return found.Onset == finding.OnUpgrade && (found.IsError() || r.runsPods && found.Breaks())
}

// firstWith returns the first release that has a finding which last has. Its words may differ there.
func (r *route) firstWith(
	found finding.Finding, last schemas.Release, findingsOn func(schemas.Release) []finding.Finding,
) schemas.Release {
	candidates := int(min(last, schemas.Newest+1) - r.next)
	first := sort.Search(candidates, func(i int) bool {
		return slices.ContainsFunc(findingsOn(r.next+schemas.Release(i)), func(other finding.Finding) bool {
			isSame := other.Rule == found.Rule || other.IsError() && found.IsError()
			return isSame && slices.Equal(other.Path, found.Path) && r.isNewBreak(other)
		})
	})
	if first >= candidates {
		return last
	}
	return r.next + schemas.Release(first)
}

// report gives a hazard to each target that it holds for.
func (r *route) report(hazard survey.Hazard) {
	found := hazard.Finding
	if hazard.Since > r.now() {
		r.record(&object.Object{Ref: found.Object}, found, hazard.Since)
	}
	for _, target := range r.targets {
		found.Targets, found.Onset, found.BreaksIn = []finding.TargetRef{target.Ref()}, "", ""
		switch {
		case hazard.Since > target.Schemas.Release:
			continue
		case hazard.Since > r.now():
			found.Onset, found.BreaksIn = finding.OnUpgrade, hazard.Since.String()
		case target.Today != nil:
			found.Onset = finding.Already
		}
		r.to.Add(found)
	}
}

// record holds the cluster back for a finding, unless the user ignores it.
func (r *route) record(obj *object.Object, found finding.Finding, since schemas.Release) {
	if since > schemas.Newest || r.to.Ignores(obj, found) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if since > r.barrier {
		return
	}
	if since < r.barrier {
		r.barrier, r.obstacles = since, map[obstacle]map[object.Ref]bool{}
	}
	key := obstacle{found.Severity, finding.NewRedactor(obj.Content).Redact(found).Message}
	if r.obstacles[key] == nil {
		r.obstacles[key] = map[object.Ref]bool{}
	}
	r.obstacles[key][obj.Ref] = true
}

// upgrade gives the answer once everything has been recorded.
func (r *route) upgrade() finding.Upgrade {
	upgrade := finding.Upgrade{TargetRef: r.today.Ref(), Newest: max(r.barrier-1, r.now()).String()}
	if r.end > r.now() {
		upgrade.Target = r.end.String()
	}
	if len(r.obstacles) == 0 {
		return upgrade
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(r.obstacles)), func(a, b obstacle) int {
		return cmp.Or(cmp.Compare(a.severity, b.severity), cmp.Compare(a.message, b.message)) // errors first
	})
	upgrade.Obstacle = first.message
	objects := slices.Collect(maps.Keys(r.obstacles[first]))
	if named := slices.MinFunc(objects, object.Ref.Compare); named != (object.Ref{}) {
		upgrade.Obstacle += " (" + finding.FirstOf(named, len(objects)) + ")"
	}
	if len(r.obstacles) > 1 && r.barrier > r.end {
		upgrade.Obstacle += fmt.Sprintf("; -t %s shows the rest", r.barrier)
	}
	return upgrade
}
