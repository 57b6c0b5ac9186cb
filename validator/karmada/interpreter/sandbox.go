package interpreter

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Karmada's Lua has no files and no network, but nothing bounds its memory, and its timeout does not reach into a call
// such as string.find. Go can stop neither within a process, so scripts run in a worker: a child of the same program.
const (
	// timeLimit backs up Karmada's own timeout of one second.
	timeLimit   = 3 * time.Second
	memoryLimit = 128 << 20
	// answerLimit is twice what an API server takes in one request.
	answerLimit = 6 << 20
	// startLimit is for a worker to start on a busy machine.
	startLimit  = 30 * time.Second
	mostWorkers = 2

	workerVariable = "FLEETVET_LUA_WORKER"
)

// The exit codes of a worker that is past a limit.
const (
	exitTime = 10 + iota
	exitMemory
)

// A call is one run of a script. With no Operation the script is only compiled.
type call struct {
	Operation             Operation
	Script                string
	Object, Observed      object.Document
	Replicas              int64
	HasWholeStringLibrary bool
}

type answer struct {
	Object       object.Document
	Replicas     int64
	MakesDemands bool
	Dependencies []DependentObject
	Error        string
}

type script struct {
	text   string
	source *object.Object
	at     object.Path
	// stopped is set once the script has been past a limit, so that it does not take as long for every object.
	stopped atomic.Pointer[Failure]
}

func (s *script) run(c call) (answer, *Failure) {
	w := takeWorker()
	defer w.release()
	if failure := s.stopped.Load(); failure != nil {
		return answer{}, failure
	}
	c.Script = s.text
	got, err := w.ask(c)
	switch {
	case err != nil:
		s.stopped.Store(&Failure{Reason: err.Error(), IsUnknown: true, Source: s.source, At: s.at})
		return answer{}, s.stopped.Load()
	case got.Error != "":
		return answer{}, &Failure{Reason: got.Error, Source: s.source, At: s.at}
	}
	return got, nil
}

// A worker starts when it is first asked, and ends with its input, so at the latest with this process.
type worker struct {
	process *exec.Cmd
	calls   io.Writer
	answers *bufio.Reader
}

var busyWorkers, idleWorkers = make(chan struct{}, mostWorkers), make(chan *worker, mostWorkers)

// takeWorker makes a new one only if all others are busy.
func takeWorker() *worker {
	busyWorkers <- struct{}{}
	select {
	case w := <-idleWorkers:
		return w
	default:
		return &worker{}
	}
}

func (w *worker) release() {
	idleWorkers <- w
	<-busyWorkers
}

func (w *worker) start() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.Command(program)
	process.Env = []string{workerVariable + "=1"}
	if w.calls, err = process.StdinPipe(); err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	w.process, w.answers = process, bufio.NewReader(answers)
	return nil
}

// ask returns an error if the script could not be run to its end.
func (w *worker) ask(c call) (got answer, err error) {
	if w.process == nil {
		if err := w.start(); err != nil {
			return got, fmt.Errorf("no process for it could be started: %w", err)
		}
	}
	process := w.process
	defer time.AfterFunc(startLimit+timeLimit, func() { _ = process.Process.Kill() }).Stop()
	if json.NewEncoder(w.calls).Encode(c) == nil {
		if line, err := w.answers.ReadBytes('\n'); err == nil {
			return got, utiljson.Unmarshal(line, &got)
		}
	}
	w.process = nil
	_ = process.Process.Kill() // it has ended already, unless the call could not be written
	_ = process.Wait()
	switch process.ProcessState.ExitCode() {
	case exitTime:
		return got, errors.New("it runs for longer than the second that Karmada allows")
	case exitMemory:
		return got, fmt.Errorf("it needs more than %d MiB of memory, or returns more than %d MiB",
			memoryLimit>>20, answerLimit>>20)
	}
	return got, fmt.Errorf("its process ended with %s", process.ProcessState)
}
