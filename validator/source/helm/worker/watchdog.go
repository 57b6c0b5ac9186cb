package worker

import (
	"os"
	"runtime/metrics"
	"sync"
	"time"
)

// The limits on one request, and the exit codes of a worker that passes them.
const (
	// A request is stopped after timeLimit, but not before it has had leastCPU: a busy machine may give it little.
	timeLimit = 7 * time.Second
	leastCPU  = 2 * time.Second
	// briefCPU is all that a chart gets once it has been stopped.
	briefCPU    = 300 * time.Millisecond
	memoryLimit = 600 << 20
	stackLimit  = 128 << 20

	exitTime   = 71
	exitMemory = 72
)

// A watchdog ends the process once a request has passed a limit.
type watchdog struct {
	mu sync.Mutex
	// deadline and cpuDeadline must both pass. timer is nil between requests.
	deadline    time.Time
	cpuDeadline time.Duration
	timer       *time.Timer
}

const watchInterval = 10 * time.Millisecond

func (w *watchdog) start(wall, cpu time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadline, w.cpuDeadline, w.timer = time.Now().Add(wall), cpuTime()+cpu, time.AfterFunc(watchInterval, w.check)
}

// stop returns what is left of each time.
func (w *watchdog) stop() (wall, cpu time.Duration) {
	w.check()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
	return time.Until(w.deadline), w.cpuDeadline - cpuTime()
}

func (w *watchdog) check() {
	w.mu.Lock()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	switch metrics.Read(memory); {
	case w.timer == nil:
	case memory[0].Value.Uint64()-memory[1].Value.Uint64() > memoryLimit:
		os.Exit(exitMemory)
	case time.Now().After(w.deadline) && cpuTime() > w.cpuDeadline:
		os.Exit(exitTime)
	default:
		w.timer.Reset(watchInterval)
	}
	w.mu.Unlock()
}
