package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/fleetvet/fleetvet/validator/finding"
)

const (
	eraseLine = "\r\x1b[K"
	// patience is how long a run shows nothing.
	patience = 500 * time.Millisecond
)

// showProgress keeps a count of the objects checked on the last line of a terminal, until stop
// erases it. On anything else it writes nothing.
func showProgress(to io.Writer, collector *finding.Collector) (stop func()) {
	if file, isFile := to.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		select {
		case <-stopping:
			return
		case <-time.After(patience):
			fmt.Fprint(to, "Reading… ")
		}
		shown, ticks := 0, time.Tick(100*time.Millisecond)
		for {
			select {
			case <-stopping:
				fmt.Fprint(to, eraseLine)
				return
			case <-ticks:
			}
			// Writing only on a change leaves a credential plugin's prompt alone.
			if count := collector.Objects(); count != shown {
				shown = count
				fmt.Fprintf(to, "%sChecked %s… ", eraseLine, finding.Count(count, "object"))
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
