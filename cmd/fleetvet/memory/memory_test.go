package memory

import (
	"runtime"
	"testing"
)

func TestCollectWaitsForACollectionOnlyOnceOneIsDue(t *testing.T) {
	const forced = "/gc/cycles/forced:gc-cycles"
	runtime.GC()
	pace()
	before := read(forced)
	if Collect(); read(forced) != before {
		t.Fatal("it has collected an empty heap")
	}
	// A collection that has just ended may still set another goal, so it is made due until one is seen.
	for range 100 {
		due.Store(0)
		if Collect(); read(forced) > before {
			break
		}
	}
	if read(forced) == before || due.Load() <= read(allocatedBytes) {
		t.Errorf("%d collections were forced, and the next is due at %d bytes", read(forced)-before, due.Load())
	}
}
