package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/json"
)

const roleVariable = "FLEETVET_HELM_WORKER"

// The limits on one request, and the exit codes of a worker that passes them.
const (
	timeLimit   = 7 * time.Second
	briefLimit  = 300 * time.Millisecond
	memoryLimit = 600 << 20
	stackLimit  = 128 << 20

	exitTime   = 71
	exitMemory = 72
)

// A worker never gets to main. That spares it the start-up of the packages that are initialised later, and lets
// any program that links this package serve as one, a test included.
func init() {
	if os.Getenv(roleVariable) != "" {
		go serve() // off the main thread, to which initialisation is locked
		select {}
	}
}

type server struct {
	from *gob.Decoder
	to   *gob.Encoder
	// left is the time that the request may still take, and wake starts the watchdog on it.
	left    atomic.Int64
	wake    chan struct{}
	running atomic.Bool
}

func serve() {
	runtime.MemProfileRate = 0
	debug.SetMaxStack(stackLimit)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memoryLimit * 3 / 4)
	ballast := make([]byte, 8<<20) // never touched: it only makes collections rarer while the heap is small
	defer runtime.KeepAlive(ballast)
	slog.SetDefault(slog.New(slog.DiscardHandler))

	s := &server{from: gob.NewDecoder(bufio.NewReader(os.Stdin)), to: gob.NewEncoder(os.Stdout)}
	s.wake = make(chan struct{}, 1)
	go s.watch()
	charts := map[uint64]*loaded{}
	for {
		var r request
		endIf(s.from.Decode(&r))
		maps.DeleteFunc(charts, func(id uint64, _ *loaded) bool { return !slices.Contains(r.Keep, id) })
		if s.left.Store(int64(timeLimit)); r.IsBrief {
			s.left.Store(int64(briefLimit))
		}
		s.resume()
		if r.Files != nil {
			charts[r.Chart] = load(r.Files)
		}
		var made reply
		if r.Job == nil {
			made.Summary = charts[r.Chart].summary()
		} else {
			made.Result = charts[r.Chart].render(*r.Job, s.lookup)
		}
		s.running.Store(false)
		endIf(s.to.Encode(made))
	}
}

// endIf ends a worker whose parent has gone.
func endIf(err error) {
	if err != nil {
		os.Exit(0)
	}
}

func (s *server) resume() {
	s.running.Store(true)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// watch ends the process once a request has passed a limit.
func (s *server) watch() {
	const interval = 10 * time.Millisecond
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range s.wake {
		for last := time.Now(); s.running.Load(); {
			time.Sleep(interval)
			if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > memoryLimit {
				os.Exit(exitMemory)
			}
			now := time.Now()
			if s.running.Load() && s.left.Add(-int64(now.Sub(last))) < 0 {
				os.Exit(exitTime)
			}
			last = now
		}
	}
}

// lookup asks the parent, whose time is not the chart's.
func (s *server) lookup(query Query) (found map[string]any, err error) {
	const cost = int64(20 * time.Millisecond) // so that a loop of them ends too
	if s.left.Add(-cost) < 0 {
		os.Exit(exitTime)
	}
	s.running.Store(false)
	var got answer
	endIf(s.to.Encode(reply{Query: &query}))
	endIf(s.from.Decode(&got))
	if s.resume(); got.Error != "" {
		return nil, errors.New(got.Error)
	}
	err = json.Unmarshal(got.JSON, &found)
	return found, err
}
