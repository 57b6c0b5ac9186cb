//go:build bench

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A process is a whole run of a program, to be timed.
type process struct {
	args  []string
	stdin string
	// exit is the code that the run must end with; -1 for any.
	exit int
}

func fleetvet(args ...string) process { return process{args: append([]string{binary}, args...)} }

type measure struct {
	time time.Duration
	mib  int
}

func (m measure) String() string {
	return fmt.Sprintf("%7.0f ms %4d MiB", m.time.Seconds()*1000, m.mib)
}

// sideBySide runs the processes in turn, several times over, and returns each one's median time and highest memory.
func sideBySide(b *testing.B, runs int, processes ...process) []measure {
	b.Helper()
	times, measures := make([][]time.Duration, len(processes)), make([]measure, len(processes))
	for range runs {
		for i, p := range processes {
			one := p.measure(b)
			times[i], measures[i].mib = append(times[i], one.time), max(measures[i].mib, one.mib)
		}
	}
	for i := range measures {
		slices.Sort(times[i])
		measures[i].time = times[i][runs/2]
	}
	return measures
}

// stopwatch builds the program that starts each process, since a child of this large one would be charged with
// its memory.
var stopwatch = sync.OnceValues(func() (string, error) {
	program := filepath.Join(filepath.Dir(binary), "stopwatch")
	return program, exec.Command("go", "build", "-o", program,
		filepath.Join(repository, "testdata", "bench", "stopwatch.go")).Run()
})

func (p process) measure(b *testing.B) (m measure) {
	b.Helper()
	program, err := stopwatch()
	must(b, err)
	reading := filepath.Join(b.TempDir(), "reading")
	cmd := exec.Command(program, append([]string{reading}, p.args...)...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if p.stdin != "" {
		text, err := os.ReadFile(p.stdin)
		must(b, err)
		cmd.Stdin = bytes.NewReader(text)
	}
	if err := cmd.Run(); cmd.ProcessState == nil || p.exit >= 0 && cmd.ProcessState.ExitCode() != p.exit {
		b.Fatalf("%s: %v\n%.2000s", strings.Join(p.args, " "), err, output.String())
	}
	text, err := os.ReadFile(reading)
	must(b, err)
	_, err = fmt.Sscan(string(text), &m.time, &m.mib)
	must(b, err)
	return m
}

// printRow prints a line of the table: how many times faster than the other ours is.
func printRow(work string, ours measure, peer string, other measure) {
	fmt.Printf("%-44s %s | %-24s %s | %6.2fx\n", work, ours, peer, other, other.time.Seconds()/ours.time.Seconds())
}

// printCost prints a line of the table: how many times the other's time ours takes.
func printCost(work string, ours measure, baseline string, other measure) {
	fmt.Printf("%-44s %s | %-24s %s | %6.2fx the time\n", work, ours, baseline, other,
		ours.time.Seconds()/other.time.Seconds())
}
