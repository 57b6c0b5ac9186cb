package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageAllowed is how much may gather between two collections, at the least. A check makes much garbage and keeps
// little, so Go's default would collect too often; and a higher GOGC would multiply all that a large run keeps.
const garbageAllowed = 56 << 20

// paceCollector leaves the collector alone if the user has tuned it.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
}

// pace sets the next collection's goal, and runs again after it.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100*garbageAllowed/max(live[0].Value.Uint64(), 8<<20), 100)))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
