package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// How much garbage may gather between two collections. A check makes much and keeps little, so Go's
// default would collect too often; and a higher GOGC would multiply all that a large run keeps.
const (
	leastGarbage = 56 << 20
	mostGarbage  = 192 << 20
	// Past a small heap, such as with a fleet's policies, each collection has more to go over.
	smallHeap = 36 << 20
)

// paceCollector leaves the collector alone if the user has tuned it.
func paceCollector() {
	runtime.MemProfileRate = 0 // Kubernetes links the profiler in, which would sample allocations for nobody
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
}

// pace sets the next collection's goal, and runs again after it.
func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), 8<<20)
	garbage := min(leastGarbage+8*(max(live, smallHeap)-smallHeap), mostGarbage)
	debug.SetGCPercent(int(max(100*garbage/live, 100)))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
