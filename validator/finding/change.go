package finding

import (
	"cmp"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Change is an object that a cluster gains, loses, or is to hold in another form.
type Change struct {
	// Cluster is empty where the input is one cluster with no name.
	Cluster string       `json:"cluster,omitempty"`
	Object  object.Ref   `json:"object"`
	Action  ChangeAction `json:"action"`
	// Location is where the object is written, if it is.
	Location *object.Location `json:"location,omitempty"`
	// Diff holds the hunks of a unified diff, with no Secret's value.
	Diff string `json:"diff,omitempty"`
}

// ChangeAction says what happens to an object.
type ChangeAction string

// The actions, as reports spell them.
const (
	Added   ChangeAction = "added"
	Changed ChangeAction = "changed"
	Removed ChangeAction = "removed"
)

// AddChange records a change. Repeats are listed once.
func (c *Collector) AddChange(change Change) {
	c.locked(func() { c.changes = append(c.changes, change) })
}

func sortedChanges(changes []Change) []Change {
	compare := func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Action, b.Action), a.Object.Compare(b.Object),
			compareLocations(a.Location, b.Location), cmp.Compare(a.Diff, b.Diff))
	}
	sorted := slices.SortedFunc(slices.Values(changes), compare)
	return slices.CompactFunc(sorted, func(a, b Change) bool { return compare(a, b) == 0 })
}
