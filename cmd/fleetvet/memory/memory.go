// Package memory paces the garbage collector. It imports so little that it is set up before the libraries are, which
// would otherwise be collected several times over while they start.
package memory

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// How much garbage may gather between two collections. A check makes much and keeps little, so Go's
// default would collect too often; and a higher GOGC would multiply all that a large run keeps.
const (
	leastGarbage = 56 << 20
	scanGarbage  = 32 << 20
	// A large run gathers garbage up to this heap, and past it two thirds of what it keeps.
	largeHeap = 380 << 20
	// Past a small heap, such as with a fleet's policies, each collection has more to go over.
	smallHeap = 44 << 20
)

// allowance, if set, replaces what a check would be allowed.
var allowance atomic.Uint64

// Serve is for a command that runs for good, whose memory matters more than a few collections.
func Serve() { allowance.Store(leastGarbage) }

// Scan is for a command that waits for its server much of the time, and often runs in a small pod.
func Scan() { allowance.Store(scanGarbage) }

// The collector is left alone if the user has tuned it.
func init() {
	runtime.MemProfileRate = 0 // Kubernetes links the profiler in, which would sample allocations for nobody
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
}

// pace sets the next collection's goal, and runs again after it.
func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	live, allocated := max(sample[0].Value.Uint64(), 4<<20), sample[1].Value.Uint64()
	// Fresh memory is slow to touch, so only a long run gains by taking more.
	garbage := min(leastGarbage+8*(max(live, smallHeap)-smallHeap), 3*live, allocated/2, largeHeap-min(live, largeHeap))
	garbage = cmp.Or(allowance.Load(), max(garbage, leastGarbage))
	debug.SetGCPercent(int(100 * max(garbage, live*2/3) / live))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
