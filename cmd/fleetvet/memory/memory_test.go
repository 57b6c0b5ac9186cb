package memory

import (
	"math"
	"runtime"
	"testing"
	"time"
)

const forced = "/gc/cycles/forced:gc-cycles"

func TestCollectWaitsForACollectionOnlyOnceOneIsDue(t *testing.T) {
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

func TestCollectQueuesNoCollectionBehindOneThatItHasForced(t *testing.T) {
	runtime.GC()
	for !isForcing.CompareAndSwap(false, true) {
		time.Sleep(time.Millisecond)
	}
	defer late.Store(late.Swap(math.MaxUint64))
	defer due.Store(due.Swap(0))
	before := read(forced)
	time.AfterFunc(50*time.Millisecond, func() { isForcing.Store(false) })
	if Collect(); read(forced) != before {
		t.Error("it has forced another")
	}
}

func TestARunIsSteadyOnlyWhileItsHeapStaysLevel(t *testing.T) {
	const level = 200 << 20
	for collection := range uint64(steadyRun) {
		if isSteady(level + collection<<20) {
			t.Fatalf("steady after %d collections", collection+1)
		}
	}
	if !isSteady(level + steadyRun<<20) {
		t.Error("a level heap is not steady")
	}
	if isSteady(level * 11 / 10) {
		t.Error("a heap that has grown is still steady")
	}
}
