package scope

import (
	"context"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Rollout tells what applying a scope's input does besides writing its objects. It is safe for concurrent use.
type Rollout interface {
	// CreatesNamespace reports whether a tool creates a namespace that no object stands for.
	CreatesNamespace(name string) bool
	// Removal says what becomes of an object that the base has and the input lacks.
	Removal(context.Context, object.Ref) Removal
	// IsPartial reports whether some of the input could not be read, so that it may hold any object.
	IsPartial() bool
}

// A Removal is what a change does to an object that it leaves out.
type Removal int

// The removals.
const (
	NotRemoved Removal = iota // the base lacks it too, or it is marked to be kept
	Removed                   // it stays in the cluster until someone deletes it
	Pruned                    // its tool deletes it
)
