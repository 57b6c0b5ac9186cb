package memo

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	var squares Map[int, int]
	var computed atomic.Int64
	var askers sync.WaitGroup
	for i := range 30 {
		askers.Go(func() {
			key := i % 3
			if got := squares.Get(key, func() int { computed.Add(1); return key * key }); got != key*key {
				t.Errorf("the square of %d is %d", key, got)
			}
		})
	}
	if askers.Wait(); computed.Load() != 3 {
		t.Errorf("3 keys were computed %d times", computed.Load())
	}
}
