package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	mostWorkers = 4
	// mostKept is how many charts a worker keeps loaded.
	mostKept = 4
)

// A Chart is sent to each worker once. It is safe for concurrent use.
type Chart struct {
	id    uint64
	files *Files
	// wasStopped cuts the time of its later jobs, so that many sets of values do not multiply the wait.
	wasStopped atomic.Bool
}

var lastChart atomic.Uint64

// NewChart takes files that are never modified again.
func NewChart(files *Files) *Chart { return &Chart{id: lastChart.Add(1), files: files} }

// A Lookup returns, as JSON, what a template is to get for a query.
type Lookup func(Query) ([]byte, error)

// Summarize loads the chart.
func (c *Chart) Summarize(ctx context.Context) Summary {
	got, err := c.ask(ctx, request{}, nil)
	if err != nil {
		return Summary{Failure: &Failure{Cause: Unknown, Message: err.Error()}}
	}
	return *got.Summary
}

// Unpack returns the files in the chart's archives, or none if they are past a limit.
func (c *Chart) Unpack(ctx context.Context) map[Origin][]byte {
	got, _ := c.ask(ctx, request{Unpacks: true}, nil) // a rendering says why
	return got.Unpacked
}

// Render does a job. lookup is asked about objects only if that has a cluster.
func (c *Chart) Render(ctx context.Context, job Job, lookup Lookup) *Result {
	got, err := c.ask(ctx, request{Job: &job}, lookup)
	if err != nil {
		return &Result{Failures: []Failure{{Cause: Unknown, Message: err.Error()}}}
	}
	return got.Result
}

func (c *Chart) ask(ctx context.Context, sent request, lookup Lookup) (reply, error) {
	slots <- struct{}{}
	defer func() { <-slots }()
	p, err := take(c.id)
	if err != nil {
		return reply{}, fmt.Errorf("no process can be started to render it: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = p.command.Process.Kill() })()
	sent.Chart, sent.IsBrief = c.id, c.wasStopped.Load()
	if i := slices.Index(p.kept, c.id); i >= 0 { // the one that is used last is dropped last
		p.kept = slices.Delete(p.kept, i, i+1)
	} else {
		sent.Files = c.files
	}
	p.kept = append(p.kept[max(len(p.kept)+1-mostKept, 0):], c.id)
	sent.Keep = p.kept
	got, err := p.exchange(sent, lookup)
	if err != nil {
		c.wasStopped.Store(true)
		return reply{}, p.whyEnded()
	}
	idle.Lock()
	defer idle.Unlock()
	idle.processes = append(idle.processes, p)
	return got, nil
}

// A process ends when its input does, which is when this program ends.
type process struct {
	command *exec.Cmd
	to      *gob.Encoder
	from    *gob.Decoder
	kept    []uint64
}

var (
	slots = make(chan struct{}, min(runtime.GOMAXPROCS(0), mostWorkers))
	idle  struct {
		sync.Mutex
		processes []*process
	}
)

// take prefers a process that has the chart loaded.
func take(chart uint64) (*process, error) {
	idle.Lock()
	if len(idle.processes) == 0 {
		idle.Unlock()
		return start()
	}
	defer idle.Unlock()
	i := max(slices.IndexFunc(idle.processes, func(p *process) bool { return slices.Contains(p.kept, chart) }), 0)
	p := idle.processes[i]
	idle.processes = slices.Delete(idle.processes, i, i+1)
	return p, nil
}

func start() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(program)
	command.Env = []string{roleVariable + "=1", "TZ=UTC", "GOGC=400", "GOMAXPROCS=2"} // one is for the watchdog
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{command: command, to: gob.NewEncoder(in), from: gob.NewDecoder(bufio.NewReader(out))}, command.Start()
}

func (p *process) exchange(sent request, lookup Lookup) (reply, error) {
	for err := p.to.Encode(sent); ; {
		var got reply
		if err == nil {
			err = p.from.Decode(&got)
		}
		if err != nil || got.Query == nil {
			return got, err
		}
		text, failure := lookup(*got.Query)
		found := answer{JSON: text}
		if failure != nil {
			found.Error = failure.Error()
		}
		err = p.to.Encode(found)
	}
}

func (p *process) whyEnded() error {
	_ = p.command.Wait() // the exit code says more
	switch p.command.ProcessState.ExitCode() {
	case exitTime:
		return fmt.Errorf("it was stopped, since it runs past the limit of %s", timeLimit)
	case exitMemory:
		return fmt.Errorf("it was stopped, since it takes over %d MiB", memoryLimit>>20)
	}
	return fmt.Errorf("it was stopped, since it recurses without end or exhausts memory (%s)", p.command.ProcessState)
}
