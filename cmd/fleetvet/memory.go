package main

import (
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
	// A scan waits for its server much of the time, and often runs in a small pod.
	scanGarbage = 32 << 20
	// A large run gathers garbage up to this heap, and past it two thirds of what it keeps.
	largeHeap = 380 << 20
	// Past a small heap, such as with a fleet's policies, each collection has more to go over.
	smallHeap = 44 << 20
)

// isServing is set by a command that runs for good, whose memory matters more than a few collections.
var isServing atomic.Bool

var isScanning atomic.Bool

// paceCollector leaves the collector alone if the user has tuned it.
func paceCollector() {
	runtime.MemProfileRate = 0 // Kubernetes links the profiler in, which would sample allocations for nobody
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
}

// pace sets the next collection's goal, and runs again after it.
func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	live, allocated := max(sample[0].Value.Uint64(), 8<<20), sample[1].Value.Uint64()
	// Fresh memory is slow to touch, so only a long run gains by taking more.
	garbage := min(leastGarbage+8*(max(live, smallHeap)-smallHeap), 3*live, allocated/2, largeHeap-min(live, largeHeap))
	if isServing.Load() {
		garbage = 0
	}
	if garbage = max(garbage, leastGarbage); isScanning.Load() {
		garbage = scanGarbage
	}
	debug.SetGCPercent(int(100 * max(garbage, live*2/3) / live))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
