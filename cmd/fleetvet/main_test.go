package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the fleetvet that the tests run. It is built apart from them,
// since what they link in could hide an import that it lacks.
var binary string

// repository is the root of this checkout.
var repository, _ = filepath.Abs(filepath.Join("..", ".."))

func TestMain(m *testing.M) {
	code, err := runWithBinary(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runWithBinary(m *testing.M) (int, error) {
	// A fixed place lets go skip the link when nothing has changed.
	binary = filepath.Join(repository, "bin", "test", "fleetvet")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", binary, ".").CombinedOutput(); err != nil {
		return 1, fmt.Errorf("build fleetvet: %w\n%s", err, output)
	}
	return m.Run(), nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
