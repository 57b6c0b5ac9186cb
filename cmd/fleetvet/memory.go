package main

import "os"

// headroom returns memory that is never touched, and so costs nothing. While it is kept alive, the collector
// lets that much more garbage gather before it runs: a check makes much garbage and keeps little. Unlike a
// higher GOGC, this adds the same amount however much a large run keeps.
func headroom() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 48<<20)
}
