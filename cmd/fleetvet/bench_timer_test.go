//go:build bench

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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

// measure has GNU time start the process, since a child of this large one would be charged with its memory.
func (p process) measure(b *testing.B) measure {
	b.Helper()
	peak := filepath.Join(b.TempDir(), "peak")
	cmd := exec.Command("time", append([]string{"-q", "-f", "%M", "-o", peak}, p.args...)...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if p.stdin != "" {
		text, err := os.ReadFile(p.stdin)
		must(b, err)
		cmd.Stdin = bytes.NewReader(text)
	}
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState == nil || p.exit >= 0 && cmd.ProcessState.ExitCode() != p.exit {
		b.Fatalf("%s: %v\n%.2000s", strings.Join(p.args, " "), err, output.String())
	}
	text, err := os.ReadFile(peak)
	must(b, err)
	kib, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(b, err)
	return measure{elapsed, kib >> 10}
}

// printRow prints a line of the table: how many times faster than the other ours is.
func printRow(work string, ours measure, peer string, other measure) {
	fmt.Printf("%-44s %s | %-24s %s | %6.2fx\n", work, ours, peer, other, other.time.Seconds()/ours.time.Seconds())
}

// printCost prints a line of the table: how many times the other's time ours takes.
func printCost(work string, ours measure, baseline string, other measure) {
	fmt.Printf("%-44s %s | %-24s %s | %6.2fx the time\n", work, ours, baseline, other, ours.time.Seconds()/other.time.Seconds())
}
