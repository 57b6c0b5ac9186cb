package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience is generous because test machines are often small and busy.
const patience = 4 * time.Minute

var errPortTaken = errors.New("another process took the port")

// A group is a set of child processes with a temporary folder, which is their working directory.
type group struct {
	dir      string
	sweeper  *guard
	children []*child
}

type child struct {
	process *os.Process
	log     string
	exited  chan struct{}
}

func newGroup(t testing.TB) *group {
	dir, err := os.MkdirTemp("", "fleetvet-testenv-")
	must(t, err)
	sweeper, err := newGuard(`sleep 1; rm -rf "$1"`, dir)
	must(t, err)
	return &group{dir: dir, sweeper: sweeper}
}

func (g *group) start(t testing.TB, program string, args ...string) {
	log, err := os.Create(filepath.Join(g.dir, filepath.Base(program)+".log"))
	must(t, err)
	defer func() { _ = log.Close() }()
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = g.dir, log, log
	must(t, command.Start())
	killer, err := newGuard(`kill -9 "$1"`, strconv.Itoa(command.Process.Pid))
	if err != nil {
		t.Fatal(err, command.Process.Kill())
	}
	started := &child{process: command.Process, log: log.Name(), exited: make(chan struct{})}
	g.children = append(g.children, started)
	go func() {
		_ = command.Wait()
		killer.dismiss() // the id may now go to another process
		close(started.exited)
	}()
}

// stopAllBut keeps the processes that were started first.
func (g *group) stopAllBut(kept int) {
	for _, running := range slices.Backward(g.children[kept:]) {
		_ = running.process.Kill()
		<-running.exited
	}
	g.children = g.children[:kept]
}

func (g *group) stop() {
	g.stopAllBut(0)
	_ = os.RemoveAll(g.dir)
	g.sweeper.dismiss()
}

// await polls until ready returns nil. It gives up as soon as one of the processes exits.
func (g *group) await(t testing.TB, ready func() error) error {
	var failure error
	err := poll(t.Context(), func() error {
		if failure = g.failure(); failure != nil {
			return nil
		}
		return ready()
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, g.children[len(g.children)-1].lastWords())
	}
	return failure
}

func (g *group) failure() error {
	for _, started := range g.children {
		select {
		case <-started.exited:
			words := started.lastWords()
			if strings.Contains(words, "address already in use") {
				return errPortTaken
			}
			return fmt.Errorf("a server exited; %s", words)
		default:
		}
	}
	return nil
}

func (c *child) lastWords() string {
	log, _ := os.ReadFile(c.log)
	return fmt.Sprintf("%s ends:\n%s", filepath.Base(c.log), log[max(len(log)-3000, 0):])
}

// A guard is a shell that cleans up when this process dies, however it dies: it waits on a pipe
// that only this process holds open.
type guard struct {
	shell *exec.Cmd
	pipe  io.Closer
}

func newGuard(cleanUp, argument string) (*guard, error) {
	shell := exec.Command("sh", "-c", `trap '' HUP INT TERM; read -r line; `+cleanUp, "guard", argument)
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &guard{shell, pipe}, shell.Start()
}

func (g *guard) dismiss() {
	_ = g.shell.Process.Kill()
	_ = g.shell.Wait()
	_ = g.pipe.Close()
}

// Eventually fails the test unless attempt returns nil within a few minutes.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	must(t, poll(t.Context(), attempt))
}

func poll(ctx context.Context, attempt func() error) (last error) {
	succeeds := func(context.Context) (bool, error) {
		last = attempt()
		return last == nil, nil
	}
	if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, succeeds) != nil {
		return fmt.Errorf("gave up waiting: %w", last)
	}
	return nil
}

func freePorts(t testing.TB, count int) (ports []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		// Held until all are chosen, so that they differ.
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func listens(port string) func() error {
	return func() error {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
