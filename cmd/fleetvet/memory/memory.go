// Package memory paces the garbage collector. It imports so little that it is set up before the libraries are, which
// would otherwise be collected several times over while they start.
package memory

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// How much garbage may gather before the runtime collects it. A check makes much and keeps little, so Go's
// default would collect too often; and a higher GOGC would multiply all that a large run keeps.
const (
	leastGarbage = 96 << 20
	// Before the first collection, much of what is allocated is no garbage.
	firstGarbage = 128 << 20
	serveGarbage = 128 << 20
	scanGarbage  = 32 << 20
	// A large run gathers garbage up to this heap, and past it a third of what it keeps.
	largeHeap = 330 << 20
	// A run whose heap stays level for this many collections would spend much of its time going over the same heap.
	steadyRun = 8
	// Past a small heap, such as with a fleet's policies, each collection has more to go over.
	smallHeap = 36 << 20
)

const (
	liveBytes      = "/gc/heap/live:bytes"
	goalBytes      = "/gc/heap/goal:bytes"
	allocatedBytes = "/gc/heap/allocs:bytes"
	endedCycles    = "/gc/cycles/total:gc-cycles"
)

var (
	// allowance, if set, replaces the garbage that a check would be allowed.
	allowance atomic.Uint64
	// Collect starts a collection once due bytes have been allocated. From late on, the runtime may have started one.
	due, late  atomic.Uint64
	collecting sync.Mutex
	isForcing  atomic.Bool
	// atStart is what had been allocated before any work.
	atStart uint64
	// paced is one more than the collections that had ended when the goal was last set.
	paced atomic.Uint64
	// lastLive is what the last collection kept, and levelFor is how many in a row have kept about the same.
	lastLive, levelFor atomic.Uint64
)

// Serve is for a command that runs for good, whose memory matters more than a few collections.
func Serve() { allow(serveGarbage) }

// Scan is for a command that waits for its server much of the time, and often runs in a small pod.
func Scan() { allow(scanGarbage) }

func allow(garbage uint64) {
	if allowance.Store(garbage); paced.Swap(0) > 0 {
		pace()
	}
}

// The collector is left alone if the user has tuned it.
func init() {
	runtime.MemProfileRate = 0 // Kubernetes links the profiler in, which would sample allocations for nobody
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		preferHugePages()
		atStart = read(allocatedBytes)
		paceAlways(struct{}{})
	}
}

// Collect is for workers to call between two tasks. Once a collection is due, they leave it their cores until it has
// marked the heap. That costs a tenth less than working on beside it, under write barriers.
func Collect() {
	if !isDue() {
		return
	}
	collecting.Lock()
	defer collecting.Unlock()
	if !isDue() {
		return
	}
	before := read(endedCycles)
	// runtime.GC waits out a collection that is under way and then starts its own. Were another asked for during
	// that one, they would follow each other for good.
	if isForcing.CompareAndSwap(false, true) {
		go func() {
			runtime.GC() // it returns only after the sweep, which nobody need wait for
			isForcing.Store(false)
		}()
	}
	for read(endedCycles) == before && isForcing.Load() {
		time.Sleep(200 * time.Microsecond)
	}
	pace()
}

func isDue() bool {
	allocated := read(allocatedBytes)
	return due.Load() <= allocated && allocated < late.Load()
}

// paceAlways runs again after each collection.
func paceAlways(struct{}) {
	pace()
	runtime.AddCleanup(new([64]byte), paceAlways, struct{}{})
}

// pace sets the next collection's goal, once.
func pace() {
	if next := read(endedCycles) + 1; paced.Swap(next) == next {
		return
	}
	live, now := max(read(liveBytes), 4<<20), read(allocatedBytes)
	allocated := now - atStart
	room := largeHeap - min(live, largeHeap)
	if isSteady(live) {
		room = 5 * live
	}
	// Fresh memory is slow to touch, so only a long run gains by taking more.
	garbage := min(leastGarbage+16*(max(live, smallHeap)-smallHeap), 6*live, allocated, room)
	if allocated < firstGarbage/4 {
		garbage = firstGarbage
	}
	garbage = max(cmp.Or(allowance.Load(), max(garbage, leastGarbage)), live/3)
	debug.SetGCPercent(int(100 * garbage / live))
	// That percentage also applies to the next live heap, which may be far larger, until this runs again.
	debug.SetMemoryLimit(int64(max(live+garbage, largeHeap) * 9 / 8))
	// The limit also counts what is no heap, and so may bring the runtime's own collection forward.
	garbage = min(garbage, max(read(goalBytes), live)-live)
	due.Store(now + garbage*6/10)
	late.Store(now + garbage*7/10)
}

// isSteady is told what each collection has kept.
func isSteady(live uint64) bool {
	if last := lastLive.Swap(live); max(live, last)-min(live, last) > live/32 {
		levelFor.Store(0)
	}
	return levelFor.Add(1) > steadyRun
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
