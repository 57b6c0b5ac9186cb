package finding

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An Upgrade is the newest release that a cluster can move to with nothing changed, and its way to a target.
type Upgrade struct {
	TargetRef
	Newest string `json:"newest"`
	// Obstacle says what stops the next release; empty if Newest is the newest known.
	Obstacle string `json:"obstacle,omitempty"`
	// Partial says that a filter or a fault kept some of the cluster from the scan.
	Partial bool `json:"partial,omitempty"`
	// Unread names the evidence that Newest has to do without, such as "metrics" and "nodes".
	Unread []string `json:"unread,omitempty"`
	// Target is the newest release that the user chose, if that is later than the cluster's.
	Target string `json:"target,omitempty"`
	// Route has a step for each release up to Target that needs something done, in order.
	Route []RouteStep `json:"route,omitempty"`
}

// A RouteStep is what must be done before a cluster moves to a release. That of its own release is what is broken
// already.
type RouteStep struct {
	Release string `json:"release"`
	Tasks   []Task `json:"tasks"`
}

// A Task is what some findings have in common, and their objects.
type Task struct {
	Rule     *Rule        `json:"rule"`
	Severity Severity     `json:"severity"`
	Message  string       `json:"message"`
	Origin   *Provenance  `json:"origin,omitempty"`
	Objects  []object.Ref `json:"objects,omitempty"`
}

// Breaks reports whether a finding is of something that does not work, as opposed to a deprecation or a note.
func (f Finding) Breaks() bool {
	switch f.Rule {
	case PodsRefused, DroppedField, RemovedVolumePlugin, MissingCSIDriver, RemovedAPIRequested, RemovedAPIReference,
		UnservedStoredVersion, KubeletSkew, Dockershim, RemovedNodeLabel, RemovedAnnotation:
		return true
	case ServerWarning:
		return strings.Contains(f.Message, "non-functional") // Kubernetes' own word for it
	}
	return f.IsError()
}

// withRoute groups the cluster's findings, which are in order, by the release that they break in.
func (u Upgrade) withRoute(findings []Finding) Upgrade {
	if u.Target == "" {
		return u
	}
	type taskKey struct {
		release, message string
		rule             *Rule
		origin           Provenance
	}
	steps, places := map[string][]Task{}, map[taskKey]int{}
	for _, found := range findings {
		release := found.BreaksIn
		if found.Onset == Already && found.Breaks() {
			release = u.Version
		}
		if release == "" || !slices.ContainsFunc(found.Targets, func(t TargetRef) bool { return t.Cluster == u.Cluster }) {
			continue
		}
		key := taskKey{release, found.Message, found.Rule, ptr.Deref(found.Origin, Provenance{})}
		if _, isKnown := places[key]; !isKnown {
			places[key] = len(steps[release])
			steps[release] = append(steps[release], Task{found.Rule, found.Severity, found.Message, found.Origin, nil})
		}
		if task := &steps[release][places[key]]; found.Object != (object.Ref{}) {
			task.Objects = append(task.Objects, found.Object)
		}
	}
	for release, tasks := range steps {
		for i := range tasks {
			tasks[i].Objects = slices.Compact(tasks[i].Objects)
		}
		slices.SortStableFunc(tasks, func(a, b Task) int {
			return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Rule.ID, b.Rule.ID)) // errors first
		})
		u.Route = append(u.Route, RouteStep{release, tasks})
	}
	slices.SortFunc(u.Route, func(a, b RouteStep) int {
		return TargetRef{Version: a.Release}.Compare(TargetRef{Version: b.Release})
	})
	return u
}

// FirstOf names the first of some objects, and counts the others.
func FirstOf(first object.Ref, all int) string {
	if all > 1 {
		return first.String() + " and " + Count(all-1, "other")
	}
	return first.String()
}
