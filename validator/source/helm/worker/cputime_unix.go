//go:build unix

package worker

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // which only a wrong argument fails
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
