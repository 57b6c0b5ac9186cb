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
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/json"
)

const roleVariable = "FLEETVET_HELM_WORKER"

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
	watchdog
}

func serve() {
	runtime.MemProfileRate = 0
	debug.SetMaxStack(stackLimit)
	debug.SetMemoryLimit(memoryLimit * 3 / 4)
	ballast := make([]byte, 8<<20) // never touched: it only makes collections rarer while the heap is small
	defer runtime.KeepAlive(ballast)
	slog.SetDefault(slog.New(slog.DiscardHandler))

	s := &server{from: gob.NewDecoder(bufio.NewReader(os.Stdin)), to: gob.NewEncoder(os.Stdout)}
	charts := map[uint64]*loaded{}
	for {
		var r request
		endIf(s.from.Decode(&r))
		maps.DeleteFunc(charts, func(id uint64, _ *loaded) bool { return !slices.Contains(r.Keep, id) })
		if r.IsBrief {
			s.start(0, briefCPU)
		} else {
			s.start(timeLimit, leastCPU)
		}
		if r.Files != nil {
			charts[r.Chart] = load(r.Files)
		}
		var made reply
		switch {
		case r.Job != nil:
			made.Result = charts[r.Chart].render(*r.Job, s.lookup)
		case r.Unpacks:
			made.Unpacked = charts[r.Chart].unpacked()
		default:
			made.Summary = charts[r.Chart].summary()
		}
		s.stop()
		endIf(s.to.Encode(made))
	}
}

// endIf ends a worker whose parent has gone.
func endIf(err error) {
	if err != nil {
		os.Exit(0)
	}
}

// lookup asks the parent, whose time is not the chart's.
func (s *server) lookup(query Query) (found map[string]any, err error) {
	const cost = 20 * time.Millisecond // so that a loop of them ends too
	wall, cpu := s.stop()
	var got answer
	endIf(s.to.Encode(reply{Query: &query}))
	endIf(s.from.Decode(&got))
	if s.start(wall-cost, cpu-cost); got.Error != "" {
		return nil, errors.New(got.Error)
	}
	err = json.Unmarshal(got.JSON, &found)
	return found, err
}
