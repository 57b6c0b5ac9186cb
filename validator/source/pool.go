package source

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// spareWorkers take the cores of those that wait, as the resources of a CRD do while one of them compiles it.
const spareWorkers = 2

// startPool runs tasks on about one goroutine per core. They are long-lived because validation needs deep stacks.
func (in *Input) startPool(ctx context.Context) (run func(task func()), wait func()) {
	var workers sync.WaitGroup
	tasks := make(chan func(), 4*runtime.GOMAXPROCS(0))
	for range runtime.GOMAXPROCS(0) + spareWorkers {
		workers.Go(func() {
			for task := range tasks {
				if ctx.Err() == nil {
					task()
				}
				if in.options.BetweenTasks != nil {
					in.options.BetweenTasks()
				}
			}
		})
	}
	return func(task func()) { tasks <- task }, func() {
		close(tasks)
		workers.Wait()
	}
}

// A countdown tells when a reading is through with a group. Its zero value tells nothing.
type countdown struct {
	// left counts a group's files and units that are yet to be handed out as tasks, and the tasks that have not ended.
	left map[*Group]*atomic.Int64
	done func(*Group)
}

func (in *Input) newCountdown(done func(*Group)) countdown {
	if done == nil {
		return countdown{}
	}
	c := countdown{map[*Group]*atomic.Int64{}, done}
	for _, group := range in.Groups() {
		own := in.members[group.Name]
		c.left[group] = new(atomic.Int64)
		c.left[group].Store(int64(len(own.files) + len(own.units)))
	}
	return c
}

func (c countdown) add(groups []*Group, delta int64) {
	for _, group := range groups {
		if left := c.left[group]; left != nil && left.Add(delta) == 0 {
			c.done(group)
		}
	}
}

// counting returns run for the tasks of one file or unit.
func (c countdown) counting(groups []*Group, run func(func())) func(func()) {
	if c.left == nil {
		return run
	}
	return func(task func()) {
		c.add(groups, 1)
		run(func() {
			task()
			c.add(groups, -1)
		})
	}
}
