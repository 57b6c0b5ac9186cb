//go:build bench

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// BenchmarkWriteProfile rewrites default.pgo, by which the compiler optimises the command. `make profile` runs it,
// on generated files and on the checkouts that $REPOSITORIES lists.
func BenchmarkWriteProfile(b *testing.B) {
	if !*update {
		b.Skip("it needs -update")
	}
	objects, exported := workload(b, 10_000), b.TempDir()
	fleetvet("schemas", "export", exported).measure(b)
	crds, resources := customWorkload(b, exported, 2000)
	folder := writeFiles(b, objects, 5)
	runs := [][]string{
		{"check", folder, writeFiles(b, fleetFor(objects, 100), 1000)},
		{"check", writeFiles(b, crds, 1), writeFiles(b, resources, 5)},
	}
	for range 10 {
		runs = append(runs, []string{"check", folder})
	}
	for checkout := range strings.FieldsSeq(os.Getenv("REPOSITORIES")) {
		runs = append(runs, []string{"check", "--ignore-missing-schemas", checkout})
	}
	var recorded bytes.Buffer
	must(b, pprof.StartCPUProfile(&recorded))
	for _, args := range runs {
		cmd := newRootCommand(streams{out: io.Discard, err: io.Discard})
		cmd.SetArgs(args)
		if err := cmd.Execute(); !errors.As(err, new(exitCode)) { // a real repository has findings
			must(b, err)
		}
	}
	pprof.StopCPUProfile()

	// The compiler goes by the names of functions, so the paths of this checkout are left out.
	parsed, err := profile.Parse(&recorded)
	must(b, err)
	for _, mapping := range parsed.Mapping {
		mapping.File = ""
	}
	for _, function := range parsed.Function {
		function.Filename = ""
	}
	must(b, parsed.Write(&recorded))
	must(b, os.WriteFile("default.pgo", recorded.Bytes(), 0o644))
}
