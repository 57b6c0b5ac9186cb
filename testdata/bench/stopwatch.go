// Stopwatch runs a command, and writes its time in nanoseconds and its peak memory in MiB to a file.
//
//	stopwatch FILE COMMAND...
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	elapsed, usage := time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if err := os.WriteFile(os.Args[1], fmt.Appendln(nil, elapsed.Nanoseconds(), usage.Maxrss>>10), 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}
