package main

import "os"

// headroom is never touched, so it takes no memory. The collector counts it as live, and so lets that
// much more garbage gather before it runs: a check makes much garbage and keeps little. Unlike a
// higher GOGC, this costs the same few megabytes however much a large run keeps.
var headroom []byte

func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		headroom = make([]byte, 64<<20)
	}
}
